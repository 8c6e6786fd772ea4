#include "worker/connection.hpp"

#include <thread>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "platform/files.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxLogLines = 3;
constexpr std::size_t kMaxLogLineBytes = 500;
constexpr auto kPollInterval = 20ms;
// Sending SIGTERM first lets ssh restore the terminal and srun release its allocation.
constexpr auto kTerminationTimeout = 2s;

}  // namespace

std::vector<std::string> get_local_worker_command() {
  return {get_helper_executable_path().string(), "worker"};
}

WorkerConnection::WorkerConnection(ConnectionOptions options, const std::stop_token& stop)
    : options_(std::move(options)), process_(std::make_unique<ChildProcess>()) {
  if (const std::error_code error =
          process_->start_command(options_.command, {.environment = options_.environment,
                                                     .is_nonblocking = true,
                                                     .termination_timeout = kTerminationTimeout})) {
    throw_error(ErrorKind::worker_lost, "cannot start {}: {}: {}", options_.title,
                options_.command[0], error.message());
  }
  wait_for_handshake({options_.startup_timeout, stop});
}

void WorkerConnection::wait_for_handshake(const WaitLimit& limit) {
  while (true) {
    const std::string line = read_line({}, limit);
    const auto start = line.find("{\"warpglass\":");  // a banner may lack a trailing newline
    if (start == std::string::npos) {
      record_log_line(line);
      continue;
    }
    const Result<Message> message = try_invoke([&] { return decode_message(line.substr(start)); });
    const auto* remote = message ? std::get_if<Handshake>(&*message) : nullptr;
    if (remote == nullptr) close_and_throw(ErrorKind::protocol, "sent an invalid handshake");
    recent_log_lines_.clear();
    const Handshake local;
    if (remote->version == local.version && remote->protocol == local.protocol) return;
    close_and_throw(ErrorKind::version,
                    std::format("is warpglass {:.20} (protocol {}) and this is {} (protocol "
                                "{}); put the same version on both machines",
                                remote->version, remote->protocol, local.version, local.protocol));
  }
}

Message WorkerConnection::exchange_messages(const Message& request, std::chrono::seconds timeout,
                                            const std::stop_token& stop) {
  if (!process_) throw_error(ErrorKind::worker_lost, "{} has ended", options_.title);
  const std::string line = read_line(encode_message(request), {timeout, stop});
  Result<Message> reply = try_invoke([&] { return decode_message(line); });
  if (!reply)
    close_and_throw(ErrorKind::protocol, "sent an invalid reply:  " + reply.error().message);
  return *std::move(reply);
}

std::string WorkerConnection::read_line(std::string_view pending_input, const WaitLimit& limit) {
  for (std::size_t search_offset = 0;;) {
    if (const auto end = stdout_buffer_.find('\n', search_offset); end != std::string::npos) {
      std::string line = stdout_buffer_.substr(0, end);
      stdout_buffer_.erase(0, end + 1);
      return line;
    }
    search_offset = stdout_buffer_.size();
    if (std::ssize(stdout_buffer_) > limits::kMaxMessageBytes) {
      close_and_throw(ErrorKind::protocol,
                      "sent a line over the limit of " + format_bytes(limits::kMaxMessageBytes));
    }
    if (limit.stop.stop_requested()) close_and_throw(ErrorKind::cancelled, "was stopped");
    if (std::chrono::steady_clock::now() - limit.start > limit.timeout) {
      close_and_throw(ErrorKind::deadline,
                      std::format("sent no reply in {} s and was stopped", limit.timeout.count()));
    }
    const auto ready = process_->poll_streams(kPollInterval, !pending_input.empty());
    if (!ready) throw_worker_lost();
    // Input that a dead worker cannot take is dropped; the end of its output reports the error.
    if (ready->has_stdin)
      pending_input.remove_prefix(
          process_->write_stdin(pending_input).value_or(pending_input.size()));
    if (ready->has_stderr) read_stderr();
    if (ready->has_stdout && !process_->read_stdout(stdout_buffer_)) throw_worker_lost();
  }
}

void WorkerConnection::read_stderr() {
  process_->read_stderr(stderr_buffer_);
  std::vector<std::string> lines = split_string(stderr_buffer_, '\n');
  stderr_buffer_ = lines.empty() ? "" : lines.back().substr(0, kMaxLogLineBytes);
  for (std::size_t i = 0; i + 1 < lines.size(); ++i) record_log_line(lines[i]);
}

void WorkerConnection::record_log_line(std::string_view line) {
  std::string text(trim_whitespace(line.substr(0, kMaxLogLineBytes)));
  std::erase_if(text, [](unsigned char character) { return character < ' ' || character == 0x7f; });
  if (text.empty()) return;
  if (options_.on_log_line) options_.on_log_line(text);
  if (recent_log_lines_.size() == kMaxLogLines) recent_log_lines_.erase(recent_log_lines_.begin());
  recent_log_lines_.push_back(std::move(text));
}

void WorkerConnection::throw_worker_lost() {
  for (auto remaining = 1000ms; remaining > 0ms && is_alive(); remaining -= 5ms)
    std::this_thread::sleep_for(5ms);
  read_stderr();
  record_log_line(stderr_buffer_);
  close_and_throw(ErrorKind::worker_lost,
                  is_alive() ? "closed its output"
                             : std::format("ended with status {}", process_->wait_for_exit()));
}

void WorkerConnection::close_and_throw(ErrorKind kind, const std::string& reason) {
  process_.reset();
  throw_error(kind, "{} {}{}{}", options_.title, reason, recent_log_lines_.empty() ? "" : ": ",
              join_strings(recent_log_lines_, " / "));
}

}  // namespace wg
