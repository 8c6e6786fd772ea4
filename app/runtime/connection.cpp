#include "runtime/connection.hpp"

#include <cstring>

namespace wg {
namespace {

using protocol::Command;
using protocol::CommandKind;
using protocol::MessageKind;

template <class Value>
void check_protocol(bool is_valid, std::string_view field, const Value& value) {
  if (!is_valid) {
    throw_error(ErrorKind::protocol, "the program sent an invalid message to the runtime: {} is {}",
                field, value);
  }
}

void check_backtrace(const protocol::Backtrace& backtrace) {
  check_protocol(backtrace.frame_count <= protocol::kMaxFrameCount, "frame_count",
                 backtrace.frame_count);
}

Command make_transfer_command(CommandKind kind, const HostRows& rows, i64 staging_offset) {
  return {kind,
          static_cast<u64>(staging_offset),
          rows.address,
          static_cast<u64>(rows.row_bytes),
          static_cast<u64>(rows.row_count),
          static_cast<u64>(rows.pitch_bytes)};
}

}  // namespace

ProgramConnection::ProgramConnection(int socket, const Deadline& deadline,
                                     SignalHandler handle_signal)
    : socket_(socket, deadline),
      deadline_(deadline),
      handle_signal_(std::move(handle_signal)),
      control_file_(protocol::kControlBytes),
      control_(control_file_.map_range(0, protocol::kControlBytes)) {
  if (!control_) throw std::bad_alloc();
}

void ProgramConnection::throw_disconnected() const {
  throw ProgramEnded(has_exited_              ? RunEnd::exited
                     : deadline_.is_expired() ? RunEnd::deadline
                                              : RunEnd::disconnected);
}

template <class Payload>
Payload ProgramConnection::receive_payload() {
  std::array<u8, sizeof(Payload)> bytes;
  if (!socket_.receive_bytes(bytes)) throw_disconnected();
  return std::bit_cast<Payload>(bytes);
}

// Handles the messages that any thread of the program may send at any time.
void ProgramConnection::receive_until(MessageKind expected) {
  for (;;) {
    const auto kind = receive_payload<MessageKind>();
    if (kind == expected) return;
    if (kind == MessageKind::exit) {
      receive_payload<protocol::ExitMessage>();
      has_exited_ = true;
      continue;
    }
    check_protocol(kind == MessageKind::host_access || kind == MessageKind::crash, "kind",
                   std::to_underlying(kind));
    const auto message = receive_payload<protocol::SignalMessage>();
    check_backtrace(message.backtrace);
    handle_signal_(kind, message);
    if (kind == MessageKind::crash) throw ProgramEnded(RunEnd::crashed);
  }
}

protocol::StartMessage ProgramConnection::accept_program(int memory_descriptor) {
  if (!socket_.send_descriptor(control_file_.get_descriptor()) ||
      !socket_.send_descriptor(memory_descriptor))
    throw_disconnected();
  receive_until(MessageKind::start);
  const auto message = receive_payload<protocol::StartMessage>();
  control_address_ = message.control_address;
  return message;
}

const protocol::CallMessage& ProgramConnection::receive_call() {
  receive_until(MessageKind::call);
  call_ = receive_payload<protocol::CallMessage>();
  call_.name[protocol::kMaxNameBytes - 1] = 0;
  check_protocol(std::ranges::all_of(std::string_view(call_.name),
                                     [](unsigned char c) { return std::isalnum(c) || c == '_'; }),
                 "name", "no identifier");
  check_protocol(call_.stack_bytes <= protocol::kStackCopyBytes, "stack_bytes", call_.stack_bytes);
  check_backtrace(call_.backtrace);
  staged_bytes_ = 0;
  return call_;
}

u64 ProgramConnection::find_block_bytes(u64 address) const {
  for (const auto [argument, bytes] : std::views::zip(call_.registers, call_.block_bytes)) {
    if (argument == address) return bytes;
  }
  return 0;
}

void ProgramConnection::queue_command(const Command& command) { commands_.push_back(command); }

// A failure is left for the next receive, which first sees any `crash` message that explains it.
void ProgramConnection::flush_commands() {
  std::ignore = socket_.send_bytes(
      {reinterpret_cast<const u8*>(commands_.data()), commands_.size() * sizeof(Command)});
  commands_.clear();
}

void ProgramConnection::finish_call(u64 result) {
  queue_command({CommandKind::finish, result});
  flush_commands();
}

bool ProgramConnection::execute_command(const Command& command) {
  queue_command(command);
  flush_commands();
  receive_until(MessageKind::reply);
  staged_bytes_ = 0;
  return receive_payload<protocol::ReplyMessage>().has_failed == 0;
}

void ProgramConnection::terminate_program(int signal, RunEnd end) {
  queue_command({CommandKind::terminate, static_cast<u64>(signal)});
  flush_commands();
  throw ProgramEnded(end);
}

i64 ProgramConnection::reserve_staging(i64 bytes) {
  if (bytes > kMaxTransferBytes) throw std::length_error("a transfer exceeds kMaxTransferBytes");
  if (std::cmp_greater(staged_bytes_ + bytes, protocol::kStagingBytes))
    std::ignore = execute_command({CommandKind::acknowledge});
  return std::exchange(staged_bytes_, staged_bytes_ + bytes);
}

std::optional<std::span<const u8>> ProgramConnection::read_rows(const HostRows& rows) {
  const u64 stack_offset = rows.address - call_.stack_address;
  if (rows.row_count == 1 && stack_offset <= call_.stack_bytes &&
      std::cmp_less_equal(rows.row_bytes, call_.stack_bytes - stack_offset))
    return std::span(call_.stack).subspan(stack_offset, rows.row_bytes);
  const i64 offset = reserve_staging(rows.get_total_bytes());
  if (!execute_command(make_transfer_command(CommandKind::read, rows, offset))) return std::nullopt;
  return std::span<const u8>(control_.get() + offset, rows.get_total_bytes());
}

std::span<u8> ProgramConnection::write_rows(const HostRows& rows) {
  call_.stack_bytes = 0;  // the copy of the stack may now be stale
  const i64 offset = reserve_staging(rows.get_total_bytes());
  queue_command(make_transfer_command(CommandKind::write, rows, offset));
  return {control_.get() + offset, static_cast<std::size_t>(rows.get_total_bytes())};
}

bool ProgramConnection::try_read_bytes(u64 address, std::span<u8> destination) {
  for (const auto chunk : destination | std::views::chunk(kMaxTransferBytes)) {
    const auto bytes = read_rows({address, std::ssize(chunk)});
    if (!bytes) return false;
    std::ranges::copy(*bytes, chunk.begin());
    address += chunk.size();
  }
  return true;
}

void ProgramConnection::write_bytes(u64 address, std::span<const u8> source) {
  for (const auto chunk : source | std::views::chunk(kMaxTransferBytes)) {
    std::ranges::copy(chunk, write_rows({address, std::ssize(chunk)}).begin());
    address += chunk.size();
  }
}

void ProgramConnection::print_text(int descriptor, std::string_view text) {
  for (const auto chunk : text | std::views::chunk(kMaxTransferBytes)) {
    const i64 offset = reserve_staging(std::ssize(chunk));
    std::ranges::copy(chunk, control_.get() + offset);
    queue_command(
        {CommandKind::print, static_cast<u64>(offset), static_cast<u64>(descriptor), chunk.size()});
  }
}

u64 ProgramConnection::intern_string(std::string_view text) {
  if (const auto found = interned_strings_.find(text); found != interned_strings_.end())
    return found->second;
  if (interned_bytes_ + text.size() >= protocol::kStringPoolBytes)
    throw std::length_error("the strings that calls return exceed kStringPoolBytes");
  const u64 offset = protocol::kStagingBytes + interned_bytes_;
  std::ranges::copy(text, control_.get() + offset);
  interned_bytes_ += text.size() + 1;
  return interned_strings_.emplace(text, control_address_ + offset).first->second;
}

}  // namespace wg
