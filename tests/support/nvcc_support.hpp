// Exports experiments and runs nvcc on the result.
#pragma once

#include "exporter/export.hpp"
#include "platform/files.hpp"
#include "support/support.hpp"

namespace wg::test {

inline std::string export_prepared(const PreparedLaunch& prepared, const Deadline& deadline = {}) {
  static const KernelCompiler::Backend kCompile = make_test_backend();
  return export_program(prepared, kCompile, deadline);
}

// Uses the environment that `./run test` installs, or else the nvcc on the PATH.
inline ProcessResult run_nvcc(std::vector<std::string> arguments) {
  const std::string prefix = get_environment_variable("WARPGLASS_NVCC_PREFIX");
  if (!prefix.empty()) arguments.push_back("-ccbin=" + prefix + "/bin/x86_64-conda-linux-gnu-g++");
  arguments.insert(arguments.begin(),
                   {prefix.empty() ? "nvcc" : prefix + "/bin/nvcc", "-std=c++20"});
  return run_process(arguments);
}

// With WARPGLASS_NVCC_PREFIX set, a missing nvcc is a failure and not a skip.
inline bool is_nvcc_expected() {
  return !get_environment_variable("WARPGLASS_NVCC_PREFIX").empty() ||
         run_nvcc({"--version"}).status == 0;
}

// Compiles the programs in few nvcc runs: those with the same includes share a file, each in a
// namespace of its own. `programs` maps a name for failure messages to the program's text.
void expect_nvcc_accepts(const Settings& programs);

}  // namespace wg::test
