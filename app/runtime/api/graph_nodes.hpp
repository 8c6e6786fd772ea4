// The submissions that other groups of calls share with the calls that add a graph's nodes.
#pragma once

#include "runtime/api/api.hpp"

namespace wg {

// `parameters` points to a cudaKernelNodeParams, a cudaMemcpy3DParms or a cudaHostNodeParams.
void submit_kernel_node(Runtime& runtime, u64 parameters, u64 stream);
void submit_copy_node(Runtime& runtime, u64 parameters, u64 stream);
void submit_host_node(Runtime& runtime, u64 parameters, u64 stream);

}  // namespace wg
