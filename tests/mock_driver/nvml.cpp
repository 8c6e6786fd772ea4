// A stand-in for libnvidia-ml.so.1.
#include "settings.hpp"

// NOLINTBEGIN(readability-identifier-naming): NVML's names
extern "C" {
int nvmlInit_v2() { return 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char*, void**) { return 0; }
int nvmlDeviceGetCurrentClocksThrottleReasons(void*, unsigned long long* reasons) {
  constexpr unsigned kIdle = 0x01;
  constexpr unsigned kThermal = 0x20;
  constexpr unsigned kChangingClocks = 0x08;
  *reasons = has_gpu_trait("hot") ? kThermal : kIdle | kChangingClocks;
  return 0;
}
int nvmlDeviceGetComputeRunningProcesses_v3(void*, unsigned* count, void*) {
  constexpr int kInsufficientSize = 7;
  *count = has_gpu_trait("shared") ? 3 : 1;
  return kInsufficientSize;
}
int nvmlDeviceGetMigMode(void*, unsigned* now, unsigned* after_reset) {
  constexpr int kNotSupported = 3;
  if (!has_gpu_trait("cut_up")) return kNotSupported;
  *now = *after_reset = 1;
  return 0;
}
int nvmlDeviceGetDisplayActive(void*, unsigned* is_active) {
  *is_active = has_gpu_trait("on_display") ? 1 : 0;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
