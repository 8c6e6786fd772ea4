#include "platform/child_process.hpp"

#include <sys/wait.h>

#include <array>
#include <csignal>
#include <reproc++/drain.hpp>
#include <reproc++/reproc.hpp>

#include "base/numbers.hpp"

namespace wg {
namespace {

constexpr reproc::milliseconds kKillTimeout{2000};

reproc::milliseconds convert_timeout(std::chrono::milliseconds timeout) {
  return std::chrono::duration_cast<reproc::milliseconds>(timeout);
}

bool read_stream(reproc::process& process, reproc::stream stream, std::string& text) {
  std::array<char, 1 << 16> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const auto [count, error] =
      process.read(stream, reinterpret_cast<u8*>(buffer.data()), buffer.size());
  if (!error) text.append(buffer.data(), count);
  return !error || error == std::errc::operation_would_block;
}

}  // namespace

ChildProcess::ChildProcess() : process_(std::make_unique<reproc::process>()) {}

ChildProcess::~ChildProcess() { close_stdin(); }

std::error_code ChildProcess::start_command(const std::vector<std::string>& command,
                                            const Options& options) {
  reproc::options settings;
  settings.env.extra = options.environment;
  settings.redirect.err.type =
      options.merges_stderr ? reproc::redirect::stdout_ : reproc::redirect::pipe;
  settings.nonblocking = options.is_nonblocking;
  const reproc::stop_action terminate{reproc::stop::terminate,
                                      convert_timeout(options.termination_timeout)};
  const reproc::stop_action kill{reproc::stop::kill, kKillTimeout};
  settings.stop = options.termination_timeout.count() > 0 ? reproc::stop_actions{terminate, kill}
                                                          : reproc::stop_actions{kill};
  return process_->start(command, settings);
}

// Uses waitid because reproc watches a descriptor that the child inherits. ssh closes it, after
// which reproc's wait blocks until ssh exits.
bool ChildProcess::is_running() const {
  siginfo_t exit_info{};
  return waitid(P_PID, process_->pid().first, &exit_info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         exit_info.si_pid == 0;
}

int ChildProcess::wait_for_exit(std::optional<std::chrono::milliseconds> timeout) {
  return process_->wait(timeout ? convert_timeout(*timeout) : reproc::infinite).first;
}

std::optional<ChildProcess::ReadyStreams> ChildProcess::poll_streams(
    std::chrono::milliseconds timeout, bool include_stdin) {
  const int event_mask =
      reproc::event::out | reproc::event::err | (include_stdin ? reproc::event::in : 0);
  const auto [events, error] = process_->poll(event_mask, convert_timeout(timeout));
  if (error == std::errc::interrupted) return ReadyStreams{};
  if (error) return std::nullopt;
  return ReadyStreams{.has_stdin = (events & reproc::event::in) != 0,
                      .has_stdout = (events & reproc::event::out) != 0,
                      .has_stderr = (events & reproc::event::err) != 0};
}

bool ChildProcess::read_stdout(std::string& text) {
  return read_stream(*process_, reproc::stream::out, text);
}

bool ChildProcess::read_stderr(std::string& text) {
  return read_stream(*process_, reproc::stream::err, text);
}

std::string ChildProcess::drain_stderr() {
  std::string text;
  std::ignore = reproc::drain(*process_, reproc::sink::null, reproc::sink::string(text));
  return text;
}

// Writing to a closed pipe raises SIGPIPE, which is blocked and discarded on this thread only.
std::optional<std::size_t> ChildProcess::write_stdin(std::string_view bytes) {
  sigset_t broken_pipe;
  sigset_t previous_mask;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &previous_mask);
  const auto [count, error] =
      process_->write(reinterpret_cast<const u8*>(bytes.data()), bytes.size());
  const timespec zero_timeout{};
  sigtimedwait(&broken_pipe, nullptr, &zero_timeout);
  pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
  if (error == std::errc::operation_would_block) return 0;
  if (error) return std::nullopt;
  return count;
}

void ChildProcess::close_stdin() { std::ignore = process_->close(reproc::stream::in); }

}  // namespace wg
