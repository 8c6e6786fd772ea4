// Predicts, in the background, the displayed launch's time and whatever the panels ask for beside
// it. A `request_` function returns what is known, and starts the work if nothing is.
#pragma once

#include <deque>
#include <variant>

#include "analysis/performance/sector_sources.hpp"
#include "catalogue/catalogue.hpp"
#include "formats/gpu_timing.hpp"
#include "session/analysis_session.hpp"

namespace wg {

class PredictionSession {
 public:
  PredictionSession(Pipeline& pipeline, const std::function<void()>& wake)
      : pipeline_(pipeline), launch_job_(wake), setup_job_(wake), sources_job_(wake) {}

  // Call before each frame. Gives `analysis` the prediction of its current launch.
  void update_state(AnalysisSession& analysis, const CompileTarget& target, CacheMode cache);
  [[nodiscard]] bool is_busy() const;

  // Why the current launch has no prediction; empty if it has or will have one.
  [[nodiscard]] const std::string& get_error_message() const { return error_message_; }

  // The last one that finished, which may be an earlier launch's; null if there is none.
  [[nodiscard]] const Prediction* get_latest_prediction() const { return latest_.get(); }

  // Null while it is pending, or if `subject` cannot be predicted. The current launch goes first.
  using Subject = std::variant<Setup, std::shared_ptr<const PreparedLaunch>>;
  std::shared_ptr<const Prediction> request_prediction(const Subject& subject);
  std::span<const SectorSource> request_sector_sources(const AnalysisSnapshot& snapshot);

  // An explicit choice is kept; otherwise a built-in profile follows the connected GPU's name.
  void select_profile(const GpuProfile& profile);
  void match_gpu(const std::string& gpu_name);

 private:
  void set_launch(const std::shared_ptr<const PreparedLaunch>& prepared);
  void start_pending_launch();
  void start_next_subject();
  void reset_predictions();

  Pipeline& pipeline_;
  CompileTarget target_;
  bool is_profile_chosen_ = false;
  std::string matched_gpu_name_;
  std::shared_ptr<const PreparedLaunch> prepared_;
  std::shared_ptr<const Prediction> prediction_;
  std::shared_ptr<const Prediction> latest_;
  bool is_launch_pending_ = false;  // `prepared_` is not yet being predicted
  Deadline::Clock::time_point launch_start_;
  std::string error_message_;
  std::deque<std::pair<Subject, std::shared_ptr<const Prediction>>> setup_predictions_;
  std::deque<Subject> pending_subjects_;  // the first may be in progress
  std::optional<RequestId> sources_request_;
  std::vector<SectorSource> sources_;
  Job launch_job_;
  Job setup_job_;
  Job sources_job_;
};

}  // namespace wg
