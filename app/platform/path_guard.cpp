#include "platform/path_guard.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <ranges>

#include "base/error.hpp"

namespace wg {
namespace {

using Access = PathCall::Access;
using PathBuffer = std::array<char, PATH_MAX>;

constexpr auto kPathCalls = std::to_array<PathCall>({{SYS_open, 0, Access::open},
                                                     {SYS_openat, 1, Access::open},
                                                     {SYS_stat, 0, Access::status},
                                                     {SYS_lstat, 0, Access::status},
                                                     {SYS_newfstatat, 1, Access::status},
                                                     {SYS_statfs, 0, Access::status},
                                                     {SYS_access, 0, Access::status},
                                                     {SYS_mkdir, 0, Access::write},
                                                     {SYS_rmdir, 0, Access::write},
                                                     {SYS_unlink, 0, Access::write},
                                                     {SYS_unlinkat, 1, Access::write}});

struct AllowedDirectory {
  std::string path;  // normalised
  bool is_writable = false;
};

// Global because a signal handler takes no context. Never freed: a trap may come during exit.
const std::vector<AllowedDirectory>* allowed_directories = nullptr;

// Writes `path` to `buffer` as an absolute, null-terminated path without `.` and `..`. The kernel
// gets that form, so a `..` cannot follow a symbolic link out. Empty if it does not fit. A trap
// can come from inside malloc, so this does not allocate.
std::string_view normalize_path(std::string_view path, PathBuffer& buffer) {
  if (path.size() + 2 > buffer.size()) return {};
  std::size_t size = 0;
  for (const auto range : std::views::split(path, '/')) {
    const std::string_view part(range);
    if (part == "..") {
      if (size > 0) size = std::string_view(buffer.data(), size).rfind('/');
    } else if (!part.empty() && part != ".") {
      buffer[size++] = '/';
      size += part.copy(&buffer[size], part.size());
    }
  }
  if (size == 0) buffer[size++] = '/';
  buffer[size] = '\0';
  return {buffer.data(), size};
}

bool is_within(std::string_view path, std::string_view directory) {
  return path.starts_with(directory) &&
         (path.size() == directory.size() || path[directory.size()] == '/' || directory == "/");
}

bool is_allowed(std::string_view path, Access access, long open_flags) {
  const bool writes =
      access == Access::write ||
      (access == Access::open && (open_flags & (O_ACCMODE | O_CREAT | O_TRUNC)) != 0);
  return std::ranges::any_of(*allowed_directories, [&](const AllowedDirectory& directory) {
    if (is_within(path, directory.path)) return directory.is_writable || !writes;
    return access == Access::status && is_within(directory.path, path);
  });
}

// Returns what the kernel would: a negative error number on failure.
long run_checked_call(const PathCall& call, std::array<long, 5> arguments) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the register holds a pointer
  const auto* text = reinterpret_cast<const char*>(arguments[call.path_index]);
  const std::string_view path = text != nullptr ? text : "";
  PathBuffer buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  // An empty path names no file; glibc's fstat passes one with AT_EMPTY_PATH.
  if (!path.empty()) {
    const bool is_relative_to_descriptor =
        call.path_index == 1 && path[0] != '/' && static_cast<int>(arguments[0]) != AT_FDCWD;
    const std::string_view normalized = normalize_path(path, buffer);
    if (is_relative_to_descriptor || normalized.empty() ||
        !is_allowed(normalized, call.access, arguments[call.path_index + 1]))
      return -ENOENT;
    arguments[call.path_index] = reinterpret_cast<long>(buffer.data());
  }
  const long result = syscall(call.number, arguments[0], arguments[1], arguments[2], arguments[3],
                              arguments[4], kCheckedPathTag);
  return result < 0 ? -errno : result;
}

// x86-64 passes a system call's arguments in rdi, rsi, rdx, r10 and r8, and its result in rax.
void handle_trap(int /*signal*/, siginfo_t* info, void* context) {
  const auto* call = std::ranges::find(kPathCalls, info->si_syscall, &PathCall::number);
  if (call == kPathCalls.end()) return;
  const int saved_errno = errno;
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  registers[REG_RAX] =
      run_checked_call(*call, {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                               registers[REG_R10], registers[REG_R8]});
  errno = saved_errno;
}

}  // namespace

std::span<const PathCall> get_path_calls() { return kPathCalls; }

void install_path_guard(const SandboxPolicy& policy) {
  auto* directories = new std::vector<AllowedDirectory>;
  allowed_directories = directories;
  for (const bool is_writable : {false, true}) {
    for (const auto& path :
         is_writable ? policy.writable_directories : policy.readable_directories) {
      PathBuffer buffer{};
      const std::string_view normalized = normalize_path(path.native(), buffer);
      if (!path.is_absolute() || normalized.empty())
        throw_error(ErrorKind::no_sandbox, "the sandbox cannot use the directory '{}'",
                    path.string());
      directories->push_back({std::string(normalized), is_writable});
    }
  }
  struct sigaction action{};
  action.sa_sigaction = handle_trap;
  action.sa_flags = SA_SIGINFO;
  sigset_t traps;
  sigemptyset(&traps);
  sigaddset(&traps, SIGSYS);
  if (chdir("/") != 0 || sigaction(SIGSYS, &action, nullptr) != 0 ||
      pthread_sigmask(SIG_UNBLOCK, &traps, nullptr) != 0)
    throw_error(ErrorKind::no_sandbox, "the sandbox cannot install its SIGSYS handler");
}

}  // namespace wg
