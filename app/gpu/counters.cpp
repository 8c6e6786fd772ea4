#include "gpu/counters.hpp"

#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <algorithm>
#include <cmath>

namespace wg {
namespace {

constexpr int kMaxPasses = 64;
constexpr int kMinCapability = 70;

const char* get_permission_advice() {
  if (std::filesystem::exists("/dev/dxg")) {  // WSL2, which uses the Windows driver
    return "open the NVIDIA Control Panel in Windows and, under Developer, give all users access";
  }
  return "put `options nvidia NVreg_RestrictProfilingToAdminUsers=0` in a file under "
         "/etc/modprobe.d and reboot";
}

struct Cupti {
  DynamicLibrary library = find_toolkit().open_library("cupti");
  WG_IMPORT(cuptiGetResultString);
  WG_IMPORT(cuptiProfilerInitialize);
  WG_IMPORT(cuptiDeviceGetChipName);
  WG_IMPORT(cuptiProfilerGetCounterAvailability);
  WG_IMPORT(cuptiProfilerHostInitialize);
  WG_IMPORT(cuptiProfilerHostDeinitialize);
  WG_IMPORT(cuptiProfilerHostConfigAddMetrics);
  WG_IMPORT(cuptiProfilerHostGetConfigImageSize);
  WG_IMPORT(cuptiProfilerHostGetConfigImage);
  WG_IMPORT(cuptiProfilerHostEvaluateToGpuValues);
  WG_IMPORT(cuptiRangeProfilerEnable);
  WG_IMPORT(cuptiRangeProfilerDisable);
  WG_IMPORT(cuptiRangeProfilerGetCounterDataSize);
  WG_IMPORT(cuptiRangeProfilerCounterDataImageInitialize);
  WG_IMPORT(cuptiRangeProfilerSetConfig);
  WG_IMPORT(cuptiRangeProfilerStart);
  WG_IMPORT(cuptiRangeProfilerStop);
  WG_IMPORT(cuptiRangeProfilerPushRange);
  WG_IMPORT(cuptiRangeProfilerPopRange);
  WG_IMPORT(cuptiRangeProfilerDecodeData);

