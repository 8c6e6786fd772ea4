// Gives a captured launch, whose arrays and arguments are bytes, the types and shapes that the
// findings and views use. They come from the signature, the allocations and the contents.
#pragma once

#include "analysis/prepared_launch.hpp"
#include "launch/captured/capture_launch.hpp"

namespace wg {

// For CaptureOptions::describe_array: sets the array's element and its shape in elements.
void describe_captured_array(const CompiledKernel& compiled, Launch& launch, int array);

// `experiment` holds the source; the kernel, the launch's sizes and a description of each argument,
// in the form of `--arg`, are added to it. `parameters` are those of the KernelCall.
std::shared_ptr<const PreparedLaunch> prepare_captured_launch(
    std::shared_ptr<const CompiledKernel> compiled, Experiment experiment, Launch launch,
    const std::vector<std::vector<u8>>& parameters);

// A captured launch's arguments and memory for another build of its kernel, such as NVRTC's after
// an edit, by default with the same grid and block. Throws `bad_input` if the parameters differ.
std::shared_ptr<const PreparedLaunch> replace_kernel(const PreparedLaunch& captured,
                                                     std::shared_ptr<const CompiledKernel> compiled,
                                                     std::optional<Dim3> grid = {},
                                                     std::optional<Dim3> block = {});

}  // namespace wg
