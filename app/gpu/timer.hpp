// Times work on the GPU with events. docs/gpu.md gives the method and the reasons for it.
#pragma once

#include "gpu/device.hpp"

namespace wg {

struct TimedWork {
  std::function<void()> enqueue;  // enqueues the work once on the device's stream
  std::function<void()> restore;  // restores the inputs; empty if the work does not modify them
  bool can_use_graph = true;
};

class GpuTimer {
 public:
  GpuTimer(const Device& device, TimedWork work) : device_(device), work_(std::move(work)) {}

  // Returns about 10 ms of samples, and at least one. The first call also does a warm-up run.
  TimeSamples collect_samples(CacheMode cache);

 private:
  // Returns `count` samples, each the duration of one call of `timed_work` after a call of `setup`.
  std::vector<double> measure_durations(i64 count, const std::function<void()>& setup,
                                        const std::function<void()>& timed_work);
  void prepare_launch(CacheMode cache) const;
  void enqueue_repeated(i64 repeat_count);

  const Device& device_;
  TimedWork work_;
  double launch_us_ = 0;     // duration of one launch
  double iteration_us_ = 0;  // launch_us_ plus an input restore and an L2 flush
  std::vector<UniqueHandle<CUevent>> events_;
  UniqueHandle<CUgraphExec> graph_{nullptr, nullptr};
};

}  // namespace wg
