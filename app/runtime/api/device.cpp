// The device's attributes, limits and flags, and calls on the whole device.
#include "runtime/api/api.hpp"
#include "runtime/device_model.hpp"
#include "runtime/kernels/launcher.hpp"

namespace wg {
namespace {

using namespace device_model;

constexpr int kAttributeCount = 256;

// An attribute that is not listed is 0: the feature is absent.
constexpr std::pair<cudaDeviceAttr, i64> kAttributes[] = {
    {cudaDevAttrComputeCapabilityMajor, kComputeCapability / 10},
    {cudaDevAttrComputeCapabilityMinor, kComputeCapability % 10},
    {cudaDevAttrMultiProcessorCount, kMultiprocessorCount},
    {cudaDevAttrWarpSize, kWarpSize},
    {cudaDevAttrMaxThreadsPerBlock, limits::kMaxBlockThreads},
    {cudaDevAttrMaxBlockDimX, limits::kMaxBlockThreads},
    {cudaDevAttrMaxBlockDimY, limits::kMaxBlockThreads},
    {cudaDevAttrMaxBlockDimZ, limits::kMaxBlockDepth},
    {cudaDevAttrMaxGridDimX, limits::kMaxGridWidth},
    {cudaDevAttrMaxGridDimY, limits::kMaxGridHeight},
    {cudaDevAttrMaxGridDimZ, limits::kMaxGridHeight},
    {cudaDevAttrMaxThreadsPerMultiProcessor, kMaxWarpsPerMultiprocessor * kWarpSize},
    {cudaDevAttrMaxBlocksPerMultiprocessor, kMaxBlocksPerMultiprocessor},
    {cudaDevAttrMaxRegistersPerBlock, 65'536},
    {cudaDevAttrMaxRegistersPerMultiprocessor, 65'536},
    {cudaDevAttrMaxSharedMemoryPerBlock, limits::kMaxStaticSharedBytes},
    {cudaDevAttrMaxSharedMemoryPerBlockOptin, limits::kMaxSharedBytes},
    {cudaDevAttrMaxSharedMemoryPerMultiprocessor, kSharedBytesPerMultiprocessor},
    {cudaDevAttrReservedSharedMemoryPerBlock, kReservedSharedBytesPerBlock},
    {cudaDevAttrTotalConstantMemory, 65'536},
    {cudaDevAttrMaxPitch, kMaxPitchBytes},
    {cudaDevAttrClockRate, 1'980'000},
    {cudaDevAttrMemoryClockRate, 2'619'000},
    {cudaDevAttrGlobalMemoryBusWidth, 5120},
    {cudaDevAttrL2CacheSize, 50 << 20},
    {cudaDevAttrMaxPersistingL2CacheSize, 32'768'000},
    {cudaDevAttrMaxAccessPolicyWindowSize, 134'217'728},
    {cudaDevAttrTextureAlignment, 512},
    {cudaDevAttrTexturePitchAlignment, 32},
    {cudaDevAttrSurfaceAlignment, 512},
    {cudaDevAttrMaxTexture1DWidth, 131'072},
    {cudaDevAttrMaxTexture1DLinearWidth, 1 << 28},
    {cudaDevAttrMaxTexture2DWidth, 131'072},
    {cudaDevAttrMaxTexture2DHeight, 65'536},
    {cudaDevAttrMaxTexture3DWidth, 16'384},
    {cudaDevAttrMaxTexture3DHeight, 16'384},
    {cudaDevAttrMaxTexture3DDepth, 16'384},
    {cudaDevAttrMaxTexture1DLayeredWidth, 32'768},
    {cudaDevAttrMaxTexture1DLayeredLayers, 2048},
    {cudaDevAttrMaxTexture2DLayeredWidth, 32'768},
    {cudaDevAttrMaxTexture2DLayeredHeight, 32'768},
    {cudaDevAttrMaxTexture2DLayeredLayers, 2048},
    {cudaDevAttrAsyncEngineCount, 3},
    {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
    {cudaDevAttrPciBusId, 1},
    {cudaDevAttrGpuOverlap, 1},
    {cudaDevAttrCanMapHostMemory, 1},
    {cudaDevAttrConcurrentKernels, 1},
    {cudaDevAttrEccEnabled, 1},
    {cudaDevAttrUnifiedAddressing, 1},
    {cudaDevAttrStreamPrioritiesSupported, 1},
    {cudaDevAttrGlobalL1CacheSupported, 1},
    {cudaDevAttrLocalL1CacheSupported, 1},
    {cudaDevAttrManagedMemory, 1},
    {cudaDevAttrConcurrentManagedAccess, 1},
    {cudaDevAttrComputePreemptionSupported, 1},
    {cudaDevAttrCanUseHostPointerForRegisteredMem, 1},
    {cudaDevAttrCooperativeLaunch, 1},
    {cudaDevAttrHostRegisterSupported, 1},
    {cudaDevAttrMemoryPoolsSupported, 1},
};

constexpr auto kAttributeValues = [] {
  std::array<int, kAttributeCount> values{};
  for (const auto& [attribute, value] : kAttributes) values[attribute] = static_cast<int>(value);
  return values;
}();

void get_attribute(Runtime& runtime, Out<int> value, int attribute, int device) {
  check_device(device);
  require_condition(attribute > 0 && attribute < kAttributeCount);
  value.write_value(runtime, kAttributeValues[attribute]);
}

// The shim fills in cudaDeviceProp from these.
void get_all_attributes(Runtime& runtime, Out<std::array<int, kAttributeCount>> values,
                        Out<std::array<char, 256>> name, Out<i64> memory_bytes, int device) {
  check_device(device);
  values.write_value(runtime, kAttributeValues);
  std::array<char, 256> text{};
  std::ranges::copy(kName, text.begin());
  name.write_value(runtime, text);
  memory_bytes.write_value(runtime, runtime.memory.get_capacity_bytes());
}

template <int Value>
void get_constant(Runtime& runtime, Out<int> result) {
  result.write_value(runtime, Value);
}

void get_version(Runtime& runtime, Out<int> version) {
  version.write_value(runtime, static_cast<int>(runtime.runtime_version));
}

void select_device(Runtime& /*runtime*/, int device) { check_device(device); }

void get_pci_bus_id(Runtime& runtime, u64 text, int length, int device) {
  constexpr std::array kBusId = std::to_array("0000:01:00.0");
  check_device(device);
  require_condition(text != 0 && length >= std::ssize(kBusId));
  runtime.write_host_value(text, kBusId);
}

void query_peer_access(Runtime& runtime, Out<int> result, int device, int peer) {
  check_device(device);
  check_device(peer);
  result.write_value(runtime, 0);
}

void reject_peer(Runtime& /*runtime*/) { throw CudaError(cudaErrorInvalidDevice); }

// Settings that the program can read back, and that change no result.
enum class Setting : u8 { flags, cache_configuration, bank_size };
struct DeviceSettings {
  std::map<Setting, int> values = {{Setting::flags, cudaDeviceMapHost}, {Setting::bank_size, 1}};
};

template <Setting Key>
void set_setting(Runtime& runtime, int value) {
  runtime.get_state<DeviceSettings>().values[Key] = value;
}

template <Setting Key>
void get_setting(Runtime& runtime, Out<int> value) {
  value.write_value(runtime, runtime.get_state<DeviceSettings>().values[Key]);
}

i64& find_limit(Runtime& runtime, int limit) {
  auto& values = runtime.get_state<DeviceLimits>().values;
  require_condition(values.contains(limit), cudaErrorUnsupportedLimit);
  return values[limit];
}

void set_limit(Runtime& runtime, int limit, u64 value) {
  constexpr i64 kMaxPrintfBytes = 256 << 20;
  require_condition(limit != cudaLimitPrintfFifoSize || value <= kMaxPrintfBytes,
                    cudaErrorMemoryAllocation);
  find_limit(runtime, limit) = clamp_size(value);
}

void get_limit(Runtime& runtime, Out<i64> value, int limit) {
  value.write_value(runtime, find_limit(runtime, limit));
}

void synchronize_device(Runtime& runtime) { runtime.synchronize_device(); }

void reset_device(Runtime& runtime) {
  runtime.sticky_error = {};
  runtime.synchronize_device();
  for (const AllocationRecord& allocation : runtime.recorder.record.allocations) {
    if (!allocation.is_freed && !allocation.is_symbol) runtime.free_memory(allocation.id);
  }
  runtime.modules.reset_variables();
  runtime.clear_states();
  runtime.thread_errors.clear();
}

}  // namespace

std::span<const ApiEntry> get_device_calls() {
  using enum Setting;
  static constexpr std::array kCalls = {
      make_host_entry<get_constant<1>>("cudaGetDeviceCount"),
      make_host_entry<get_constant<0>>("cudaGetDevice"),
      make_host_entry<get_constant<0>>("cudaChooseDevice"),
      make_host_entry<select_device>("cudaSetDevice"),
      make_host_entry<select_device>("cudaInitDevice"),
      make_host_entry<get_attribute>("cudaDeviceGetAttribute"),
      make_host_entry<get_all_attributes>("__wgGetDeviceAttributes"),
      make_host_entry<get_pci_bus_id>("cudaDeviceGetPCIBusId"),
      make_host_entry<get_version>("cudaDriverGetVersion"),
      make_host_entry<get_version>("cudaRuntimeGetVersion"),
      make_entry<query_peer_access>("cudaDeviceCanAccessPeer"),
      make_entry<reject_peer>("cudaDeviceEnablePeerAccess"),
      make_entry<reject_peer>("cudaDeviceDisablePeerAccess"),
      make_entry<set_setting<flags>>("cudaSetDeviceFlags"),
      make_entry<get_setting<flags>>("cudaGetDeviceFlags"),
      make_entry<set_setting<cache_configuration>>("cudaDeviceSetCacheConfig"),
      make_entry<get_setting<cache_configuration>>("cudaDeviceGetCacheConfig"),
      make_entry<set_setting<cache_configuration>>("cudaThreadSetCacheConfig"),
      make_entry<ignore_call>("cudaDeviceSetSharedMemConfig"),
      make_entry<get_setting<bank_size>>("cudaDeviceGetSharedMemConfig"),
      make_entry<set_limit>("cudaDeviceSetLimit"),
      make_entry<get_limit>("cudaDeviceGetLimit"),
      make_entry<set_limit>("cudaThreadSetLimit"),
      make_entry<get_limit>("cudaThreadGetLimit"),
      make_entry<ignore_call>("cudaCtxResetPersistingL2Cache"),
      make_entry<ignore_call>("cudaProfilerStart"),
      make_entry<ignore_call>("cudaProfilerStop"),
      make_entry<synchronize_device>("cudaDeviceSynchronize", CallKind::synchronize),
      make_entry<synchronize_device>("cudaThreadSynchronize", CallKind::synchronize),
      make_entry<reset_device>("cudaDeviceReset", CallKind::synchronize, ContextUse::none),
      make_entry<reset_device>("cudaThreadExit", CallKind::synchronize, ContextUse::none),
  };
  return kCalls;
}

}  // namespace wg
