// The state of a running lesson: its step, the learner's answers, and the results that its
// placeholders need.
#pragma once

#include "lesson/challenge.hpp"
#include "lesson/progress.hpp"
#include "lesson/text_template.hpp"
#include "session/experiment_session.hpp"
#include "ui/view_state.hpp"

namespace wg {

class LessonPlayer {
 public:
  LessonPlayer(ExperimentSession& experiment, ViewState& view)
      : experiment_(experiment),
        view_(view),
        check_job_(experiment.wake),
        baseline_job_(experiment.wake) {}

  // Unless the lesson is `trusted`, its kernels run on a GPU only after the user confirms.
  void start_lesson(Lesson lesson, int step_index, bool trusted);
  // Starts a built-in lesson from which leave_lesson() returns to the current experiment.
  void visit_lesson(const Lesson& lesson, int step_index);
  void leave_lesson();
  void close_lesson() { lesson_.reset(); }
  void go_to_step(int step_index);
  void advance_step(int delta);  // skips a pending question and steps through the diagram's lines
                                 // before changing step
  void update_state();
  [[nodiscard]] bool is_busy() const { return check_job_.is_busy() || baseline_job_.is_busy(); }

  [[nodiscard]] const Lesson* get_lesson() const { return lesson_ ? &*lesson_ : nullptr; }
  [[nodiscard]] const LessonStep* get_step() const {
    return lesson_ ? &lesson_->steps[step_index_] : nullptr;
  }
  [[nodiscard]] int get_step_index() const { return step_index_; }
  [[nodiscard]] bool is_question_pending() const {
    return get_step() != nullptr && get_step()->prediction && !answer;
  }
  [[nodiscard]] std::string expand_text(std::string_view text) const;
  void check_solution();

  CourseProgress progress;
  std::optional<int> answer;  // -1 if the question was skipped
  int host_line = 0;
  int hints_shown = 0;
  std::optional<ChallengeResult> challenge_result;

 private:
  ExperimentSession& experiment_;
  ViewState& view_;
  std::optional<Lesson> lesson_;
  std::optional<std::pair<HistoryEntry, Settings>> origin_;  // with its view; see visit_lesson
  int step_index_ = 0;
  bool trusted_ = true;
  std::shared_ptr<const PreparedLaunch> prepared_;
  std::shared_ptr<const Totals> totals_;
  std::optional<Measurement> time_;
  std::optional<Measurement> baseline_time_;
  std::shared_ptr<const PreparedLaunch> checked_launch_;
  Job check_job_;
  Job baseline_job_;
};

}  // namespace wg
