// GPU worker requests and replies. Plain data, so that they can be serialized for a remote worker.
#pragma once

#include <chrono>

#include "compiler/nvrtc.hpp"
#include "formats/gpu_timing.hpp"
#include "launch/launch.hpp"

namespace wg {

// A launch that exceeds this timeout is cancelled.
constexpr std::chrono::seconds kGpuLaunchTimeout{5};

struct OpenRequest {
  int device = 0;
};

// The driver's attributes that a GPU profile needs.
struct GpuResources {
  i64 compute_capability = 0;
  i64 sm_count = 0;
  i64 max_threads_per_sm = 0;
  i64 max_blocks_per_sm = 0;
  i64 registers_per_sm = 0;
  i64 shared_bytes_per_sm = 0;
  i64 reserved_shared_bytes = 0;
  i64 clock_khz = 0;
};

struct GpuInfo {
  std::string name;
  std::vector<std::string> devices;
  std::string arch;    // compute_90
  std::string driver;  // the supported CUDA version
  std::string toolkit;
  i64 pitch_alignment = 0;
  i64 l2_bytes = 0;
  i64 free_bytes = 0;
  bool drives_display = false;
  GpuResources resources;
};

// The displayed experiment stays loaded in `primary` while others are timed in `secondary`.
enum class JobSlot : u8 { primary, secondary };

// The reply is a Placement. Frees the previous job in `slot`.
struct LoadRequest {
  JobSlot slot = JobSlot::primary;
  CompileRequest source;
  std::string entry;
  Launch launch;
  std::vector<int> arrays_to_restore;  // arrays that the kernel both reads and writes
};

struct UnloadRequest {
  JobSlot slot = JobSlot::primary;
};
struct UnloadReply {
  i64 free_bytes = 0;
};

struct StorageSpan {
  int array = 0;
  i64 offset = 0;
  i64 bytes = 0;
};

// Runs the kernel once. The reply is a ByteBuffer with the contents of `spans`, concatenated.
struct OutputRequest {
  JobSlot slot = JobSlot::primary;
  std::vector<StorageSpan> spans;
};

struct ByteBuffer {
  std::vector<u8> data;
};

// Sets part of a captured array's storage, which a LoadRequest fills with zeros. The bytes become
// inputs of every later launch.
struct UploadRequest {
  JobSlot slot = JobSlot::primary;
  int array = 0;
  i64 offset = 0;
  ByteBuffer contents;
};
struct UploadReply {
  i64 bytes = 0;
};

// The reply to these two is TimeSamples covering about 10 ms, with at least one sample.
struct TimingRequest {
  JobSlot slot = JobSlot::primary;
  CacheMode cache = CacheMode::cold;
};
struct CopyTimingRequest {
  i64 bytes = 0;  // read once and written once
  CacheMode cache = CacheMode::cold;
};
struct TimeSamples {
  std::vector<double> durations_us;
};

// Runs an instrumented copy of the loaded kernel. The reply is a ByteBuffer with its log, in the
// layout defined in ptx/instrument.hpp.
struct TraceRequest {
  JobSlot slot = JobSlot::primary;
  std::string ptx;
  i64 block = 0;
  i64 capacity = 0;  // records per thread
};

struct CountersRequest {
  JobSlot slot = JobSlot::primary;
  CacheMode cache = CacheMode::cold;
  std::vector<std::string> metrics;  // Nsight Compute metric names
};
struct CounterValues {
  std::vector<double> values;
};

struct HealthRequest {
  bool with_counters = false;  // also try to read one counter
};
struct GpuHealth {
  std::string throttle_reason;  // empty if the clocks are not throttled
  i64 other_process_count = 0;
  std::string counters_error;
};

}  // namespace wg
