// Options and helpers shared by the commands that use a GPU.
#pragma once

#include "cli/command.hpp"
#include "profiling/gpu_profiler.hpp"

namespace wg {

void add_gpu_options(Command& command, GpuSelection& selection);

// Forwards a remote command's startup output to standard error. Any failure throws `no_gpu`.
std::unique_ptr<GpuClient> connect_gpu(const GpuSelection& selection);

// Timeout for an exact count, after which a command falls back to an estimate.
constexpr std::chrono::seconds kCommandCountTimeout{10};

}  // namespace wg