  // Each CUPTI function takes one parameter struct, which also receives its results.
  template <class Parameters>
  Parameters call_checked(CUptiResult (*function)(Parameters*), const char* name,
                          Parameters parameters) const {
    const CUptiResult result = function(&parameters);
    if (result == CUPTI_SUCCESS) return parameters;
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
      throw_error(ErrorKind::no_counters,
                  "hardware counters are for administrators only here. To allow them, {}",
                  get_permission_advice());
    }
    if (result == CUPTI_ERROR_HARDWARE_BUSY)
      throw_error(ErrorKind::no_counters, "another program is using the hardware counters");
    const char* description = "unknown";
    cuptiGetResultString(result, &description);
    throw_error(ErrorKind::no_counters, "hardware counters cannot be read: {} gave {}", name,
                description);
  }
};

Cupti open_cupti(const Device& device) {
  if (device.get_capability() < kMinCapability)
    throw_error(ErrorKind::no_counters,
                "hardware counters need a GPU of compute capability 7.0 or later");
  const Result<Cupti> cupti = try_invoke([] { return Cupti{}; });
  if (!cupti)
    throw_error(ErrorKind::no_counters, "hardware counters need CUPTI 12.6 or later: {}",
                cupti.error().message);
  return *cupti;
}

#define WG_CUPTI(function, Parameters, ...)     \
  cupti.call_checked(cupti.function, #function, \
                     Parameters{.structSize = Parameters##_STRUCT_SIZE, __VA_ARGS__})

}  // namespace

struct CounterReader::Session {
  Cupti cupti;
  std::vector<const char*> names;
  std::vector<u8> config;
  CUpti_Profiler_Host_Object* host = nullptr;
  // While this is non-null, no other process can use the counters.
  CUpti_RangeProfiler_Object* range = nullptr;

  explicit Session(const Device& device) : cupti(open_cupti(device)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    release_counters();
    CUpti_Profiler_Host_Deinitialize_Params deinitialize{
        CUpti_Profiler_Host_Deinitialize_Params_STRUCT_SIZE, nullptr, host};
    if (host != nullptr) cupti.cuptiProfilerHostDeinitialize(&deinitialize);
  }

  void release_counters() {
    CUpti_RangeProfiler_Disable_Params disable{CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE,
                                               nullptr, range};
    if (range != nullptr) cupti.cuptiRangeProfilerDisable(&disable);
    range = nullptr;
  }

  void initialize_config(const Device& device) {
    WG_CUPTI(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params);
    const char* chip = WG_CUPTI(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params,
                                .deviceIndex = static_cast<std::size_t>(device.get_handle()))
                           .pChipName;
    std::vector<u8> availability_image(WG_CUPTI(cuptiProfilerGetCounterAvailability,
                                                CUpti_Profiler_GetCounterAvailability_Params,
                                                .ctx = device.get_context())
                                           .counterAvailabilityImageSize);
    WG_CUPTI(cuptiProfilerGetCounterAvailability, CUpti_Profiler_GetCounterAvailability_Params,
             .ctx = device.get_context(), .counterAvailabilityImageSize = availability_image.size(),
             .pCounterAvailabilityImage = availability_image.data());
    const Result<void> initialized = try_invoke([&] {
      host = WG_CUPTI(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
                      .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip,
                      .pCounterAvailabilityImage = availability_image.data())
                 .pHostObject;
    });
    if (!initialized) {
      throw_error(ErrorKind::no_counters,
                  "{}. If the {} chip is newer than this CUPTI, set WARPGLASS_CUDA to a newer CUDA "
                  "Toolkit's directory",
                  initialized.error().message, chip);
    }
    WG_CUPTI(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
             .pHostObject = host, .ppMetricNames = names.data(), .numMetrics = names.size());
    config.resize(WG_CUPTI(cuptiProfilerHostGetConfigImageSize,
                           CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = host)
                      .configImageSize);
    WG_CUPTI(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params,
             .pHostObject = host, .configImageSize = config.size(), .pConfigImage = config.data());
  }

  // Uses user ranges and user replay: with automatic ranges, CUPTI 12.9 on a newer driver returns
  // NaN and no error.
  std::vector<u8> begin_collection(const Device& device) {
    if (range == nullptr) {
      range = WG_CUPTI(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params,
                       .ctx = device.get_context())
                  .pRangeProfilerObject;
    }
    std::vector<u8> data(WG_CUPTI(cuptiRangeProfilerGetCounterDataSize,
                                  CUpti_RangeProfiler_GetCounterDataSize_Params,
                                  .pRangeProfilerObject = range, .pMetricNames = names.data(),
                                  .numMetrics = names.size(), .maxNumOfRanges = 1,
                                  .maxNumRangeTreeNodes = 1)
                             .counterDataSize);
    WG_CUPTI(cuptiRangeProfilerCounterDataImageInitialize,
             CUpti_RangeProfiler_CounterDataImage_Initialize_Params, .pRangeProfilerObject = range,
             .counterDataSize = data.size(), .pCounterData = data.data());
    WG_CUPTI(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params,
             .pRangeProfilerObject = range, .configSize = config.size(), .pConfig = config.data(),
             .counterDataImageSize = data.size(), .pCounterDataImage = data.data(),
             .range = CUPTI_UserRange, .replayMode = CUPTI_UserReplay, .maxRangesPerPass = 1,
             .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1);
    return data;
  }

  // True after the last pass.
  [[nodiscard]] bool run_pass(const std::function<void()>& enqueue) const {
    WG_CUPTI(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params,
             .pRangeProfilerObject = range);
    WG_CUPTI(cuptiRangeProfilerPushRange, CUpti_RangeProfiler_PushRange_Params,
             .pRangeProfilerObject = range, .pRangeName = "launch");
    enqueue();
    WG_CUPTI(cuptiRangeProfilerPopRange, CUpti_RangeProfiler_PopRange_Params,
             .pRangeProfilerObject = range);
    return WG_CUPTI(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params,
                    .pRangeProfilerObject = range)
               .isAllPassSubmitted != 0;
  }

  CounterValues evaluate_metrics(const std::vector<u8>& data) {
    WG_CUPTI(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params,
             .pRangeProfilerObject = range);
    std::vector<double> values(names.size());
    WG_CUPTI(cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
             .pHostObject = host, .pCounterDataImage = data.data(),
             .counterDataImageSize = data.size(), .ppMetricNames = names.data(),
             .numMetrics = names.size(), .pMetricValues = values.data());
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
      throw_error(ErrorKind::no_counters, "hardware counters cannot be read: CUPTI gave no values");
    }
    return {values};
  }
};

CounterReader::CounterReader(const Device& device, std::vector<std::string> metrics)
    : device_(device), metrics_(std::move(metrics)), session_(std::make_unique<Session>(device)) {
  for (const std::string& metric : metrics_) session_->names.push_back(metric.c_str());
  session_->initialize_config(device);
}

CounterReader::~CounterReader() = default;

void CounterReader::release_counters() { session_->release_counters(); }

CounterValues CounterReader::read_metrics(const std::function<void()>& prepare,
                                          const std::function<void()>& enqueue) {
  const std::vector<u8> data = session_->begin_collection(device_);
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    prepare();
    const bool is_last = session_->run_pass(enqueue);
    device_.synchronize_stream();
    if (is_last) return session_->evaluate_metrics(data);
  }
  throw_error(ErrorKind::no_counters, "hardware counters cannot be read in {} passes", kMaxPasses);
}

}  // namespace wg
