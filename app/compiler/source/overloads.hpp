// Decides which of the kernels that share a name a launch calls.
#pragma once

#include "compiler/source/device_code.hpp"
#include "compiler/source/host/host_launch.hpp"

namespace wg {

// The best of `candidates`, which is not empty, by namespace, argument count and the argument
// types that the host code declares. The first one wins a tie.
const KernelName* resolve_overload(std::span<const KernelName* const> candidates,
                                   const HostLaunch& launch, const Constants& constants);

}  // namespace wg
