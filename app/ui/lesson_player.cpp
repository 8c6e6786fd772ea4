#include "ui/lesson_player.hpp"
#include "analysis/performance/hierarchy.hpp"
#include "base/text.hpp"
#include "formats/recording.hpp"
#include "lesson/placeholder_check.hpp"
#include "session/authoring/challenge_runner.hpp"
#include "session/prediction_session.hpp"
#include "worker/predictor.hpp"

namespace wg {
namespace {

// What {time} says for a step with no time from a GPU; empty while the prediction is pending.
std::string format_predicted_sentence(ExperimentSession& experiment, const LessonStep& step) {
  const AnalysisSnapshot* snapshot = experiment.analysis.get_current_snapshot();
  if (snapshot == nullptr || !snapshot->prediction || experiment.get_setup() != step.setup ||
      !step.fault.empty() || experiment.get_gpu_view().state != GpuView::State::absent)
    return "";
  const GpuTiming time = to_timing(*snapshot->prediction, experiment.cache);
  std::string sentence = std::format("On the {} it is predicted to take {}", time.gpu,
                                     format_predicted_duration(time.median_us));
  if (const auto prediction = step.baseline
                                  ? experiment.get_predictions().request_prediction(*step.baseline)
                                  : nullptr) {
    const GpuTiming baseline = to_timing(*prediction, experiment.cache);
    sentence += std::format(", {} {} ({})",
                            !has_significant_difference(time, baseline) ? "about the same as"
                            : time.median_us < baseline.median_us       ? "less than"
                                                                        : "more than",
                            step.baseline_name.empty() ? "before" : step.baseline_name,
                            format_predicted_duration(baseline.median_us));
  }
  return sentence + ".";
}

}  // namespace

void LessonPlayer::start_lesson(Lesson lesson, int step_index, bool trusted) {
  if (lesson.steps.empty()) throw_invalid_input("the lesson '{}' has no steps", lesson.title);
  lesson_ = std::move(lesson);
  trusted_ = trusted;
  origin_.reset();
  go_to_step(step_index);
}

void LessonPlayer::visit_lesson(const Lesson& lesson, int step_index) {
  std::pair origin{experiment_.make_history_entry(),
                   serialize_view(view_, std::nullopt, experiment_.cache)};
  start_lesson(lesson, step_index, true);
  origin_ = std::move(origin);
}

void LessonPlayer::leave_lesson() {
  close_lesson();
  if (const auto origin = std::exchange(origin_, std::nullopt)) {
    experiment_.return_to_entry(origin->first);
    apply_view(origin->second, view_, experiment_.analysis, experiment_.cache);
  }
}

void LessonPlayer::go_to_step(int step_index) {
  step_index_ = std::clamp(step_index, 0, static_cast<int>(lesson_->steps.size()) - 1);
  const LessonStep& current = lesson_->steps[step_index_];
  progress[lesson_->id].step = step_index_;
  answer.reset();
  challenge_result.reset();
  host_line = hints_shown = 0;
  prepared_ = nullptr;
  totals_ = nullptr;
  time_.reset();
  baseline_time_.reset();
  check_job_.cancel_work();
  baseline_job_.cancel_work();

  experiment_.open_lesson_setup(current.setup);
  if (trusted_) experiment_.mark_trusted();
  apply_view(current.view, view_, experiment_.analysis, experiment_.cache);
  view_.page = "explore";
  view_.playing = false;
  if (current.highlight == "traffic" || current.highlight == "threads")
    view_.lower_view = current.highlight;
  if (current.highlight == "host" && current.host.empty()) view_.side_view = "host";
  if (!current.baseline || (current.baseline->custom && !trusted_)) return;
  baseline_job_.start_work([this, baseline = *current.baseline, cache = experiment_.cache](
                               const Deadline& deadline, const Job::Deliver& deliver) {
    const auto time = try_invoke([&] {
      const auto prepared = experiment_.pipeline.prepare_launch(
          baseline.make_experiment(), experiment_.gpu.wait_for_target(deadline.stop));
      return experiment_.gpu.measure_time(get_catalogue_selection(baseline), prepared, cache,
                                          deadline.stop);
    });
    if (time && *time)
      deliver([this, measured = to_measurement(**time, cache)] { baseline_time_ = measured; });
  });
}

void LessonPlayer::advance_step(int delta) {
  if (delta > 0 && is_question_pending()) {
    answer = -1;
  } else if (host_line + delta >= 0 && host_line + delta < std::ssize(get_step()->host)) {
    host_line += delta;
  } else if (step_index_ + delta >= std::ssize(lesson_->steps)) {
    if (!origin_) view_.page = "lessons";
    leave_lesson();
  } else if (step_index_ + delta >= 0) {
    go_to_step(step_index_ + delta);
  }
}

void LessonPlayer::update_state() {
  check_job_.collect_results();
  baseline_job_.collect_results();
  const AnalysisSnapshot* snapshot = experiment_.analysis.get_current_snapshot();
  if (snapshot == nullptr || snapshot->prepared != checked_launch_) {
    challenge_result.reset();
    check_job_.cancel_work();
  }
  if (get_step() == nullptr || snapshot == nullptr || experiment_.get_setup() != get_step()->setup)
    return;
  if (std::exchange(prepared_, snapshot->prepared) == nullptr) {
    for (const UnknownName& unknown : find_unknown_placeholders(*get_step(), *prepared_))
      experiment_.notice += (experiment_.notice.empty() ? "" : " ") + unknown.format_message();
  }
  totals_ = snapshot->totals;
  if (const auto time = experiment_.get_timing(); time && !view_.frozen_gpu_view)
    time_ = to_measurement(*time, experiment_.cache);
}

std::string LessonPlayer::expand_text(std::string_view text) const {
  const std::string predicted_sentence =
      time_ || view_.times_hidden ? "" : format_predicted_sentence(experiment_, *get_step());
  return expand_placeholders(
      predicted_sentence.empty() ? std::string(text)
                                 : replace_all(std::string(text), "{time}", predicted_sentence),
      *get_step(),
      {prepared_.get(), totals_.get(), view_.times_hidden ? std::nullopt : time_, baseline_time_});
}

void LessonPlayer::check_solution() {
  const AnalysisSnapshot* snapshot = experiment_.analysis.get_current_snapshot();
  if (snapshot == nullptr) {
    experiment_.notice = "The kernel must compile before it can be checked.";
    return;
  }
  checked_launch_ = snapshot->prepared;
  check_job_.start_work([this, answer_launch = checked_launch_, step = *get_step(),
                         id = lesson_->id](const Deadline& cancellation,
                                           const Job::Deliver& deliver) {
    const auto result = try_invoke([&] {
      const Deadline deadline = cancellation.limit_duration(std::chrono::seconds(60));
      return make_challenge_checker(experiment_.pipeline, step, deadline)
          ->check_answer(*answer_launch,
                         {.deadline = deadline, .predict_time_us = make_time_predictor(deadline)});
    });
    deliver([this, result, id] {
      challenge_result = result ? *result : ChallengeResult{false, result.error().message};
      progress[id].passed = progress[id].passed || challenge_result->passed;
    });
  });
}

}  // namespace wg
