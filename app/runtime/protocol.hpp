// The messages between the shim in a user's program (shim/shim.cpp) and the server. The shim
// includes this file too, so it is C++17 and includes nothing of warpglass.
//
// The shim sends a `call` with the caller's argument registers and the top of its stack. The server
// answers with any number of commands, of which `finish` is the last. Bulk data passes through the
// staging area of the control file. The server begins by sending the descriptors of that file and
// of the file that holds pinned and managed memory, each byte at the offset of its address.
#pragma once

#include <cstdint>

namespace wg::protocol {

constexpr int kSocketDescriptor = 3;

// The control file: | staging area | strings that calls return |
constexpr std::uint64_t kStagingBytes = 4 << 20;
constexpr std::uint64_t kStringPoolBytes = 64 << 10;
constexpr std::uint64_t kControlBytes = kStagingBytes + kStringPoolBytes;

constexpr std::uint64_t kPageBytes = 4096;
constexpr int kMaxFrameCount = 48;
constexpr int kMaxNameBytes = 80;
constexpr int kArgumentRegisterCount = 6;  // the integer registers of the System V x86-64 ABI
constexpr int kStackCopyBytes = 1024;

enum class MessageKind : std::uint32_t { start, call, reply, host_access, crash, exit };

struct Backtrace {
  std::uint64_t frame_count;
  std::uint64_t addresses[kMaxFrameCount];  // innermost first; each lies within its instruction
};

// Each message is its MessageKind, followed by one of these.

struct StartMessage {
  std::uint64_t runtime_version;  // CUDART_VERSION of the headers
  std::uint64_t control_address;  // of the control file
  std::uint64_t image_end;        // of the executable's static data
  std::uint64_t stack_end;        // of the main thread
};

struct CallMessage {
  char name[kMaxNameBytes];
  std::uint64_t thread;
  std::uint64_t registers[kArgumentRegisterCount];
  std::uint64_t block_bytes[kArgumentRegisterCount];  // if known to be the result of malloc, or 0
  Backtrace backtrace;
  std::uint64_t stack_address;  // of the first argument on the stack
  std::uint64_t stack_bytes;
  std::uint8_t stack[kStackCopyBytes];  // saves round trips for the caller's local variables
};

struct ReplyMessage {
  std::uint64_t has_failed;
};

// A `crash`, or a `host_access` to a page that CommandKind::protect has protected.
struct SignalMessage {
  std::uint64_t signal;
  std::uint64_t address;
  std::uint64_t is_write;
  std::uint64_t is_in_call;
  std::uint64_t stack_pointer;
  Backtrace backtrace;
};

struct ExitMessage {
  std::uint64_t unused;
};

enum class CommandKind : std::uint64_t {
  finish,       // returns `value` from the call
  read,         // rows at `address` to the staging area at `value`; replied to
  write,        // the reverse; an invalid address crashes the program, as it does with CUDA
  print,        // the staging area at `value` to the standard stream with descriptor `address`
  map,          // `bytes` of the memory file at `address`; replied to
  share,        // the same for pages of the program, which keep their contents
  unmap,        // `bytes` at `address`
  protect,      // `bytes` at `address`, leaving the Access `value`
  invoke,       // the function at `address` with `bytes`, `row_count`, `pitch_bytes`; replied to
  acknowledge,  // replied to once the earlier commands have completed
  terminate,    // flushes the output and ends the program with the signal `value`, or status 1
};

enum class Access : std::uint64_t { none, read, read_write };

struct Command {
  CommandKind kind = CommandKind::finish;
  std::uint64_t value = 0;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;  // of one row
  std::uint64_t row_count = 1;
  std::uint64_t pitch_bytes = 0;  // in the program; rows are contiguous in the staging area
};

}  // namespace wg::protocol
