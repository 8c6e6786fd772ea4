#include "platform/sandbox.hpp"

#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "base/error.hpp"
#include "platform/path_guard.hpp"

namespace wg {
namespace {

// The Landlock ABI, which the headers of our sysroot predate.
namespace landlock {
constexpr long kCreateRuleset = 444;
constexpr long kAddRule = 445;
constexpr long kRestrictSelf = 446;
constexpr unsigned kQueryVersion = 1;
constexpr int kRulePathBeneath = 1;
constexpr u64 kExecute = 1 << 0;
constexpr u64 kWriteFile = 1 << 1;
constexpr u64 kReadFile = 1 << 2;
constexpr u64 kReadDirectory = 1 << 3;
constexpr u64 kRemoveDirectory = 1 << 4;
constexpr u64 kRemoveFile = 1 << 5;
constexpr u64 kMakeDirectory = 1 << 7;
constexpr u64 kMakeRegularFile = 1 << 8;
constexpr u64 kAllRightsOfVersion1 = (1 << 13) - 1;
constexpr u64 kRefer = 1 << 13;     // from version 2
constexpr u64 kTruncate = 1 << 14;  // from version 3

struct [[gnu::packed]] PathBeneath {
  u64 allowed_access;
  i32 parent_fd;
};

long get_version() { return syscall(kCreateRuleset, nullptr, 0, kQueryVersion); }
}  // namespace landlock

// These take no path and affect only the calling process.
constexpr std::array kAllowedCalls = {
    // Open descriptors.
    SCMP_SYS(read), SCMP_SYS(readv), SCMP_SYS(pread64), SCMP_SYS(write), SCMP_SYS(writev),
    SCMP_SYS(pwrite64), SCMP_SYS(lseek), SCMP_SYS(close), SCMP_SYS(dup), SCMP_SYS(dup2),
    SCMP_SYS(fstat), SCMP_SYS(fstatfs), SCMP_SYS(ftruncate), SCMP_SYS(fsync), SCMP_SYS(getdents64),
    SCMP_SYS(poll), SCMP_SYS(ppoll), SCMP_SYS(getcwd),
    // Memory.
    SCMP_SYS(brk), SCMP_SYS(mmap), SCMP_SYS(munmap), SCMP_SYS(mremap), SCMP_SYS(mprotect),
    SCMP_SYS(madvise), SCMP_SYS(msync),
    // Threads and signals.
    SCMP_SYS(futex), SCMP_SYS(set_robust_list), SCMP_SYS(rseq), SCMP_SYS(sched_yield),
    SCMP_SYS(sched_getaffinity), SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigprocmask),
    SCMP_SYS(rt_sigreturn), SCMP_SYS(sigaltstack), SCMP_SYS(restart_syscall), SCMP_SYS(exit),
    SCMP_SYS(exit_group),
    // Clocks and facts about the process.
    SCMP_SYS(clock_gettime), SCMP_SYS(clock_getres), SCMP_SYS(clock_nanosleep), SCMP_SYS(nanosleep),
    SCMP_SYS(gettimeofday), SCMP_SYS(time), SCMP_SYS(times), SCMP_SYS(getrusage), SCMP_SYS(getpid),
    SCMP_SYS(gettid), SCMP_SYS(getuid), SCMP_SYS(geteuid), SCMP_SYS(getgid), SCMP_SYS(getegid),
    SCMP_SYS(getrlimit), SCMP_SYS(getrandom), SCMP_SYS(sysinfo), SCMP_SYS(uname)};

// What an executed program needs besides. Landlock checks the paths. It does not check those of
// chmod, chown, utime and setxattr, nor on old kernels that of truncate, so they are absent.
constexpr std::array kProgramCalls = {
    // Start-up.
    SCMP_SYS(execve), SCMP_SYS(arch_prctl), SCMP_SYS(set_tid_address),
    // Paths.
    SCMP_SYS(creat), SCMP_SYS(statx), SCMP_SYS(faccessat), SCMP_SYS(readlink), SCMP_SYS(readlinkat),
    SCMP_SYS(mkdirat), SCMP_SYS(rename), SCMP_SYS(renameat), SCMP_SYS(chdir), SCMP_SYS(fchdir),
    SCMP_SYS(umask),
    // Descriptors. No socket can be created, so the only one is the runtime's channel.
    SCMP_SYS(dup3), SCMP_SYS(pipe), SCMP_SYS(pipe2), SCMP_SYS(select), SCMP_SYS(pselect6),
    SCMP_SYS(fdatasync), SCMP_SYS(fadvise64), SCMP_SYS(sendfile), SCMP_SYS(recvmsg),
    SCMP_SYS(recvfrom), SCMP_SYS(sendto),
    // The process itself.
    SCMP_SYS(mlock), SCMP_SYS(munlock), SCMP_SYS(mincore), SCMP_SYS(getcpu), SCMP_SYS(getppid),
    SCMP_SYS(getpgrp), SCMP_SYS(alarm), SCMP_SYS(pause), SCMP_SYS(setitimer), SCMP_SYS(getitimer),
    SCMP_SYS(rt_sigsuspend), SCMP_SYS(rt_sigtimedwait), SCMP_SYS(rt_sigpending), SCMP_SYS(wait4)};

void check_call(int error_number, const char* call) {
  if (error_number != 0) {
    throw_error(ErrorKind::no_sandbox, "the sandbox cannot be set up on this system: {} failed: {}",
                call, std::generic_category().message(error_number));
  }
}

int get_error_number(long result) { return result < 0 ? errno : 0; }

void lower_limit(int resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_cur, value);
  check_call(get_error_number(setrlimit(resource, &limit)), "setrlimit");
}

