// Validates and executes kernel launches, recognises repeated ones, and records them.
#pragma once

#include "runtime/runtime.hpp"

namespace wg {

// The values of cudaDeviceSetLimit, by cudaLimit.
struct DeviceLimits {
  std::map<int, i64> values = {
      {cudaLimitStackSize, 1024},           {cudaLimitPrintfFifoSize, 1 << 20},
      {cudaLimitMallocHeapSize, 8 << 20},   {cudaLimitDevRuntimePendingLaunchCount, 2048},
      {cudaLimitMaxL2FetchGranularity, 64}, {cudaLimitPersistingL2CacheSize, 0},
  };
};

// `call` has no variable addresses yet. Records and throws for a launch that a GPU would refuse.
void submit_launch(Runtime& runtime, const KernelFunction& function, KernelCall call,
                   u64 stream_handle);

}  // namespace wg
