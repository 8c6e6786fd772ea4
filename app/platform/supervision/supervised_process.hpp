// Runs another executable in the sandbox, under limits, so that it cannot outlive this process.
//
//   this process ─► `warpglass supervise` ─► the command, in a process group of its own
//
// The supervisor (supervisor.hpp) is a single thread, so it can fork and enter the sandbox safely.
// It kills the group when a limit is exceeded or its control socket closes, for whatever reason.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "base/deadline.hpp"
#include "platform/sandbox.hpp"

namespace wg {

struct ProcessSpec {
  std::vector<std::string> command;  // command[0] is a path
  std::string name;                  // its argv[0]; empty: command[0]
  std::map<std::string, std::string> environment;
  std::filesystem::path working_directory;  // empty: that of this process
  std::optional<SandboxPolicy> sandbox;     // without one it also inherits our environment
  i64 resident_limit_bytes = 0;             // 0: none
  i64 disk_limit_bytes = 0;                 // for the sandbox's writable directories; 0: none
  bool inherits_stdin = false;              // otherwise /dev/null
  bool has_channel = false;                 // a stream socket to this process, as its descriptor 3
};

struct ProcessOutcome {
  enum class Kind : u8 { exited, signalled, killed, memory_limit, disk_limit };
  Kind kind = Kind::exited;
  int code = 0;  // the exit status, or the number of the signal
};

class SupervisedProcess {
 public:
  using OutputHandler = std::function_ref<void(bool is_stderr, std::string_view bytes)>;

  explicit SupervisedProcess(const ProcessSpec& spec);
  ~SupervisedProcess();  // kills the process, and waits for that
  SupervisedProcess(const SupervisedProcess&) = delete;
  SupervisedProcess& operator=(const SupervisedProcess&) = delete;

  [[nodiscard]] int get_channel() const { return channel_; }

  // Passes on the output until the process has ended, killing it when `deadline` expires. Throws if
  // the command could not be confined or executed.
  ProcessOutcome wait_for_exit(const Deadline& deadline, OutputHandler on_output);

  void kill_process() const;  // from any thread; does not wait

 private:
  SupervisedProcess() = default;

  int supervisor_id_ = -1;
  int control_ = -1;
  int channel_ = -1;
  int stdout_ = -1;
  int stderr_ = -1;
};

std::string describe_signal(int number);  // "signal 11 (Segmentation fault)"
i64 get_physical_memory_bytes();

}  // namespace wg
