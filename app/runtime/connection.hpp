// The server's end of runtime/protocol.hpp. Everything that the program sends is validated here.
#pragma once

#include <functional>

#include "platform/memory_file.hpp"
#include "platform/message_socket.hpp"
#include "runtime/protocol.hpp"
#include "runtime/record.hpp"

namespace wg {

// Thrown when the program can make no more calls.
struct ProgramEnded : std::exception {
  explicit ProgramEnded(RunEnd run_end) : end(run_end) {}
  RunEnd end;
};

// Rows in the program's address space.
struct HostRows {
  u64 address = 0;
  i64 row_bytes = 0;
  i64 row_count = 1;
  i64 pitch_bytes = 0;

  [[nodiscard]] i64 get_total_bytes() const { return row_bytes * row_count; }
};

// Commands are queued, and sent when a reply is needed or the call finishes.
class ProgramConnection {
 public:
  static constexpr i64 kMaxTransferBytes = 1 << 20;

  // Receives each `host_access` and `crash` message.
  using SignalHandler = std::function<void(protocol::MessageKind, const protocol::SignalMessage&)>;

  ProgramConnection(int socket, const Deadline& deadline, SignalHandler handle_signal);

  protocol::StartMessage accept_program(int memory_descriptor);
  const protocol::CallMessage& receive_call();
  void finish_call(u64 result);
  // The size of the heap block that starts at `address`, an argument of the call; 0 if unknown.
  [[nodiscard]] u64 find_block_bytes(u64 address) const;

  // `rows` has at most kMaxTransferBytes. The result holds them without padding, until the next
  // command; it is nullopt if an address is invalid.
  std::optional<std::span<const u8>> read_rows(const HostRows& rows);
  // The caller fills the result before the next command.
  std::span<u8> write_rows(const HostRows& rows);

  [[nodiscard]] bool try_read_bytes(u64 address, std::span<u8> destination);
  void write_bytes(u64 address, std::span<const u8> source);
  void print_text(int descriptor, std::string_view text);
  // The program's address of a copy of `text`, which stays valid.
  u64 intern_string(std::string_view text);

  [[nodiscard]] bool execute_command(const protocol::Command& command);  // one with a reply
  void queue_command(const protocol::Command& command);
  // Ends the program with `signal`, or with status 1 if that is 0.
  [[noreturn]] void terminate_program(int signal, RunEnd end);

 private:
  template <class Payload>
  Payload receive_payload();
  void receive_until(protocol::MessageKind expected);
  void flush_commands();
  [[noreturn]] void throw_disconnected() const;
  i64 reserve_staging(i64 bytes);

  MessageSocket socket_;
  Deadline deadline_;
  SignalHandler handle_signal_;
  MemoryFile control_file_;
  std::shared_ptr<u8> control_;
  u64 control_address_ = 0;
  protocol::CallMessage call_{};
  std::vector<protocol::Command> commands_;
  i64 staged_bytes_ = 0;
  std::map<std::string, u64, std::less<>> interned_strings_;
  u64 interned_bytes_ = 0;
  bool has_exited_ = false;
};

}  // namespace wg
