// The interface through which each instruction family's decoder emits operations.
#pragma once

#include <functional>
#include <span>

#include "emulator/program.hpp"

namespace wg {

class Emitter {
 public:
  Emitter(Program& program, const std::vector<Variable>& variables)
      : program_(program), variables_(variables) {}

  // Each parameter and local has an offset in the function's frame.
  void begin_function(const ptx::Function& function, std::map<std::string, i64> frame);
  void begin_instruction(const ptx::Instruction& instruction);
  void end_instruction() const;  // throws if a modifier or operand was not consumed

  [[nodiscard]] const ptx::Instruction& get_instruction() const { return *instruction_; }
  const ptx::Operand& consume_operand(std::size_t index);
  [[nodiscard]] bool has_operand(std::size_t index) const {
    return index < instruction_->operands.size();
  }
  [[noreturn]] void throw_unsupported(std::string_view feature = "") const;

  bool consume_modifier(std::string_view modifier);
  std::string consume_any_modifier(std::initializer_list<std::string_view> modifiers);  // or ""
  std::string consume_type();  // the first remaining
  void consume_remainder();    // all modifiers and operands

  Register read_operand(const ptx::Operand& operand, std::string_view type);
  Register read_operand(std::size_t index, std::string_view type) {
    return read_operand(consume_operand(index), type);
  }
  Register get_destination(const ptx::Operand& operand, int bits);  // may be wider than `bits`
  Register add_constant(Constant value, int bits);
  Register add_literal(u64 value, int bits) { return add_constant({.value = value}, bits); }
  Register allocate_temporary(int bits);

  // The kernel parameter that an address names, or -1.
  [[nodiscard]] int find_kernel_parameter(const ptx::Operand& address) const;
  [[nodiscard]] i64 get_parameter_bytes(int index) const {
    return function_->parameters[index].bytes;
  }
  [[nodiscard]] int get_register_bits(const ptx::Operand& operand) const {
    return function_->get_register_bits(operand.name);
  }

  [[nodiscard]] int find_variable(std::string_view symbol) const;  // -1 if the kernel has none such

  Op& add_op(Op::Kind kind);  // under the instruction's guard and the current conditions
  [[nodiscard]] int get_next_op_index() const { return static_cast<int>(program_.ops.size()); }
  // The operations that `emit` adds run only in the lanes where the predicate `condition` holds.
  void emit_conditional(Register condition, std::function_ref<void()> emit);
  Register emit_compute(Handler handler, int bits, std::initializer_list<Register> inputs);

  // Makes `value` the instruction's result in `operand`, extending it if the register is wider.
  void assign_result(const ptx::Operand& operand, Register value, bool is_signed = false);
  void assign_register(Register target, Register value, bool is_signed = false);

  Program& get_program() { return program_; }
  [[nodiscard]] const std::vector<Variable>& get_variables() const { return variables_; }

 private:
  Register get_named_register(const std::string& name);
  Register get_special_register(const std::string& name);
  Register emit_multiprocessor_id();
  Register emit_symbol_address(const ptx::Operand& operand, int bits);

  Program& program_;
  const std::vector<Variable>& variables_;
  const ptx::Function* function_ = nullptr;
  const ptx::Instruction* instruction_ = nullptr;
  Register guard_;
  bool is_guard_negated_ = false;
  std::vector<std::string> modifiers_;
  std::vector<bool> operands_consumed_;
  std::map<std::string, i64> frame_;
  std::map<std::string, Register> registers_;
  std::map<std::string, Register> specials_;
  std::map<std::pair<u64, int>, Register> literals_;
  u32 next_predicate_ = kActiveMaskWord + 1;
  u32 last_temporary_ = 0;
};

// Each returns false if the instruction is not of its family.
bool decode_access(Emitter& emitter);
bool decode_move(Emitter& emitter);
bool decode_convert(Emitter& emitter);
bool decode_compare(Emitter& emitter);
bool decode_collective(Emitter& emitter);
bool decode_fence(Emitter& emitter);
bool decode_bits(Emitter& emitter);
bool decode_float(Emitter& emitter);
bool decode_async(Emitter& emitter);
bool decode_matrix(Emitter& emitter);
bool decode_texture_access(Emitter& emitter);
void decode_integer(Emitter& emitter);  // throws for any other instruction

template <class T>
constexpr u32 kBitWidth = 8 * sizeof(T);

// The element type of a packed type such as f16x2; any other type is returned unchanged.
std::string get_part_type(std::string_view type);
bool is_float_type(std::string_view type);
inline const char* get_float_type(Register value) { return value.bits == 64 ? "f64" : "f32"; }

// Ends the launch in the lanes where `condition` holds, or in all if it is no register.
void emit_trap(Emitter& emitter, Register condition, std::string_view message);

// access.cpp
std::vector<ptx::Operand> get_items(const ptx::Operand& operand);  // of a list, or else itself
void consume_hints(Emitter& emitter);
// A load of no items, from `address` in the state space `space`.
Op decode_address(Emitter& emitter, const ptx::Operand& address, std::string_view space);
enum class Counting : u8 { counted, uncounted };  // whether an access has a site
void emit_access(Emitter& emitter, Op access, Counting counting = Counting::counted);

// collective.cpp
void emit_warp_sync(Emitter& emitter, Register member_mask);

// compound/system_call.cpp. Returns false if the driver provides no function `name`.
bool decode_system_call(Emitter& emitter, std::string_view name,
                        std::span<const ptx::Operand> results,
                        std::span<const ptx::Operand> arguments);
Op& emit_heap_op(Emitter& emitter, Op::Kind kind, Register operand);

// memory_order.cpp
MemorySemantics parse_memory_semantics(const ptx::Instruction& instruction);

// move.cpp
std::string consume_space(Emitter& emitter);  // global, shared and so on; "" for a generic address
Register emit_copy(Emitter& emitter, Register value, int bits, bool is_signed = false);
Register emit_part(Emitter& emitter, Register value, int index, int bits);
Register emit_pack(Emitter& emitter, Register low, Register high, int part_bits);
Register read_part(Emitter& emitter, std::size_t index, std::string_view type, int part);
Register emit_parts(Emitter& emitter, std::string_view type,
                    const std::function<Register(int)>& part);

// bits.cpp
Register emit_not(Emitter& emitter, Register predicate);
Register emit_logic(Emitter& emitter, std::string_view operation, Register a, Register b);

// convert.cpp
Register emit_float_convert(Emitter& emitter, Register value, std::string_view from,
                            std::string_view to, std::string_view rounding = "",
                            bool saturate_finite = false);

// floating_point.cpp
Register emit_flush(Emitter& emitter, Register value, std::string_view type);
Register emit_clamp(Emitter& emitter, Register value, std::string_view mode);  // sat, relu or ""
// Sets the rounding mode of the last emitted operation.
void set_rounding(Emitter& emitter, std::string_view rounding, bool flushes = false);

}  // namespace wg
