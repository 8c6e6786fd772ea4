#include "session/pinned_baseline.hpp"

namespace wg {

void PinnedBaseline::set_experiment(PinnedExperiment experiment) {
  pinned_ = std::move(experiment);
  fixed_setup_.reset();
}

AnalysisSession& PinnedBaseline::get_analysis(const CompileTarget& target) {
  if (!analysis_) analysis_.emplace(pipeline_, wake_);
  if (pinned_)
    analysis_->set_experiment(pinned_->setup.make_experiment(), target, pinned_->launch_source);
  return *analysis_;
}

void PinnedBaseline::collect_results() {
  if (analysis_) analysis_->collect_results();
}

}  // namespace wg
