// Queries throttling and other processes on a GPU through NVML, the driver's management library. A
// failed query reports nothing.
#pragma once

#include "gpu/driver.hpp"
#include "gpu/requests.hpp"

namespace wg {

GpuHealth query_gpu_health(CUdevice device);
bool has_display(CUdevice device);

}  // namespace wg
