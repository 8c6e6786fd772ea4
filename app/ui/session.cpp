#include "ui/session.hpp"

#include "diagnostics/hazard_findings.hpp"
#include "platform/files.hpp"
#include "session/authoring/step_previews.hpp"
#include "ui/program/program_screen.hpp"

namespace wg {

Session::Session(GpuSelection gpu, const std::function<void()>& wake, PromptMode prompt_mode)
    : experiment(std::move(gpu), wake, prompt_mode),
      export_job(wake, [this](const std::string& status) { experiment.notice = status; }) {}

Session::~Session() {
  experiment.pipeline.shut_down();
  run_showing_errors([&] {
    enqueue_state();
    if (autosaver_) autosaver_->flush_and_wait();
  });
}

void Session::run_showing_errors(const std::function<void()>& action) {
  if (const auto result = try_invoke(action); !result) experiment.notice = result.error().message;
}

void Session::update_state() {
  experiment.update_state();
  synchronize_program_view(*this);
  player.update_state();
  export_job.collect_results();
  if (step_previews) step_previews->collect_results();
  enqueue_state();
  if (autosaver_) autosaver_->update_state();
}

bool Session::is_idle() const {
  return experiment.is_idle() && !player.is_busy() && !export_job.is_busy() &&
         !(step_previews && step_previews->is_busy()) && !(sweep && sweep->get_view()->is_running);
}

void Session::enqueue_state() {
  if (!autosaver_) return;
  WindowState state{{experiment.get_setup(), serialize_view(view, std::nullopt, experiment.cache)},
                    draft.lesson,
                    player.progress};
  state.screen.view.merge(serialize_preferences(view));
  autosaver_->enqueue_state(std::move(state), editor.take_updates());
}

bool Session::restore_state() {
  autosaver_.emplace(get_state_directory(), experiment.wake, [this](const std::string& message) {
    experiment.notice = message + ". Your work will not come back by itself: save it with Ctrl+S.";
  });
  const RestoredState state = autosaver_->get_store().restore();
  if (state.text) experiment.open_saved(*state.text);
  if (state.draft) draft.replace_lesson(*state.draft);
  player.progress = state.progress;
  if (state.screen) {
    open_saved(*state.screen);
    apply_preferences(state.screen->view, view);
  }
  experiment.notice = state.warning;
  return !state.is_first_start;
}

void Session::open_saved(const SavedExperiment& saved) {
  experiment.open_saved(saved);
  apply_view(saved.view, view, experiment.analysis, experiment.cache);
  view.page = "explore";
}

SavedExperiment Session::make_saved_state() const {
  SavedExperiment saved = experiment.make_saved_state();
  const AnalysisSnapshot* snapshot = experiment.analysis.get_current_snapshot();
  // A saved request would replace the hazard's view when the file is opened.
  const bool shows_request = snapshot != nullptr && (experiment.analysis.has_selection() ||
                                                     !is_hazard(snapshot->headline));
  saved.view = serialize_view(
      view, shows_request ? std::optional(snapshot->request_id) : std::nullopt, experiment.cache);
  return saved;
}

std::optional<SuggestedFix> Session::get_available_fix() const {
  return player.is_question_pending() ||
                 (player.get_step() != nullptr && player.get_step()->challenge)
             ? std::nullopt
             : experiment.get_suggested_fix();
}

void Session::add_step_to_draft() {
  draft.lesson.steps.push_back({.title = experiment.get_title(),
                                .setup = experiment.get_setup(),
                                .view = make_saved_state().view});
  experiment.notice = std::format("Added as step {} of '{}'. Write its words under Lessons.",
                                  draft.lesson.steps.size(), draft.lesson.title);
}

void Session::switch_draft(i64 index) {
  if (!autosaver_) return;
  enqueue_state();
  draft.replace_lesson(autosaver_->get_store().switch_draft(index));
  view.page = "lessons";
}

}  // namespace wg
