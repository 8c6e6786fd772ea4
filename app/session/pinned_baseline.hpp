// The experiment that is pinned for comparison with the current one.
#pragma once

#include "formats/gpu_timing.hpp"
#include "formats/saved_experiment.hpp"
#include "session/analysis_session.hpp"

namespace wg {

// A setup with its results at the time of pinning.
struct PinnedExperiment {
  Setup setup;
  std::optional<GpuTiming> time;
  std::shared_ptr<const Totals> totals;
  CacheMode cache = CacheMode::cold;
  std::shared_ptr<const LaunchSource> launch_source;  // for a launch of a program
};

class PinnedBaseline {
 public:
  PinnedBaseline(Pipeline& pipeline, std::function<void()> wake)
      : pipeline_(pipeline), wake_(std::move(wake)) {}

  void set_experiment(PinnedExperiment experiment);
  [[nodiscard]] const std::optional<PinnedExperiment>& get_experiment() const { return pinned_; }

  // Records that `setup` is the result of applying a fix to the pinned experiment.
  void set_fixed_setup(const Setup& setup) { fixed_setup_ = setup; }
  [[nodiscard]] bool is_fixed_setup(const Setup& setup) const { return fixed_setup_ == setup; }

  // The pinned experiment is analyzed only once this has been called.
  AnalysisSession& get_analysis(const CompileTarget& target);
  void collect_results();
  [[nodiscard]] bool is_busy() const { return analysis_ && analysis_->is_busy(); }

 private:
  Pipeline& pipeline_;
  std::function<void()> wake_;
  std::optional<PinnedExperiment> pinned_;
  std::optional<Setup> fixed_setup_;
  std::optional<AnalysisSession> analysis_;
};

}  // namespace wg
