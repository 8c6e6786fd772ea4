#include "platform/supervision/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "base/text.hpp"

namespace wg {
namespace {

namespace fs = std::filesystem;
using Outcome = ProcessOutcome::Kind;

constexpr int kChildPollIntervalMs = 20;
constexpr int kPollsPerDiskCheck = 10;
constexpr i64 kBytesPerDirectoryEntry = 16 << 10;  // so that empty files count too

ProcessSpec decode_process_spec(std::span<char*> arguments) {
  ProcessSpec spec;
  for (std::size_t index = 0; index + 1 < arguments.size(); index += 2) {
    const std::string_view key = arguments[index];
    const std::string value = arguments[index + 1];
    const i64 number = parse_integer(value).value_or(0);
    if (key == "argument") spec.command.push_back(value);
    if (key == "name") spec.name = value;
    if (key == "variable")
      spec.environment[value.substr(0, value.find('='))] = value.substr(value.find('=') + 1);
    if (key == "directory") spec.working_directory = value;
    if (key == "resident-limit") spec.resident_limit_bytes = number;
    if (key == "disk-limit") spec.disk_limit_bytes = number;
    if (key == "channel") spec.has_channel = number != 0;
    if (key == "profile") spec.sandbox = {.profile = static_cast<SandboxProfile>(number)};
    if (!spec.sandbox) continue;
    if (key == "read") spec.sandbox->readable_directories.emplace_back(value);
    if (key == "read-file") spec.sandbox->readable_files.emplace_back(value);
    if (key == "write") spec.sandbox->writable_directories.emplace_back(value);
    if (key == "memory-limit") spec.sandbox->memory_limit_bytes = number;
    if (key == "file-limit") spec.sandbox->file_size_limit_bytes = number;
    if (key == "landlock-optional") spec.sandbox->is_landlock_optional = number != 0;
  }
  return spec;
}

void send_report(const SupervisorReport& report) {
  send(kControlDescriptor, &report, sizeof report, MSG_NOSIGNAL);
}

void send_error(const Diagnostic& diagnostic) {
  SupervisorReport report{.error_kind = diagnostic.kind};
  diagnostic.message.copy(report.error.data(), report.error.size() - 1);
  send_report(report);
}

// Libraries of the parent may have opened descriptors without O_CLOEXEC.
void close_descriptors_on_exec(bool keeps_channel) {
  for (const fs::path& entry : fs::directory_iterator("/proc/self/fd")) {
    const auto descriptor = static_cast<int>(parse_integer(entry.filename().native()).value_or(0));
    if (descriptor > (keeps_channel ? kChannelDescriptor : STDERR_FILENO))
      fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  }
}

// A terminal is usually open for writing too, which would bypass the filter of escape sequences.
void reopen_terminal_read_only() {
  if (isatty(STDIN_FILENO) == 0) return;
  const int terminal = open("/proc/self/fd/0", O_RDONLY | O_NOCTTY | O_CLOEXEC);
  if (terminal >= 0) dup2(terminal, STDIN_FILENO);
}

[[noreturn]] void execute_command(ProcessSpec spec) {
  const Result<void> result = try_invoke([&] {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t no_signals;
    sigemptyset(&no_signals);
    sigprocmask(SIG_SETMASK, &no_signals, nullptr);
    close_descriptors_on_exec(spec.has_channel);
    reopen_terminal_read_only();
    if (!spec.working_directory.empty()) fs::current_path(spec.working_directory);
    if (spec.sandbox) clearenv();
    for (const auto& [name, value] : spec.environment) setenv(name.c_str(), value.c_str(), 1);
    std::vector<char*> argv;
    argv.reserve(spec.command.size() + 1);
    for (std::string& argument : spec.command) argv.push_back(argument.data());
    argv.push_back(nullptr);
    if (!spec.name.empty()) argv[0] = spec.name.data();
    if (spec.sandbox) enter_sandbox(*spec.sandbox);
    execv(spec.command[0].c_str(), argv.data());
    throw_error(ErrorKind::no_toolkit, "cannot execute {}: {}", spec.command[0],
                std::generic_category().message(errno));
  });
  send_error(result.error());
  std::_Exit(127);
}

i64 get_resident_bytes(pid_t process) {
  i64 total_pages = 0;
  i64 resident_pages = 0;
  std::ifstream(std::format("/proc/{}/statm", process)) >> total_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

i64 get_written_bytes(const SandboxPolicy& policy) {
  i64 bytes = 0;
  std::error_code error;
  for (const fs::path& directory : policy.writable_directories) {
    for (fs::recursive_directory_iterator entry(directory, error), end; !error && entry != end;
         entry.increment(error)) {
      std::error_code ignored;
      if (entry->is_symlink(ignored)) continue;
      bytes += kBytesPerDirectoryEntry;
      if (const auto size = entry->file_size(ignored); !ignored) bytes += static_cast<i64>(size);
    }
  }
  return bytes;
}

// Returns nullopt if the process ended by itself. It is not reaped, so its ID stays reserved.
std::optional<Outcome> watch_process(pid_t process, const ProcessSpec& spec, int child_signals) {
  for (int poll_count = 1;; ++poll_count) {
    std::array<pollfd, 2> sources{{{child_signals, POLLIN}, {kControlDescriptor, POLLIN}}};
    poll(sources.data(), sources.size(), kChildPollIntervalMs);
    signalfd_siginfo ignored{};
    if (sources[0].revents != 0) std::ignore = read(child_signals, &ignored, sizeof ignored);
    siginfo_t exit_info{};
    if (waitid(P_PID, process, &exit_info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        exit_info.si_pid != 0)
      return std::nullopt;
    if (sources[1].revents != 0) return Outcome::killed;
    if (spec.resident_limit_bytes > 0 && get_resident_bytes(process) > spec.resident_limit_bytes)
      return Outcome::memory_limit;
    if (spec.sandbox && spec.disk_limit_bytes > 0 && poll_count % kPollsPerDiskCheck == 0 &&
        get_written_bytes(*spec.sandbox) > spec.disk_limit_bytes)
      return Outcome::disk_limit;
  }
}

}  // namespace

std::vector<std::string> encode_process_spec(const ProcessSpec& spec) {
  std::vector<std::string> arguments;
  const auto add_text = [&](const char* key, const std::string& value) {
    arguments.insert(arguments.end(), {key, value});
  };
  const auto add_number = [&](const char* key, i64 value) { add_text(key, std::to_string(value)); };
  for (const std::string& argument : spec.command) add_text("argument", argument);
  add_text("name", spec.name);
  for (const auto& [name, value] : spec.environment)
    add_text("variable", std::format("{}={}", name, value));
  add_text("directory", spec.working_directory);
  add_number("resident-limit", spec.resident_limit_bytes);
  add_number("disk-limit", spec.disk_limit_bytes);
  add_number("channel", spec.has_channel ? 1 : 0);
  if (!spec.sandbox) return arguments;
  add_number("profile", std::to_underlying(spec.sandbox->profile));
  for (const fs::path& path : spec.sandbox->readable_directories) add_text("read", path);
  for (const fs::path& path : spec.sandbox->readable_files) add_text("read-file", path);
  for (const fs::path& path : spec.sandbox->writable_directories) add_text("write", path);
  add_number("memory-limit", spec.sandbox->memory_limit_bytes);
  add_number("file-limit", spec.sandbox->file_size_limit_bytes);
  add_number("landlock-optional", spec.sandbox->is_landlock_optional ? 1 : 0);
  return arguments;
}

int run_supervisor(std::span<char*> arguments) {
  const ProcessSpec spec = decode_process_spec(arguments);
  if (spec.command.empty()) return 2;
  sigset_t child_signal;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_signal, nullptr);
  const pid_t process = fork();
  if (process == 0) execute_command(spec);
  if (process < 0) {
    send_error(
        {ErrorKind::limit, 0, "cannot start a process: " + std::generic_category().message(errno)});
    return 1;
  }
  setpgid(process, process);
  for (int descriptor = 0; descriptor < kControlDescriptor; ++descriptor) close(descriptor);

  const std::optional<Outcome> cause = watch_process(process, spec, signalfd(-1, &child_signal, 0));
  kill(-process, SIGKILL);
  kill(process, SIGKILL);  // outside the sandbox it may have left its group
  int status = 0;
  waitpid(process, &status, 0);
  ProcessOutcome outcome{Outcome::exited, WEXITSTATUS(status)};
  if (WIFSIGNALED(status)) {
    const bool is_file_limit = spec.sandbox && WTERMSIG(status) == SIGXFSZ;
    outcome = {cause.value_or(is_file_limit ? Outcome::disk_limit : Outcome::signalled),
               WTERMSIG(status)};
  }
  send_report({outcome});
  return 0;
}

}  // namespace wg
