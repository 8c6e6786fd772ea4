#include "platform/process.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

namespace wg {

std::string get_environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void set_environment_variable(const char* name, const std::string& value) {
  setenv(name, value.c_str(), 1);
}

void set_default_environment_variable(const char* name, const std::string& value) {
  setenv(name, value.c_str(), 0);
}

u64 get_file_size_limit_bytes() {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

void ignore_file_size_signal() { std::signal(SIGXFSZ, SIG_IGN); }

void disable_core_dumps() {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
}

std::FILE* detach_stdout() {
  std::FILE* stream = fdopen(dup(STDOUT_FILENO), "w");
  if (stream == nullptr || std::freopen("/dev/null", "w", stdout) != nullptr) return stream;
  std::fclose(stream);
  return nullptr;
}

void exit_when_stdin_closes() {
  std::thread([] {
    pollfd input{.fd = STDIN_FILENO, .events = POLLRDHUP};
    while (poll(&input, 1, -1) <= 0) {
    }
    std::_Exit(0);
  }).detach();
}

ForkResult fork_and_wait() {
  const pid_t child = fork();
  if (child <= 0) return {child == 0 ? ForkResult::Role::child : ForkResult::Role::failed};
  int status = 0;
  waitpid(child, &status, 0);
  return {ForkResult::Role::parent,
          WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status)};
}

}  // namespace wg
