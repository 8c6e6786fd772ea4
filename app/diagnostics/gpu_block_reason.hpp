// Why a launch with a fault is not run on a GPU.
#pragma once

#include "diagnostics/findings.hpp"

namespace wg {

// Completes "It was not run on the GPU, since ...".
std::string describe_gpu_block_reason(const Fault& fault);

}  // namespace wg
