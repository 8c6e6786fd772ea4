// The client side of a worker connection: a child process, local or started through a command such
// as ssh.
#pragma once

#include <chrono>
#include <functional>
#include <stop_token>

#include "platform/child_process.hpp"
#include "worker/protocol.hpp"

namespace wg {

// The command that runs this executable as a worker. WARPGLASS_PROGRAM overrides the executable.
std::vector<std::string> get_local_worker_command();

struct ConnectionOptions {
  std::string title = "the worker";  // used in error messages
  std::vector<std::string> command = get_local_worker_command();
  Settings environment;
  std::chrono::seconds startup_timeout{30};
  // Called for each line of a login banner or standard error.
  std::function<void(const std::string&)> on_log_line;
};

// After `worker_lost`, `deadline`, `cancelled`, `protocol` or `version` is thrown, the process is
// terminated. Any other error is the worker's reply, and the connection stays usable.
class WorkerConnection {
 public:
  explicit WorkerConnection(ConnectionOptions options,
                            const std::stop_token& stop = {});  // waits for the handshake

  template <class Reply>
  Reply send_request(const Message& request, std::chrono::seconds timeout,
                     const std::stop_token& stop = {}) {
    Message reply = exchange_messages(request, timeout, stop);
    if (const auto* diagnostic = std::get_if<Diagnostic>(&reply)) throw Error(*diagnostic);
    if (!std::holds_alternative<Reply>(reply))
      close_and_throw(ErrorKind::protocol, "sent a reply of the wrong type");
    return std::get<Reply>(std::move(reply));
  }

  [[nodiscard]] bool is_alive() const { return process_ && process_->is_running(); }

 private:
  struct WaitLimit {
    std::chrono::seconds timeout;
    std::stop_token stop;
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  };

  void wait_for_handshake(const WaitLimit& limit);
  Message exchange_messages(const Message& request, std::chrono::seconds timeout,
                            const std::stop_token& stop);
  std::string read_line(std::string_view pending_input, const WaitLimit& limit);
  void read_stderr();
  void record_log_line(std::string_view line);
  [[noreturn]] void throw_worker_lost();
  [[noreturn]] void close_and_throw(ErrorKind kind, const std::string& reason);

  ConnectionOptions options_;
  std::unique_ptr<ChildProcess> process_;  // null once terminated
  std::string stdout_buffer_;
  std::string stderr_buffer_;
  std::vector<std::string> recent_log_lines_;  // at most kMaxLogLines
};

}  // namespace wg
