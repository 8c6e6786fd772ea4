#include "session/experiment_session.hpp"

#include "base/text.hpp"
#include "compiler/header_files.hpp"
#include "compiler/source/input/notebook.hpp"
#include "diagnostics/gpu_block_reason.hpp"
#include "formats/recording.hpp"
#include "session/editing/launch_tracker.hpp"
#include "session/prediction_session.hpp"
#include "session/program/program_session.hpp"

namespace wg {

Measurement to_measurement(const GpuTiming& time, CacheMode cache) {
  return {time.gpu,
          time.source == TimeSource::recorded ? time.recorded_on : format_current_date(),
          cache,
          time.median_us,
          time.spread_us,
          time.has_dirty_flush};
}

ExperimentSession::ExperimentSession(GpuSelection selection, std::function<void()> on_change,
                                     PromptMode prompt_mode)
    : wake(std::move(on_change)),
      analysis(pipeline, wake),
      gpu(pipeline, selection, wake, prompt_mode),
      gpu_selection_(std::move(selection)),
      experiment_(setup_.make_experiment()),
      gpu_view_(gpu.get_view()),
      predictions_(std::make_shared<PredictionSession>(pipeline, wake)),
      program_(std::make_shared<ProgramSession>(pipeline, wake)) {}

void ExperimentSession::update_state() {
  reload_if_modified();
  gpu_view_ = gpu.get_view();
  program_->collect_results();
  start_analysis();
  analysis.collect_results();
  baseline_.collect_results();
  predictions_->match_gpu(gpu_view_->name);
  predictions_->update_state(analysis, gpu_view_->target, cache);
  fix_finder_.update_search(setup_, analysis.get_current_snapshot(), gpu_view_->target);
  ProfileRequest request{.paused = paused || hidden, .cache = cache};
  if (const AnalysisSnapshot* snapshot = setup_error_ ? nullptr : analysis.get_current_snapshot()) {
    request.prepared = snapshot->prepared;
    request.selection = get_catalogue_selection(setup_);
    request.totals = snapshot->totals;
    request.is_allowed = snapshot->totals && !get_gpu_block_reason();
    request.block = snapshot->request_id.block;
  }
  gpu.set_request(request);
  if (is_gpu_view_current()) analysis.apply_gpu_results(gpu_view_->placement, gpu_view_->trace);
}

void ExperimentSession::start_analysis() {
  // With no GPU, a program is built for its default architecture, as `exec` builds it.
  const bool has_gpu = gpu_view_->state == GpuView::State::ready;
  program_->set_experiment(setup_.custom && !setup_error_ ? &experiment_ : nullptr,
                           watcher_.get_path(),
                           has_gpu ? gpu_view_->target : CompileTarget{.arch = ""});
  if (setup_error_ || (!program_->uses_kernel_alone() && !program_->get_launch_source())) {
    analysis.invalidate_snapshot();
  } else {
    analysis.set_experiment(experiment_, gpu_view_->target, program_->get_launch_source());
  }
}

bool ExperimentSession::is_idle() const {
  return !analysis.is_busy() && !program_->is_busy() && !fix_finder_.is_busy() &&
         !predictions_->is_busy() && !baseline_.is_busy() && gpu.is_idle() &&
         gpu.get_view() == gpu_view_;
}

std::string ExperimentSession::get_title() const {
  if (!setup_.custom) return format_selection_title(setup_.selection);
  return analysis.get_snapshot() != nullptr ? analysis.get_snapshot()->prepared->get_kernel().name
                                            : "Your kernel";
}

std::vector<Diagnostic> ExperimentSession::get_diagnostics() const {
  if (setup_error_) return {*setup_error_};
  // NVRTC rejects some text that nvcc accepts, so an edited program's errors await its build.
  const bool is_decided = program_->uses_kernel_alone() ||
                          (program_->get_launch_source() && !program_->is_launch_provisional());
  return is_decided ? analysis.get_diagnostics() : std::vector<Diagnostic>();
}

void ExperimentSession::set_setup(Setup setup, const std::string& gesture) {
  if (setup == setup_) return;
  history_.record_change(make_history_entry(), gesture);
  notice = has_user_kernel() && !setup.custom ? "Your kernel is kept: Ctrl+Z brings it back." : "";
  activate_setup(std::move(setup));
}

void ExperimentSession::activate_setup(Setup setup) {
  if (!setup.custom) {
    watcher_.stop_watching();
    trust_.set_trusted(true);
  }
  setup_ = std::move(setup);
  const auto experiment = try_invoke([&] { return setup_.make_experiment(); });
  setup_error_ = experiment ? std::nullopt : std::optional(experiment.error());
  if (experiment) experiment_ = *experiment;
  start_analysis();
}

void ExperimentSession::apply_settings(const Settings& changes, const std::string& gesture) {
  const auto selection =
      try_invoke([&] { return apply_selection_changes(setup_.selection, changes); });
  if (selection) {
    set_catalogue_selection(*selection, gesture);
  } else {
    notice = selection.error().message;
  }
}

void ExperimentSession::edit_experiment(const std::function<void(Experiment&)>& mutate,
                                        const std::string& gesture) {
  Setup edited = setup_;
  if (!edited.custom) edited.custom = experiment_;
  mutate(*edited.custom);
  set_setup(std::move(edited), gesture);
}

void ExperimentSession::edit_source(const std::string& text) {
  edit_experiment(
      [&](Experiment& user_experiment) {
        user_experiment =
            LaunchTracker(user_experiment).apply_source(text, LaunchPolicy::same_kernel);
      },
      "typing");
}

void ExperimentSession::restore_history_entry(std::optional<HistoryEntry> entry) {
  if (!entry) return;
  const std::vector<std::string> include_directories = experiment_.headers.include_directories;
  notice.clear();
  activate_setup(std::move(entry->setup));
  // Those of an earlier, saved experiment must not be searched for the watched file's headers.
  if (experiment_.headers.include_directories != include_directories) watcher_.stop_watching();
  trust_.set_trusted(entry->is_trusted);
}

void ExperimentSession::restore_user_kernel() {
  const HistoryEntry* entry = history_.find_latest_user_kernel();
  if (entry != nullptr) return_to_entry(*entry);
}

void ExperimentSession::return_to_entry(HistoryEntry entry) {
  if (entry.setup != setup_) program_->forget_run();
  set_setup(std::move(entry.setup));
  trust_.set_trusted(entry.is_trusted);
}

void ExperimentSession::open_saved(const SavedExperiment& saved) {
  if (saved.setup != setup_) program_->forget_run();
  watcher_.stop_watching();
  set_setup(saved.setup);
  opened_file_ = saved;
  trust_.set_trusted(!saved.setup.custom);
}

void ExperimentSession::open_lesson_setup(const Setup& setup) {
  open_saved({.setup = setup});
  lesson_setup_ = setup;
  notice.clear();
}

void ExperimentSession::open_source(const std::filesystem::path& path) {
  const std::string text = read_source_file(path);
  const LocalHeaders headers = read_local_headers(path, text, {});
  if (!setup_.custom || setup_.custom->source != text || setup_.custom->headers != headers)
    open_saved(
        {.setup = {setup_.selection, Experiment{.source = text, .headers = headers}, setup_.arch}});
  trust_.set_trusted(false);
  watcher_.start_watching(path, headers);
}

void ExperimentSession::reload_if_modified() {
  const auto polled = try_invoke([&] { return watcher_.poll_change(experiment_.headers); });
  if (!polled) notice = polled.error().message;
  const std::optional<FileChange> change = polled.value_or(std::nullopt);
  if (!change) return;
  history_.end_gesture();
  if (change->source) edit_source(*change->source);
  edit_experiment([&](Experiment& user_experiment) { user_experiment.headers = change->headers; },
                  "typing");
  notice = std::format("Reloaded {}{}.", change->source ? "" : "the headers of ",
                       watcher_.get_path().filename().string());
}

// A saved time is that of the launch that was selected in its program.
bool ExperimentSession::is_opened_launch_shown() const {
  const auto call = opened_file_.view.find("call");
  const i64 saved_call =
      call != opened_file_.view.end() ? parse_integer(call->second).value_or(0) : 0;
  return opened_file_.setup == setup_ &&
         (program_->uses_kernel_alone() || program_->get_chosen_call() + 1 == saved_call);
}

SavedExperiment ExperimentSession::make_saved_state() const {
  SavedExperiment result{.setup = setup_};
  if (is_opened_launch_shown()) result.measurements = opened_file_.measurements;
  if (const auto timing = get_timing()) {
    const Measurement latest = to_measurement(*timing, cache);
    std::erase_if(result.measurements, [&](const Measurement& saved) {
      return saved.gpu == latest.gpu && saved.cache == latest.cache &&
             saved.has_dirty_flush == latest.has_dirty_flush;
    });
    result.measurements.push_back(latest);
  }
  return result;
}

std::optional<std::string> ExperimentSession::get_gpu_block_reason() const {
  const AnalysisSnapshot* snapshot = analysis.get_current_snapshot();
  const Totals* totals = snapshot != nullptr ? snapshot->totals.get() : nullptr;
  if (!can_allow_gpu())
    return totals->faults.empty() ? "The emulator has not yet checked the whole launch for faults."
                                  : std::format("This launch is not run on the GPU, since {}.",
                                                describe_gpu_block_reason(totals->faults[0]));
  return trust_.get_block_reason(setup_, totals);
}

// A confirmation holds for a setup, and so would for all launches of a program. None of those is
// run unless the emulator has found it free of faults.
bool ExperimentSession::can_allow_gpu() const {
  const AnalysisSnapshot* snapshot = analysis.get_current_snapshot();
  return snapshot == nullptr || !snapshot->get_launch().captured || !snapshot->totals ||
         (snapshot->totals->exact && snapshot->totals->faults.empty());
}

std::optional<GpuTiming> ExperimentSession::get_timing() const {
  if (analysis.get_current_snapshot() == nullptr) return std::nullopt;
  if (is_gpu_view_current() && gpu_view_->time) return gpu_view_->time;
  for (const Measurement& saved : opened_file_.measurements) {
    if (saved.cache == cache && is_opened_launch_shown()) {
      return GpuTiming{.median_us = saved.median_us,
                       .spread_us = saved.spread_us,
                       .gpu = saved.gpu,
                       .source = TimeSource::recorded,
                       .recorded_on = saved.date,
                       .has_dirty_flush = saved.has_dirty_flush};
    }
  }
  return std::nullopt;
}

std::optional<SuggestedFix> ExperimentSession::get_suggested_fix() const {
  const AnalysisSnapshot* snapshot = analysis.get_current_snapshot();
  return snapshot != nullptr ? fix_finder_.get_fix(setup_, snapshot->headline) : std::nullopt;
}

void ExperimentSession::apply_fix(const SuggestedFix& fix) {
  pin_experiment();
  set_setup(fix.setup);
  baseline_.set_fixed_setup(setup_);
}

void ExperimentSession::pin_experiment() {
  if (const AnalysisSnapshot* snapshot = analysis.get_current_snapshot())
    baseline_.set_experiment(
        {setup_, get_timing(), snapshot->totals, cache, program_->get_launch_source()});
}

}  // namespace wg
