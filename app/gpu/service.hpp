// Handles the requests for one GPU. After a `gpu_error` the process's CUDA context is
// unrecoverable, and a new process is required.
#pragma once

#include "gpu/counters.hpp"
#include "gpu/job.hpp"

namespace wg {

class GpuService {
 public:
  // `compile` gets the user's text, so it must be sandboxed.
  GpuService(int device, CompileFunction compile) : device_(device), compile_(std::move(compile)) {}

  [[nodiscard]] const GpuInfo& get_info() const { return device_.get_info(); }
  Placement handle_request(const LoadRequest& request);
  UnloadReply handle_request(const UnloadRequest& request);
  UploadReply handle_request(const UploadRequest& request) {
    get_job(request.slot).upload_contents(request);
    return {std::ssize(request.contents.data)};
  }
  ByteBuffer handle_request(const OutputRequest& request) {
    return get_job(request.slot).read_output(request.spans);
  }
  ByteBuffer handle_request(const TraceRequest& request) {
    return get_job(request.slot).record_trace(request);
  }
  TimeSamples handle_request(const TimingRequest& request);
  TimeSamples handle_request(const CopyTimingRequest& request);
  CounterValues handle_request(const CountersRequest& request);
  GpuHealth handle_request(const HealthRequest& request);

 private:
  std::unique_ptr<GpuJob>& get_slot(JobSlot slot) {
    return slot == JobSlot::primary ? primary_job_ : secondary_job_;
  }
  GpuJob& get_job(JobSlot slot);

  Device device_;
  CompileFunction compile_;
  std::unique_ptr<GpuJob> primary_job_;
  std::unique_ptr<GpuJob> secondary_job_;
  std::unique_ptr<CopyJob> copy_job_;
  std::unique_ptr<CounterReader> counter_reader_;  // cached, since initialization is slow
};

}  // namespace wg
