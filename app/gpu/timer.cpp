#include "gpu/timer.hpp"

#include <algorithm>

namespace wg {
namespace {

constexpr double kBatchUs = 10'000;
constexpr i64 kMaxSamples = 32;  // so that a batch fits the driver's queue
// An event pair costs about 2 µs, which a warm sample amortizes over several launches.
constexpr i64 kMaxRepeats = 20;
constexpr double kRepeatUs = 1500;

i64 compute_count_in_budget(double budget_us, double sample_us, i64 max_count) {
  return static_cast<i64>(std::clamp(budget_us / sample_us, 1.0, static_cast<double>(max_count)));
}

}  // namespace

std::vector<double> GpuTimer::measure_durations(i64 count, const std::function<void()>& setup,
                                                const std::function<void()>& timed_work) {
  while (std::ssize(events_) < 2 * count) {
    CUevent event = nullptr;
    WG_CUDA(cuEventCreate, &event, CU_EVENT_DEFAULT);
    events_.emplace_back(event, get_driver().cuEventDestroy);
  }
  device_.run_batch([&] {
    for (i64 i = 0; i < count; ++i) {
      setup();
      WG_CUDA(cuEventRecord, events_[2 * i].get(), device_.get_stream());
      timed_work();
      WG_CUDA(cuEventRecord, events_[2 * i + 1].get(), device_.get_stream());
    }
  });
  std::vector<double> durations_us(count);
  for (i64 i = 0; i < count; ++i) {
    float elapsed_ms = 0;
    WG_CUDA(cuEventElapsedTime, &elapsed_ms, events_[2 * i].get(), events_[2 * i + 1].get());
    durations_us[i] = 1000.0 * elapsed_ms;
  }
  return durations_us;
}

void GpuTimer::prepare_launch(CacheMode cache) const {
  if (work_.restore) work_.restore();
  if (cache == CacheMode::cold) device_.flush_l2();
}

void GpuTimer::enqueue_repeated(i64 repeat_count) {
  for (i64 i = 0; i < repeat_count; ++i) work_.enqueue();
}

TimeSamples GpuTimer::collect_samples(CacheMode cache) {
  const auto enqueue_cold_launch = [&] {
    prepare_launch(CacheMode::cold);
    work_.enqueue();
  };
  if (launch_us_ == 0) {
    // The first launch loads code, which waits for an idle GPU, so it would deadlock behind the
    // gate kernel.
    enqueue_cold_launch();
    device_.synchronize_stream();
    launch_us_ = std::max(
        measure_durations(1, [&] { prepare_launch(CacheMode::cold); }, work_.enqueue)[0], 1.0);
    iteration_us_ = launch_us_ > kBatchUs
                        ? launch_us_
                        : std::max(measure_durations(1, [] {}, enqueue_cold_launch)[0], launch_us_);
  }
  const bool is_single_launch = cache == CacheMode::cold || work_.restore;
  const i64 repeats =
      is_single_launch ? 1 : compute_count_in_budget(kRepeatUs, launch_us_, kMaxRepeats);
  const bool use_graph = repeats > 1 && work_.can_use_graph;
  if (use_graph && !graph_) {
    WG_CUDA(cuStreamBeginCapture, device_.get_stream(), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    enqueue_repeated(repeats);
    CUgraph graph = nullptr;
    WG_CUDA(cuStreamEndCapture, device_.get_stream(), &graph);
    const UniqueHandle<CUgraph> owner(graph, get_driver().cuGraphDestroy);
    CUgraphExec graph_exec = nullptr;
    WG_CUDA(cuGraphInstantiateWithFlags, &graph_exec, graph, 0);
    graph_ = {graph_exec, get_driver().cuGraphExecDestroy};
    WG_CUDA(cuGraphLaunch, graph_.get(), device_.get_stream());
    device_.synchronize_stream();
  }
  const auto enqueue_timed_work = [&] {
    if (use_graph) {
      WG_CUDA(cuGraphLaunch, graph_.get(), device_.get_stream());
    } else {
      enqueue_repeated(repeats);
    }
  };
  const double sample_us =
      is_single_launch ? iteration_us_ : launch_us_ * static_cast<double>(repeats);
  const i64 count = compute_count_in_budget(kBatchUs, sample_us,
                                            is_single_launch ? kMaxSamples : kMaxSamples / 4);
  // Discard the first sample after a pause: the clocks are low and L2 holds other data.
  const i64 discarded_count = sample_us < kBatchUs ? 1 : 0;
  std::vector<double> durations_us = measure_durations(
      count + discarded_count, [&] { prepare_launch(cache); }, enqueue_timed_work);
  durations_us.erase(durations_us.begin(), durations_us.begin() + discarded_count);
  for (double& duration_us : durations_us) duration_us /= static_cast<double>(repeats);
  return {durations_us};
}

}  // namespace wg
