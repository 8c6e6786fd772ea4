#include "program/launch_timer.hpp"

#include "formats/gpu_profile_file.hpp"
#include "program/limits.hpp"

namespace wg {

double LaunchTimer::predict_duration_us(const LaunchRecord& launch) {
  for (const auto& [other, duration_us] : predictions_) {
    if (has_equal_costs(other, launch)) return duration_us;
  }
  if (std::ssize(predictions_) >= limits::kMaxPredictedLaunches) return launch.duration_us;
  const Result<double> duration_us = try_invoke([&] {
    if (!predictor_) predictor_.emplace(load_gpu_profile());
    return predictor_->predict_time(*symbols_.prepare_launch(launch), deadline_).warm.time_us;
  });
  return predictions_.emplace_back(launch, duration_us.value_or(launch.duration_us)).second;
}

}  // namespace wg