void restrict_files(const SandboxPolicy& policy) {
  using namespace landlock;
  const u64 handled = kAllRightsOfVersion1 | (get_version() >= 2 ? kRefer : 0) |
                      (get_version() >= 3 ? kTruncate : 0);
  const u64 read_rights = kReadFile | (policy.profile == SandboxProfile::library ? 0 : kExecute);
  const long ruleset = syscall(kCreateRuleset, &handled, sizeof handled, 0);
  check_call(get_error_number(ruleset), "landlock_create_ruleset");
  const auto allow_path = [&](const std::filesystem::path& path, u64 rights) {
    const int directory_flag = (rights & kReadDirectory) != 0 ? O_DIRECTORY : 0;
    const PathBeneath rule{rights & handled,
                           open(path.c_str(), O_PATH | O_CLOEXEC | directory_flag)};
    if (rule.parent_fd < 0) return;  // a missing path needs no rule
    const int error = get_error_number(syscall(kAddRule, ruleset, kRulePathBeneath, &rule, 0));
    close(rule.parent_fd);
    check_call(error, "landlock_add_rule");
  };
  for (const auto& directory : policy.readable_directories)
    allow_path(directory, read_rights | kReadDirectory);
  for (const auto& file : policy.readable_files) allow_path(file, read_rights);
  for (const auto& directory : policy.writable_directories) {
    allow_path(directory, kReadFile | kReadDirectory | kWriteFile | kTruncate | kRemoveFile |
                              kRemoveDirectory | kMakeDirectory | kMakeRegularFile | kRefer);
  }
  if (policy.profile != SandboxProfile::library) allow_path("/dev/null", kReadFile | kWriteFile);
  const int error = get_error_number(syscall(kRestrictSelf, ruleset, 0));
  close(static_cast<int>(ruleset));
  check_call(error, "landlock_restrict_self");
}

