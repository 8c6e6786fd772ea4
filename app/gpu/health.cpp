#include "gpu/health.hpp"

#include "base/text.hpp"

namespace wg {
namespace {

// NVML's header is in no package that we otherwise need. Each function returns 0 for success.
struct Nvml {
  DynamicLibrary library{"libnvidia-ml.so.1", ErrorKind::no_gpu};
  int init_status = library.find_function<int()>("nvmlInit_v2")();
};

// Calls the NVML `function` whose first parameter is a device. `results` are unchanged on failure.
template <class... Results>
void call_nvml(const char* function, CUdevice device, Results*... results) {
  std::ignore = try_invoke([&] {
    static const Nvml kNvml;
    std::array<char, 32> bus_id{};
    WG_CUDA(cuDeviceGetPCIBusId, bus_id.data(), bus_id.size(), device);
    const auto get_handle =
        kNvml.library.find_function<int(const char*, void**)>("nvmlDeviceGetHandleByPciBusId_v2");
    void* handle = nullptr;
    if (kNvml.init_status == 0 && get_handle(bus_id.data(), &handle) == 0)
      kNvml.library.find_function<int(void*, Results*...)>(function)(handle, results...);
  });
}

// Bit 0x08, a slowdown with no stated cause, is omitted: a clock change alone may set it.
constexpr std::array<std::pair<u64, const char*>, 2> kThrottleReasons{{
    {0x04 | 0x80, "its power limit"},
    {0x20 | 0x40, "heat"},
}};

}  // namespace

GpuHealth query_gpu_health(CUdevice device) {
  u64 reason_bits = 0;
  // The only symbol name present in every CUDA 12 and 13 driver.
  call_nvml("nvmlDeviceGetCurrentClocksThrottleReasons", device, &reason_bits);
  std::vector<std::string> reasons;
  for (const auto& [mask, reason] : kThrottleReasons) {
    if ((reason_bits & mask) != 0) reasons.emplace_back(reason);
  }
  // With MIG enabled, the process list includes the processes of other instances.
  unsigned is_mig_enabled = 0;
  unsigned pending_mig_mode = 0;
  call_nvml("nvmlDeviceGetMigMode", device, &is_mig_enabled, &pending_mig_mode);
  unsigned process_count = 0;
  void* null_list = nullptr;  // with a null list, NVML returns only the count
  if (is_mig_enabled == 0)
    call_nvml("nvmlDeviceGetComputeRunningProcesses_v3", device, &process_count, null_list);
  return {.throttle_reason = join_strings(reasons, " and "),
          .other_process_count = std::max<i64>(i64{process_count} - 1, 0)};
}

bool has_display(CUdevice device) {
  unsigned is_active = 0;
  call_nvml("nvmlDeviceGetDisplayActive", device, &is_active);
  return is_active != 0;
}

}  // namespace wg
