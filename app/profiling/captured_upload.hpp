// Puts a launch that a program made on a GPU, with the contents that it had in the emulator.
#pragma once

#include "analysis/prepared_launch.hpp"
#include "worker/gpu_client.hpp"

namespace wg {

// Throws `unsupported` if a captured launch depends on state that only the emulator has, such as
// a texture object, or if its contents were not kept. Does nothing for any other launch.
void check_captured_launch_for_gpu(const PreparedLaunch& prepared);

// Sends the contents of the captured arrays to the job in `slot`, which has filled them with
// zeros. The pointers among them are relocated to `placement`.
void upload_captured_contents(GpuClient& gpu, JobSlot slot, const Launch& launch,
                              const Placement& placement);

}  // namespace wg
