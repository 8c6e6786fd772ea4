// Finds the fix for the headline finding: a preset for a catalogue kernel, or an automatic fix,
// verified in the background, for a user's kernel.
#pragma once

#include "base/job.hpp"
#include "diagnostics/analysis_snapshot.hpp"
#include "formats/saved_experiment.hpp"
#include "worker/pipeline.hpp"

namespace wg {

// The action of the headline's button.
struct SuggestedFix {
  std::string label;
  Setup setup;
  bool includes_host_launches = false;  // see AutomaticFix
};

class FixFinder {
 public:
  FixFinder(Pipeline& pipeline, const std::function<void()>& wake)
      : pipeline_(pipeline), search_job_(wake) {}

  // Call before each frame. Restarts the search if `snapshot`, which may be null, has new results.
  void update_search(const Setup& setup, const AnalysisSnapshot* snapshot,
                     const CompileTarget& target);
  [[nodiscard]] bool is_busy() const { return search_job_.is_busy(); }
  [[nodiscard]] std::optional<SuggestedFix> get_fix(const Setup& setup,
                                                    const Finding& headline) const;

 private:
  using SearchKey = std::pair<std::shared_ptr<const Totals>, FindingKind>;

  Pipeline& pipeline_;
  SearchKey search_key_;
  std::optional<SuggestedFix> automatic_fix_;
  Job search_job_;
};

}  // namespace wg
