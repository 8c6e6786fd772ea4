// An experiment loaded on the GPU, and the operations on it.
#pragma once

#include "gpu/arrays.hpp"
#include "gpu/timer.hpp"

namespace wg {

class GpuJob {
 public:
  GpuJob(const Device& device, const LoadRequest& request, const CompileFunction& compile);
  GpuJob(const GpuJob&) = delete;
  GpuJob& operator=(const GpuJob&) = delete;

  [[nodiscard]] const Placement& get_placement() const { return arrays_.get_placement(); }

  void upload_contents(const UploadRequest& request) { arrays_.upload_contents(request); }

  // Every launch starts from the same inputs.
  TimeSamples collect_samples(CacheMode cache) { return timer_.collect_samples(cache); }
  ByteBuffer read_output(const std::vector<StorageSpan>& spans);
  ByteBuffer record_trace(const TraceRequest& request);

  // For profiling one launch: prepare_launch() sets up the inputs and the cache and leaves the GPU
  // idle; enqueue_launch() starts it.
  void prepare_launch(CacheMode cache);
  void enqueue_launch() { enqueue_launch(function_); }

 private:
  [[nodiscard]] CUfunction load_entry_function(const DeviceModule& module) const;
  void enqueue_launch(CUfunction function);

  const Device& device_;
  Launch launch_;
  std::string entry_;
  DeviceModule module_;
  CUfunction function_;
  DeviceArrays arrays_;
  std::vector<std::vector<u8>> parameters_;
  GpuTimer timer_;
  std::string traced_ptx_;
  std::string traced_code_;
};

// Times a device-to-device cudaMemcpy.
class CopyJob {
 public:
  CopyJob(const Device& device, i64 bytes);
  TimeSamples collect_samples(CacheMode cache) { return timer_.collect_samples(cache); }
  [[nodiscard]] i64 get_byte_count() const { return bytes_; }

 private:
  i64 bytes_;
  DeviceBuffer source_;
  DeviceBuffer destination_;
  GpuTimer timer_;
};

}  // namespace wg
