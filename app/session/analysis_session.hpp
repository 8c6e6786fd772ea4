// Analyzes the displayed experiment in the background: first a block's trace, then the launch
// totals and the hazard check.
#pragma once

#include "base/job.hpp"
#include "diagnostics/analysis_snapshot.hpp"
#include "worker/pipeline.hpp"

namespace wg {

// Prepares a launch that the experiment alone does not determine, such as one that a program made.
// It runs on a background thread, and throws as Pipeline::prepare_launch does.
using LaunchSource = std::function<std::shared_ptr<const PreparedLaunch>()>;

class AnalysisSession {
 public:
  AnalysisSession(Pipeline& pipeline, const std::function<void()>& wake)
      : pipeline_(pipeline),
        prepare_job_(wake),
        trace_job_(wake),
        count_job_(wake),
        hazard_job_(wake),
        access_map_job_(wake),
        cell_job_(wake) {}

  void set_experiment(const Experiment& experiment, const CompileTarget& target,
                      const std::shared_ptr<const LaunchSource>& source = nullptr);
  void invalidate_snapshot();  // marks the snapshot as stale and cancels all jobs
  void collect_results();      // call before each frame

  [[nodiscard]] const AnalysisSnapshot* get_snapshot() const {
    return snapshot_.trace ? &snapshot_ : nullptr;
  }
  [[nodiscard]] const AnalysisSnapshot* get_current_snapshot() const {
    return is_current_ ? get_snapshot() : nullptr;
  }
  [[nodiscard]] const std::vector<Diagnostic>& get_diagnostics() const { return diagnostics_; }
  [[nodiscard]] bool is_busy() const;
  [[nodiscard]] std::optional<double> get_progress() const {
    return count_job_.is_busy() ? progress_ : std::nullopt;
  }  // of the exact count
  void stop_counting();  // and checking

  // Without `request`, selects the warp's representative request. Out-of-range values are clamped.
  void select_request(i64 block, int warp, std::optional<i64> request = {});
  void clear_selection();  // reverts to the launch's representative request
  [[nodiscard]] bool has_selection() const { return selection_.warp.has_value(); }
  // Clears the selection, and makes the snapshot's finding at `index` the headline.
  void select_hazard(int index);
  void step_request(i64 delta);  // continues into the block's other warps
  void step_warp(i64 delta);     // continues into other blocks
  void select_cell(const ArrayGrid& grid, CellIndex cell);
  void request_access_maps(const std::vector<AccessMapRegion>& areas);

  // Uses the GPU's addresses and trace, if they match the snapshot's experiment and block.
  void apply_gpu_results(const std::shared_ptr<const Placement>& placement,
                         const std::shared_ptr<const BlockTrace>& trace);

  // Ranks the advice by its predicted gain. `prediction` is the current launch's, or null.
  void apply_prediction(const std::shared_ptr<const Prediction>& prediction, bool is_warm);

 private:
  struct Selection {
    i64 block = 0;
    std::optional<int> warp;
    std::optional<i64> request;
    bool operator==(const Selection&) const = default;
  };
  static AnalysisSnapshot compute_snapshot(const std::shared_ptr<const PreparedLaunch>& prepared,
                                           Selection selection, const Deadline& deadline);
  void publish_trace(AnalysisSnapshot snapshot);
  void start_trace(bool preview_first);
  void start_count();
  void start_hazard_check();
  void update_findings();
  void update_headline();
  void select_first_finding();

  Pipeline& pipeline_;
  std::optional<std::pair<Experiment, CompileTarget>> requested_;
  std::shared_ptr<const LaunchSource> requested_source_;
  Selection selection_;
  bool is_current_ = false;
  bool is_warm_ = false;  // the cache state for which gains are predicted
  bool has_new_request_ = false;
  AnalysisSnapshot snapshot_;
  std::vector<Finding> count_findings_;
  std::vector<Finding> hazard_findings_;
  int selected_hazard_ = 0;
  std::vector<Diagnostic> diagnostics_;
  std::optional<double> progress_;
  std::vector<AccessMapRegion> areas_;
  Job prepare_job_;
  Job trace_job_;
  Job count_job_;
  Job hazard_job_;
  Job access_map_job_;
  Job cell_job_;
};

}  // namespace wg
