// Generates the host code of a launch as CUDA C++.
#pragma once

#include "analysis/prepared_launch.hpp"

namespace wg {

// Returns only the allocations, copies and launch: a short listing to show beside the kernel. Does
// not run the emulator.
std::string generate_host_code(const PreparedLaunch& prepared);

// A stand-alone program: the kernel, that listing, a check against the emulator's output, and a
// timing. It runs the emulator for two seconds at most (twenty with atomics), so the window calls
// it in the background. `compile` is called if the source has an #if.
std::string export_program(const PreparedLaunch& prepared, const KernelCompiler::Backend& compile,
                           const Deadline& deadline = {});

}  // namespace wg
