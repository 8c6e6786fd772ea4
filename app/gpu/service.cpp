#include "gpu/service.hpp"

#include "gpu/health.hpp"

namespace wg {

GpuJob& GpuService::get_job(JobSlot slot) {
  if (!get_slot(slot)) throw_error(ErrorKind::protocol, "no experiment is loaded");
  return *get_slot(slot);
}

Placement GpuService::handle_request(const LoadRequest& request) {
  handle_request(UnloadRequest{request.slot});
  get_slot(request.slot) = std::make_unique<GpuJob>(device_, request, compile_);
  return get_job(request.slot).get_placement();
}

UnloadReply GpuService::handle_request(const UnloadRequest& request) {
  copy_job_.reset();
  get_slot(request.slot).reset();
  return {Device::query_free_bytes()};
}

TimeSamples GpuService::handle_request(const TimingRequest& request) {
  if (counter_reader_) counter_reader_->release_counters();
  copy_job_.reset();
  return get_job(request.slot).collect_samples(request.cache);
}

TimeSamples GpuService::handle_request(const CopyTimingRequest& request) {
  if (counter_reader_) counter_reader_->release_counters();
  if (!copy_job_ || copy_job_->get_byte_count() != request.bytes) {
    copy_job_.reset();
    copy_job_ = std::make_unique<CopyJob>(device_, request.bytes);
  }
  return copy_job_->collect_samples(request.cache);
}

CounterValues GpuService::handle_request(const CountersRequest& request) {
  GpuJob& profiled_job = get_job(request.slot);
  if (counter_reader_ && counter_reader_->get_metrics() != request.metrics) counter_reader_.reset();
  // Moved to a local, so that a reader that throws is destroyed.
  std::unique_ptr<CounterReader> counter_reader =
      counter_reader_ ? std::move(counter_reader_)
                      : std::make_unique<CounterReader>(device_, request.metrics);
  CounterValues values = counter_reader->read_metrics(
      [&] { profiled_job.prepare_launch(request.cache); }, [&] { profiled_job.enqueue_launch(); });
  counter_reader_ = std::move(counter_reader);
  return values;
}

GpuHealth GpuService::handle_request(const HealthRequest& request) {
  GpuHealth health = query_gpu_health(device_.get_handle());
  if (request.with_counters) {
    const auto probe_result = try_invoke([&] {
      CounterReader(device_, {"sm__cycles_elapsed.sum"})
          .read_metrics([] {}, [&] { device_.flush_l2(); });
    });
    if (!probe_result) health.counters_error = probe_result.error().message;
  }
  return health;
}

}  // namespace wg