// Any other call fails with ENOSYS, on which glibc falls back from clone3 to clone, and so on.
void restrict_system_calls(const SandboxPolicy& policy) {
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(
      seccomp_init(SCMP_ACT_ERRNO(ENOSYS)), seccomp_release);
  check_call(filter ? 0 : ENOMEM, "seccomp_init");
  const auto add_rule = [&](u32 action, int call, std::initializer_list<scmp_arg_cmp> conditions) {
    check_call(
        -seccomp_rule_add_array(filter.get(), action, call, conditions.size(), conditions.begin()),
        "seccomp_rule_add");
  };
  for (const int call : kAllowedCalls) add_rule(SCMP_ACT_ALLOW, call, {});
  add_rule(SCMP_ACT_ALLOW, SCMP_SYS(clone), {{0, SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD}});
  add_rule(SCMP_ACT_ALLOW, SCMP_SYS(tgkill), {{0, SCMP_CMP_EQ, static_cast<u64>(getpid())}});
  add_rule(SCMP_ACT_ALLOW, SCMP_SYS(prlimit64), {{0, SCMP_CMP_EQ, 0}});
  // Not F_SETOWN, which directs signals at another process.
  for (const u64 command : {F_GETFD, F_SETFD, F_GETFL, F_SETFL})
    add_rule(SCMP_ACT_ALLOW, SCMP_SYS(fcntl), {{1, SCMP_CMP_EQ, command}});
  for (const PathCall& call : get_path_calls()) {
    if (policy.guard_paths) {
      add_rule(SCMP_ACT_ALLOW, call.number, {{5, SCMP_CMP_EQ, kCheckedPathTag}});
      add_rule(SCMP_ACT_TRAP, call.number, {{5, SCMP_CMP_NE, kCheckedPathTag}});
    } else if (call.access == PathCall::Access::open) {
      // Before its version 3, Landlock lets O_RDONLY | O_TRUNC empty a file that is only readable.
      const auto flags = static_cast<unsigned>(call.path_index + 1);
      add_rule(SCMP_ACT_ALLOW, call.number, {{flags, SCMP_CMP_MASKED_EQ, O_TRUNC, 0}});
      for (const u64 mode : {O_WRONLY, O_RDWR})
        add_rule(SCMP_ACT_ALLOW, call.number, {{flags, SCMP_CMP_MASKED_EQ, O_ACCMODE, mode}});
    } else {
      add_rule(SCMP_ACT_ALLOW, call.number, {});
    }
  }
  if (policy.profile != SandboxProfile::library) {
    for (const int call : kProgramCalls) add_rule(SCMP_ACT_ALLOW, call, {});
    add_rule(SCMP_ACT_ALLOW, SCMP_SYS(kill), {{0, SCMP_CMP_EQ, static_cast<u64>(getpid())}});
    add_rule(SCMP_ACT_ALLOW, SCMP_SYS(sched_setaffinity), {{0, SCMP_CMP_EQ, 0}});
    add_rule(SCMP_ACT_ALLOW, SCMP_SYS(fcntl), {{1, SCMP_CMP_EQ, F_DUPFD}});
    add_rule(SCMP_ACT_ALLOW, SCMP_SYS(fcntl), {{1, SCMP_CMP_EQ, F_DUPFD_CLOEXEC}});
    // Queries only: TIOCSTI would type into the user's terminal.
    for (const u64 request : {TCGETS, TIOCGWINSZ, FIONREAD})
      add_rule(SCMP_ACT_ALLOW, SCMP_SYS(ioctl), {{1, SCMP_CMP_EQ, request}});
  }
  if (policy.profile == SandboxProfile::toolchain) {
    // setsid and setpgid stay denied, so that one signal to the process group ends them all.
    constexpr u64 kForkFlags = CSIGNAL | CLONE_VM | CLONE_VFORK | CLONE_CHILD_SETTID |
                               CLONE_CHILD_CLEARTID | CLONE_PARENT_SETTID;
    add_rule(SCMP_ACT_ALLOW, SCMP_SYS(clone), {{0, SCMP_CMP_MASKED_EQ, ~kForkFlags, 0}});
    for (const int call : {SCMP_SYS(fork), SCMP_SYS(vfork), SCMP_SYS(waitid)})
      add_rule(SCMP_ACT_ALLOW, call, {});
  }
  check_call(-seccomp_load(filter.get()), "seccomp_load");
}

}  // namespace

bool has_landlock() { return landlock::get_version() >= 1; }

void enter_sandbox(const SandboxPolicy& policy) {
  if (!policy.guard_paths && !policy.is_landlock_optional && !has_landlock())
    throw_error(ErrorKind::no_sandbox,
                "this kernel has no Landlock, so it cannot confine a program's file access");
  lower_limit(RLIMIT_DATA, policy.memory_limit_bytes);
  lower_limit(RLIMIT_FSIZE, policy.file_size_limit_bytes);
  lower_limit(RLIMIT_CORE, 0);
  check_call(get_error_number(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)), "prctl");
  if (has_landlock()) restrict_files(policy);
  if (policy.guard_paths) install_path_guard(policy);
  restrict_system_calls(policy);
}

}  // namespace wg
