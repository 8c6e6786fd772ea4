// A kernel decoded once into operations on whole warps.
#pragma once

#include <array>

#include "emulator/memory_semantics.hpp"
#include "launch/address.hpp"
#include "launch/signature.hpp"
#include "ptx/module.hpp"
#include "ptx/passes/pass_set.hpp"

namespace wg {

// A location in a warp's register file: 32 lanes of 4 or 8 bytes, or one word for a predicate.
struct Register {
  u32 word = 0;
  u8 bits = 0;  // 0: no register
  explicit operator bool() const { return bits != 0; }
};
constexpr u32 kActiveMaskWord = 0;

struct Op;
using Handler = void (*)(u32* registers, const Op& op);

enum class AccessKind : u8 { load, store, atomic };

struct Op {
  enum class Kind : u8 {
    compute,
    collective,
    access,
    branch,
    barrier,
    fence,
    call,
    ret,
    exit,
    frame_address,
    clock,
    print,
    assert_failed,
    trap,
    allocate,
    deallocate,
    check_heap,  // of the next operation, an access
  };
  Kind kind = Kind::compute;
  bool guard_negated = false;
  bool is_spin_loop = false;  // a backward branch that may be waiting for another thread
  bool awaits_block = false;  // the same, on global memory; in[0] is the value that it polled
  bool is_aligned = false;    // a barrier that all threads must reach at the same instruction
  bool is_warp_sync = false;  // a collective that orders its members' accesses
  MemorySemantics semantics;  // of an access or a fence
  Register guard;
  Handler handler = nullptr;
  std::array<Register, 4> out{};
  std::array<Register, 5> in{};  // an access has its address first, a collective its member mask
  i64 immediate = 0;             // an offset, a rounding mode or a barrier's number
  int target = 0;                // an operation, site, call, local variable, array or message
  int line = 0;
  Handler rounded_handler = nullptr;  // called by `handler` with the rounding mode set

  // For accesses.
  AccessKind access = AccessKind::load;
  u8 item_bytes = 0;
  u8 item_count = 1;
  bool is_signed = false;
  bool shared_address = false;  // 32 bits wide
  bool transfers_data = true;   // false when nothing depends on the values
  bool polls = false;           // an atomic or volatile read, which sees what other threads write
  u64 (*combine)(u64 old, u64 a, u64 b) = nullptr;

  // For collectives: whether `other` is the same instruction apart from its operands.
  [[nodiscard]] bool matches_collective(const Op& other) const {
    return other.kind == kind && other.handler == handler && other.immediate == immediate &&
           other.in[1].bits == in[1].bits;
  }
};

// One memory instruction.
struct Site {
  AccessKind kind = AccessKind::load;
  i64 bytes = 0;  // for each lane
  int line = 0;
  int column = 0;
  std::string caveat;  // why the hardware's count may differ here
  ptx::Instruction instruction;
};

struct Constant {
  enum class Kind : u8 { literal, parameter, address, shared_address };
  Register destination;
  Kind kind = Kind::literal;
  u64 value = 0;  // or an offset
  int index = 0;  // of the parameter or array
  int bytes = 0;  // of a parameter
  bool is_signed = false;
};

struct SpecialRegister {
  enum class Kind : u8 {
    thread,
    block,
    block_size,
    grid_size,
    lane,
    warp,
    dynamic_shared,
    is_cooperative,
  };
  Register destination;
  Kind kind = Kind::thread;
  int axis = 0;
};

struct FrameCopy {
  i64 from = 0;
  i64 to = 0;
  i64 bytes = 0;
};

struct Call {
  int entry = 0;
  i64 caller_frame_bytes = 0;
  i64 callee_frame_bytes = 0;
  i64 callee_local_bytes = 0;   // the callee's local variables, which stay in memory on a GPU too
  i64 live_register_bytes = 0;  // the caller's registers that must survive the call
  std::vector<FrameCopy> arguments;
  std::vector<FrameCopy> results;
};

// A range of byte offsets in a function's frame.
struct FrameRange {
  i64 begin = 0;
  i64 end = 0;
};

struct Program {
  std::vector<Op> ops;
  std::vector<Site> sites;
  std::vector<Constant> constants;
  std::vector<SpecialRegister> special_registers;
  std::vector<Call> calls;
  std::vector<FrameCopy> parameters_in_frame;   // those whose address is taken; `from` is the index
  std::vector<FrameRange> local_variables{{}};  // index 0 is no variable
  std::vector<std::string> trap_messages{""};   // index 0 is for the kernel's own traps
  std::vector<int> texture_lines;               // texture and surface accesses have no sites
  i64 frame_bytes = 0;
  u32 register_words = kWarpSize;
  // From compute capability 7.0 on, the lanes of a warp can wait for each other.
  bool has_independent_scheduling = true;

  [[nodiscard]] bool has_special_register(SpecialRegister::Kind kind, int axis) const;
};

// Throws for an unsupported instruction, with its name and line. Variable i is the launch's array
// i.
Program decode_program(const ptx::Module& module, const std::string& entry,
                       const std::vector<Variable>& variables,
                       ptx::PassSet passes = ptx::PassSet::get_all());

}  // namespace wg
