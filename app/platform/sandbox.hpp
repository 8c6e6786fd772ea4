// Confines a process that handles untrusted input, with resource limits, Landlock and seccomp.
#pragma once

#include <filesystem>
#include <vector>

#include "base/numbers.hpp"

namespace wg {

// What the confined process is, which decides the system calls that it may make.
enum class SandboxProfile : u8 {
  library,    // this executable, working on untrusted input
  program,    // it will execute a user's program, which may start threads but no process
  toolchain,  // it will execute a compiler, which starts other processes in the same sandbox
};

// The directories are absolute, and each includes all that lies below it.
struct SandboxPolicy {
  std::vector<std::filesystem::path> readable_directories;
  std::vector<std::filesystem::path> writable_directories;  // these are readable too
  i64 memory_limit_bytes = 0;
  i64 file_size_limit_bytes = 0;
  // Also routes every path through platform/path_guard.hpp. That needs no Landlock, but it holds
  // only while the process runs trusted code, such as a compiler, on the untrusted input.
  bool guard_paths = false;
  SandboxProfile profile = SandboxProfile::library;
  std::vector<std::filesystem::path> readable_files;
  bool is_landlock_optional = false;  // without it, file access is then not confined
};

bool has_landlock();

// Irreversibly confines the calling thread and the threads that it creates, so call it before
// starting any. They keep their open descriptors, and can use no other file than `policy` allows,
// no socket and no other process. Throws a `no_sandbox` error if the kernel cannot enforce that.
void enter_sandbox(const SandboxPolicy& policy);

}  // namespace wg
