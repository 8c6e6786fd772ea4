// The UI's model, independent of ImGui: the current setup and its results. It coordinates the
// history, the file watcher, GPU trust, the fix search and the pinned baseline.
#pragma once

#include "formats/saved_experiment.hpp"
#include "profiling/live_gpu.hpp"
#include "session/analysis_session.hpp"
#include "session/file_watcher.hpp"
#include "session/fix_finder.hpp"
#include "session/gpu_trust.hpp"
#include "session/pinned_baseline.hpp"
#include "session/setup_history.hpp"

namespace wg {

class PredictionSession;
class ProgramSession;

class ExperimentSession {
 public:
  // `on_change` is called, from any thread, when new results are available.
  ExperimentSession(GpuSelection selection, std::function<void()> on_change,
                    PromptMode prompt_mode);

  void update_state();  // call before each frame
  [[nodiscard]] bool is_idle() const;

  [[nodiscard]] const Setup& get_setup() const { return setup_; }
  [[nodiscard]] std::string get_title() const;
  [[nodiscard]] const std::string& get_source() const { return experiment_.source; }
  [[nodiscard]] std::vector<Diagnostic> get_diagnostics() const;

  // Consecutive changes with the same `gesture`, such as one drag, form one undo step.
  void set_setup(Setup setup, const std::string& gesture = "");
  void set_catalogue_selection(const CatalogueSelection& selection,
                               const std::string& gesture = "") {
    set_setup({selection, std::nullopt, setup_.arch}, gesture);
  }
  void apply_settings(const Settings& changes, const std::string& gesture = "");
  void edit_experiment(const std::function<void(Experiment&)>& mutate, const std::string& gesture);
  void edit_source(const std::string& text);
  void undo_change() { restore_history_entry(history_.undo_change(make_history_entry())); }
  void redo_change() { restore_history_entry(history_.redo_change(make_history_entry())); }
  [[nodiscard]] bool can_undo() const { return history_.can_undo(); }
  [[nodiscard]] bool has_user_kernel() const { return setup_.custom && setup_ != lesson_setup_; }
  [[nodiscard]] bool has_user_kernel_in_history() const {
    return history_.find_latest_user_kernel() != nullptr;
  }
  void restore_user_kernel();
  [[nodiscard]] HistoryEntry make_history_entry() const {
    return {setup_, trust_.is_trusted(), has_user_kernel()};
  }
  void return_to_entry(HistoryEntry entry);  // as a new change

  // A kernel that is loaded from a file or has a fault runs on a GPU only after allow_gpu().
  void open_saved(const SavedExperiment& saved);
  void open_lesson_setup(const Setup& setup);  // not treated as a user kernel until it is edited
  void open_source(const std::filesystem::path& path);  // reloads the file whenever it is modified
  [[nodiscard]] SavedExperiment make_saved_state() const;
  [[nodiscard]] std::optional<std::string> get_gpu_block_reason() const;
  [[nodiscard]] bool can_allow_gpu() const;  // whether allow_gpu() would lift that reason
  void allow_gpu() { trust_.confirm_run(setup_); }
  void mark_trusted() { trust_.set_trusted(true); }

  // Runs the source if it is a whole program. `analysis` then shows its selected launch.
  [[nodiscard]] ProgramSession& get_program() { return *program_; }
  [[nodiscard]] const ProgramSession& get_program() const { return *program_; }
  void start_analysis();  // applies a change of the program's selection before the next frame

  [[nodiscard]] std::optional<SuggestedFix> get_suggested_fix() const;
  void apply_fix(const SuggestedFix& fix);
  [[nodiscard]] bool is_fix_applied() const { return baseline_.is_fixed_setup(setup_); }
  void pin_experiment();
  [[nodiscard]] const std::optional<PinnedExperiment>& get_pinned() const {
    return baseline_.get_experiment();
  }
  AnalysisSession& get_pinned_analysis() { return baseline_.get_analysis(gpu_view_->target); }

  void connect_device(GpuSelection selection) {
    gpu.connect_device(gpu_selection_ = std::move(selection));
  }
  [[nodiscard]] const GpuSelection& get_gpu_selection() const { return gpu_selection_; }
  [[nodiscard]] const GpuView& get_gpu_view() const { return *gpu_view_; }
  [[nodiscard]] bool is_gpu_view_current() const {
    return analysis.get_current_snapshot() != nullptr &&
           gpu_view_->prepared == analysis.get_current_snapshot()->prepared;
  }
  [[nodiscard]] std::optional<GpuTiming> get_timing() const;  // measured or recorded
  [[nodiscard]] PredictionSession& get_predictions() { return *predictions_; }

  Pipeline pipeline;
  std::function<void()> wake;
  AnalysisSession analysis;
  LiveGpu gpu;
  CacheMode cache = CacheMode::cold;
  bool paused = false;
  bool hidden = false;  // the window is minimised
  std::string notice;   // a one-line status message, cleared by the next change

 private:
  void restore_history_entry(std::optional<HistoryEntry> entry);
  void activate_setup(Setup setup);  // without recording it in the history
  void reload_if_modified();
  [[nodiscard]] bool is_opened_launch_shown() const;

  GpuSelection gpu_selection_;
  Setup setup_;
  Experiment experiment_;
  std::optional<Diagnostic> setup_error_;  // set if the catalogue rejects setup_
  SavedExperiment opened_file_;
  std::optional<Setup> lesson_setup_;
  std::shared_ptr<const GpuView> gpu_view_;
  SetupHistory history_;
  FileWatcher watcher_;
  GpuTrust trust_;
  PinnedBaseline baseline_{pipeline, wake};
  FixFinder fix_finder_{pipeline, wake};
  std::shared_ptr<PredictionSession> predictions_;
  std::shared_ptr<ProgramSession> program_;
};

Measurement to_measurement(const GpuTiming& time, CacheMode cache);

}  // namespace wg
