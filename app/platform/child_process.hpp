// A child process whose standard streams are pipes to this process.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace reproc {
class process;  // NOLINT(readability-identifier-naming): reproc's own
}

namespace wg {

class ChildProcess {
 public:
  struct Options {
    std::map<std::string, std::string> environment;  // added to that of this process
    bool merges_stderr = false;                      // into stdout
    bool is_nonblocking = false;                     // of reads and writes
    // How long the destructor waits between SIGTERM and SIGKILL. With 0 it sends only SIGKILL.
    std::chrono::milliseconds termination_timeout{0};
  };

  // The streams that can be used without blocking. A stream that has ended counts as ready.
  struct ReadyStreams {
    bool has_stdin = false;
    bool has_stdout = false;
    bool has_stderr = false;
  };

  ChildProcess();
  ~ChildProcess();  // closes stdin, and terminates the process if it is running
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  // command[0] is searched on the PATH.
  [[nodiscard]] std::error_code start_command(const std::vector<std::string>& command,
                                              const Options& options);
  [[nodiscard]] bool is_running() const;
  // Returns the exit status, 128 plus the number of a fatal signal, or a negative value on timeout.
  int wait_for_exit(std::optional<std::chrono::milliseconds> timeout = {});

  // Waits up to `timeout` for stdout, stderr and, if `include_stdin`, stdin. Returns nullopt if
  // they are all closed or cannot be polled.
  std::optional<ReadyStreams> poll_streams(std::chrono::milliseconds timeout,
                                           bool include_stdin = false);

  // These append the available bytes to `text`, and return false at the end of the stream.
  bool read_stdout(std::string& text);
  bool read_stderr(std::string& text);
  std::string drain_stderr();  // reads both streams to their ends, and discards stdout

  // Returns the number of bytes written, or nullopt if the process closed its stdin. Never raises
  // SIGPIPE.
  std::optional<std::size_t> write_stdin(std::string_view bytes);
  void close_stdin();

 private:
  std::unique_ptr<reproc::process> process_;
};

}  // namespace wg
