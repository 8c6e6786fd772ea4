#include "platform/supervision/supervised_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "platform/files.hpp"
#include "platform/supervision/supervisor.hpp"

namespace wg {
namespace {

constexpr int kPollIntervalMs = 20;

void check_start(int error_number) {
  if (error_number != 0)
    throw_error(ErrorKind::limit, "cannot start a process: {}",
                std::generic_category().message(error_number));
}

// Collects the descriptors that the supervisor starts with, and owns them until then.
class Spawner {
 public:
  Spawner() { posix_spawn_file_actions_init(&actions_); }
  ~Spawner() {
    posix_spawn_file_actions_destroy(&actions_);
    for (const int descriptor : descriptors_) close(descriptor);
  }
  Spawner(const Spawner&) = delete;
  Spawner& operator=(const Spawner&) = delete;

  // These return this process's end.
  int add_pipe(int target) {
    std::array<int, 2> ends{};
    check_start(pipe2(ends.data(), O_CLOEXEC) == 0 ? 0 : errno);
    return add_ends(ends, target);
  }
  int add_socket(int target) {
    std::array<int, 2> ends{};
    check_start(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? 0 : errno);
    return add_ends(ends, target);
  }
  void add_null_device(int target) {
    posix_spawn_file_actions_addopen(&actions_, target, "/dev/null", O_RDONLY, 0);
  }

  // A new session keeps the terminal's signals, and the terminal itself, from the child.
  pid_t spawn_process(std::vector<std::string> command) {
    std::vector<char*> argv;
    argv.reserve(command.size() + 1);
    for (std::string& argument : command) argv.push_back(argument.data());
    argv.push_back(nullptr);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t all_signals;
    sigfillset(&all_signals);
    posix_spawnattr_setsigdefault(&attributes, &all_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    pid_t process = -1;
    const int error = posix_spawn(&process, argv[0], &actions_, &attributes, argv.data(), environ);
    posix_spawnattr_destroy(&attributes);
    check_start(error);
    return process;
  }

 private:
  // The child's end is moved above every target, so that no dup2 overwrites another's source.
  int add_ends(std::array<int, 2> ends, int target) {
    descriptors_.push_back(fcntl(ends[1], F_DUPFD_CLOEXEC, kControlDescriptor + 1));
    close(ends[1]);
    posix_spawn_file_actions_adddup2(&actions_, descriptors_.back(), target);
    return ends[0];
  }

  posix_spawn_file_actions_t actions_{};
  std::vector<int> descriptors_;
};

}  // namespace

// Delegates, so that the destructor closes what is open if this throws.
SupervisedProcess::SupervisedProcess(const ProcessSpec& spec) : SupervisedProcess() {
  Spawner spawner;
  if (!spec.inherits_stdin) spawner.add_null_device(STDIN_FILENO);
  stdout_ = spawner.add_pipe(STDOUT_FILENO);
  stderr_ = spawner.add_pipe(STDERR_FILENO);
  if (spec.has_channel) channel_ = spawner.add_socket(kChannelDescriptor);
  control_ = spawner.add_socket(kControlDescriptor);
  std::vector<std::string> command{get_helper_executable_path(), std::string(kSuperviseCommand)};
  command.append_range(encode_process_spec(spec));
  supervisor_id_ = spawner.spawn_process(std::move(command));
}

SupervisedProcess::~SupervisedProcess() {
  for (const int descriptor : {control_, channel_, stdout_, stderr_}) {
    if (descriptor >= 0) close(descriptor);
  }
  while (supervisor_id_ > 0 && waitpid(supervisor_id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

ProcessOutcome SupervisedProcess::wait_for_exit(const Deadline& deadline, OutputHandler on_output) {
  std::array<pollfd, 3> sources{{{stdout_, POLLIN}, {stderr_, POLLIN}, {control_, POLLIN}}};
  std::string buffer(1 << 16, '\0');
  const auto read_output = [&](pollfd& source) {
    const ssize_t count = read(source.fd, buffer.data(), buffer.size());
    if (count > 0) on_output(source.fd == stderr_, std::string_view(buffer).substr(0, count));
    if (count == 0) source.fd = -1;
  };
  while (sources[2].revents == 0) {
    if (deadline.is_expired()) kill_process();
    if (poll(sources.data(), sources.size(), kPollIntervalMs) <= 0) continue;
    // After the report, one more read empties a pipe: the buffer is as large as its capacity.
    if (sources[2].revents != 0) poll(sources.data(), 2, 0);
    for (pollfd& source : std::span(sources).first(2)) {
      if (source.revents != 0) read_output(source);
    }
  }
  SupervisorReport report;
  if (recv(control_, &report, sizeof report, MSG_WAITALL) != sizeof report)
    throw_error(ErrorKind::internal, "the supervisor of a child process ended without a report");
  if (report.error[0] != '\0') throw_error(report.error_kind, "{}", report.error.data());
  return report.outcome;
}

void SupervisedProcess::kill_process() const { shutdown(control_, SHUT_WR); }

std::string describe_signal(int number) {
  return std::format("signal {} ({})", number, strsignal(number));
}

i64 get_physical_memory_bytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

}  // namespace wg
