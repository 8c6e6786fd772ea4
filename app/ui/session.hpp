// The state of one window: its experiment, lesson, view and controls.
#pragma once

#include "draw/listing.hpp"
#include "profiling/sweep.hpp"
#include "session/autosaver.hpp"
#include "session/editing/source_editor.hpp"
#include "session/export_job.hpp"
#include "session/lesson_draft.hpp"
#include "ui/dialog_state.hpp"
#include "ui/lesson_player.hpp"
#include "ui/widgets/controls.hpp"

namespace wg {

class DesktopFileDialog;
struct EditorState;
class StepPreviews;

class Session {
 public:
  Session(GpuSelection gpu, const std::function<void()>& wake,
          PromptMode prompt_mode = PromptMode::in_view);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  void update_state();
  [[nodiscard]] bool is_idle() const;

  // Loads the persisted state and enables autosave. Returns false on the first run.
  bool restore_state();
  [[nodiscard]] const StateStore* get_state_store() const {
    return autosaver_ ? &autosaver_->get_store() : nullptr;
  }

  // The experiment together with its view.
  void open_saved(const SavedExperiment& saved);
  [[nodiscard]] SavedExperiment make_saved_state() const;

  // Returns nullopt during a question or a challenge.
  [[nodiscard]] std::optional<SuggestedFix> get_available_fix() const;

  void add_step_to_draft();
  void switch_draft(i64 index);  // to one that the state store lists

  // Shows an Error that `action` throws as the notice.
  void run_showing_errors(const std::function<void()>& action);

  ExperimentSession experiment;
  SourceEditor editor{experiment};
  ViewState view;
  LessonPlayer player{experiment, view};
  LessonDraft draft;
  ExportJob export_job;
  std::optional<Sweep> sweep;
  std::shared_ptr<StepPreviews> step_previews;        // created when the draft is first shown
  std::shared_ptr<DesktopFileDialog> desktop_dialog;  // null without a desktop

  // What the panels keep between frames.
  ControlState controls;
  HoverState hover;
  Dialog dialog;
  std::string prompt_reply;
  ExportSettings export_settings;
  std::string sweep_axis;
  std::shared_ptr<EditorState> editor_state;  // created when the editor is first shown
  LaneAnimator animator;
  double next_step_s = 0;  // time of the next playback step

  // The panels' caches.
  std::map<std::string, Listing> listings;  // keyed by pane
  std::shared_ptr<const PreparedLaunch> host_code_launch;
  CatalogueSelection conflicts_key;  // the selection for which entry_conflicts is cached
  std::map<const Entry*, std::optional<std::string>> entry_conflicts;

 private:
  void enqueue_state();

  std::optional<Autosaver> autosaver_;
};

}  // namespace wg
