// Profiles the requested experiment in short steps, so that a new request never waits long. Used
// only by ProfileLoop.
#pragma once

#include "formats/recording.hpp"
#include "profiling/gpu_profiler.hpp"
#include "profiling/live/gpu_view.hpp"
#include "profiling/timing_notes.hpp"

namespace wg {

// Builds the experiment-specific members of the view from recordings.
GpuView make_recorded_view(const Recordings& recordings, const ProfileRequest& request);

// Results cached across experiments while one GPU is connected.
struct ProfileCache {
  std::map<std::string, GpuTiming> times;  // of previously timed bars
  std::string counters_error;
};

class ProfileSession {
 public:
  using Clock = std::chrono::steady_clock;

  // Only the request's `block` and `totals` may change during a session.
  ProfileSession(GpuClient& gpu, Pipeline& pipeline, ProfileCache& profile_cache,
                 const ProfileRequest& request);

  // Runs the next pending step; returns false if there is none. Propagates GpuClient's errors.
  bool run_next_step(const ProfileRequest& request, const std::stop_token& stop);

  // Periodic sampling for the plot.
  [[nodiscard]] Clock::time_point get_next_sample_time() const { return next_sample_time_; }
  void take_samples();

  void abort_with_error(const Diagnostic& diagnostic);

  // The experiment-specific members of the view.
  [[nodiscard]] GpuView get_view() const;

 private:
  void add_samples(const std::vector<double>& durations_us, Clock::time_point start);
  void load_experiment();
  void cache_bar_time();  // for when this experiment is a bar beside another
  void time_copy();
  void trace_gpu_block(i64 block, const std::stop_token& stop);
  void time_bar(std::vector<ComparisonBar>::iterator bar, const std::stop_token& stop);
  void read_counters();
  [[nodiscard]] std::string make_bar_key(const CatalogueSelection& selection) const;

  GpuClient& gpu_;
  Pipeline& pipeline_;
  ProfileCache& profile_cache_;
  ProfileRequest request_;
  GpuView view_;
  std::optional<GpuProfiler> profiler_;
  TimingContext context_;
  std::optional<GpuTiming> copy_timing_;
  std::optional<i64> traced_block_;
  std::string trace_note_;
  bool is_aborted_ = false;
  bool has_read_counters_ = false;
  Clock::time_point next_sample_time_ = Clock::time_point::max();
  Clock::time_point next_health_time_;
};

}  // namespace wg
