// Analyzes the steps of the lesson that the user is writing, in the background: a trace for each
// thumbnail, and whether each challenge works.
#pragma once

#include "base/job.hpp"
#include "diagnostics/analysis_snapshot.hpp"
#include "lesson/challenge.hpp"
#include "worker/pipeline.hpp"

namespace wg {

class StepPreviews {
 public:
  StepPreviews(Pipeline& pipeline, std::function<void()> wake)
      : pipeline_(pipeline), job_(std::move(wake)) {}

  // Call before each frame that shows `steps`. Starts on the first missing result, and forgets
  // those that no step needs.
  void update_previews(const std::vector<LessonStep>& steps);
  [[nodiscard]] bool is_busy() const { return job_.is_busy(); }
  void collect_results() { job_.collect_results(); }

  // These return null while the result is pending.
  [[nodiscard]] const Result<AnalysisSnapshot>* find_snapshot(const LessonStep& step) const;
  // `passed` if the solution passes and the step's own kernel does not.
  [[nodiscard]] const ChallengeResult* find_challenge_status(const LessonStep& step) const;

 private:
  template <class Value>
  using Entries = std::vector<std::pair<LessonStep, Value>>;

  Pipeline& pipeline_;
  Entries<Result<AnalysisSnapshot>> snapshots_;
  Entries<ChallengeResult> challenge_statuses_;
  Job job_;
};

}  // namespace wg
