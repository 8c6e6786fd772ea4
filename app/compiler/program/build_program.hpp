// Compiles a program with nvcc, in the sandbox, and links it with the runtime's shim in place of
// the CUDA runtime. The executable holds its kernels as PTX.
#pragma once

#include <memory>

#include "base/deadline.hpp"
#include "compiler/program/host_debug_info.hpp"
#include "compiler/program/program_source.hpp"
#include "compiler/program/toolchain.hpp"
#include "platform/files.hpp"

namespace wg {

constexpr std::string_view kProgramArch = "compute_90";

namespace limits {
constexpr std::chrono::seconds kProgramBuildTimeout{300};
}  // namespace limits

struct BuildOptions {
  std::string shim_source;  // compiled once for each toolchain
  bool is_sandboxed = true;
  bool is_landlock_optional = false;
  std::stop_token stop;
};

struct BuiltProgram {
  std::filesystem::path executable;
  HostDebugInfo debug_info;
  std::shared_ptr<const TemporaryDirectory> build_directory;  // null for a cached build
};

// Throws CompileFailure, or an Error of kind `no_sandbox` or `cancelled`.
BuiltProgram build_program(const ProgramSource& source, const Toolchain& toolchain,
                           const BuildOptions& options);

}  // namespace wg
