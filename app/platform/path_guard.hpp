// File confinement that needs only seccomp, for kernels without Landlock (before 5.13, gVisor).
//
// The seccomp filter turns each system call that takes a path into SIGSYS. The handler checks the
// path, and then either repeats the call with a tag that the filter allows, or fails it with
// ENOENT. So it also hides which other files exist, which Landlock does not.
#pragma once

#include <span>

#include "platform/sandbox.hpp"

namespace wg {

// The sixth argument of a call whose path has been checked. No PathCall has that many.
constexpr u64 kCheckedPathTag = 0x7767'7061'7468'6f6b;

struct PathCall {
  enum class Access : u8 { status, open, write };  // after the path of `open` come its flags
  int number = 0;
  int path_index = 0;  // among the arguments; 1 if a directory descriptor comes first
  Access access = Access::status;
};

// The only calls with a path that a sandbox allows.
std::span<const PathCall> get_path_calls();

// Installs the SIGSYS handler, and changes the working directory to the root.
void install_path_guard(const SandboxPolicy& policy);

}  // namespace wg
