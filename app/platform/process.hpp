// The calling process: its environment, resource limits, standard streams and forks.
#pragma once

#include <cstdio>
#include <string>

#include "base/numbers.hpp"

namespace wg {

std::string get_environment_variable(const char* name);  // empty if unset
void set_environment_variable(const char* name, const std::string& value);
void set_default_environment_variable(const char* name, const std::string& value);  // if unset

u64 get_file_size_limit_bytes();
// Makes a write past that limit return an error instead of terminating the process.
void ignore_file_size_signal();
void disable_core_dumps();

// Returns a private stream to standard output, and redirects `stdout` to /dev/null. Returns null on
// failure.
std::FILE* detach_stdout();

// Starts a thread that ends the process, without cleanup, when the writer of stdin closes it.
void exit_when_stdin_closes();

struct ForkResult {
  enum class Role : u8 { failed, child, parent };
  Role role = Role::failed;
  int exit_status = 0;  // for the parent: the child's, or 128 plus the number of its fatal signal
};

// Returns in the child at once, and in the parent after the child has exited. The caller must be
// the only thread.
ForkResult fork_and_wait();

}  // namespace wg
