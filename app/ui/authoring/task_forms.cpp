// The forms for a step's prediction and challenge.
#include "session/authoring/step_previews.hpp"
#include "ui/authoring/draft_editor.hpp"

namespace wg {
namespace {

constexpr float kRowHeight = 25;
constexpr float kLabelWidth = 78;
constexpr std::size_t kMaxChoiceCount = 6;

struct StepForm {
  Ui& ui;
  Rect& list;
  std::size_t index;

  [[nodiscard]] Rect cut_row(std::string_view label) const {
    Rect row = list.cut_top(kRowHeight, 3);
    ui.canvas.draw_label(row.cut_left(kLabelWidth), label, {ui.theme.dim, 13});
    return row;
  }

  void draw_field(std::string_view id, Rect area, std::string& text, const char* hint) const {
    if (const auto input = ui.draw_text_field(make_step_control_id(index, id), area, text,
                                              {.hint = hint, .is_live = true}))
      text = *input;
  }

  [[nodiscard]] bool draw_remove_button(std::string_view id, Rect& row) const {
    return ui.draw_button(make_step_control_id(index, id), row.cut_right(kRowHeight, 3), "×");
  }

  [[nodiscard]] bool draw_action(std::string_view id, Rect& row, std::string_view label) const {
    return ui.draw_button(make_step_control_id(index, id),
                          ui.cut_button_rect(row, label, false, 12), label, ButtonStyle::plain, 12);
  }
};

void draw_choice_rows(const StepForm& form, Question& question) {
  for (int choice = 0; choice < std::ssize(question.choices); ++choice) {
    Rect row = form.cut_row("");
    const bool is_answer = choice == question.answer;
    if (form.ui.draw_button(make_step_control_id(form.index, std::format("answer {}", choice)),
                            row.cut_left(58, 3), is_answer ? "right" : "wrong",
                            is_answer ? ButtonStyle::selected : ButtonStyle::flat, 13))
      question.answer = choice;
    const bool should_remove =
        question.choices.size() > 2 && !is_answer &&
        form.draw_remove_button(std::format("remove choice {}", choice), row);
    form.draw_field(std::format("choice {}", choice), row, question.choices[choice], "A choice");
    if (!should_remove) continue;
    question.choices.erase(question.choices.begin() + choice);
    if (choice < question.answer) --question.answer;
  }
  if (question.choices.size() >= kMaxChoiceCount) return;
  if (Rect row = form.cut_row(""); form.draw_action("add choice", row, "+ Choice"))
    question.choices.emplace_back();
}

}  // namespace

void draw_question_form(Ui& ui, Rect& list, std::size_t index) {
  const StepForm form{ui, list, index};
  LessonStep& step = ui.session.draft.lesson.steps[index];
  Rect row = form.cut_row("Prediction");
  const bool should_remove = form.draw_remove_button("remove question", row);
  form.draw_field("question", row, step.prediction->question, "The question");
  draw_choice_rows(form, *step.prediction);
  if (!should_remove) return;
  ui.session.draft.back_up_step(index);
  step.prediction.reset();
}

void draw_challenge_form(Ui& ui, Rect& list, std::size_t index) {
  const StepForm form{ui, list, index};
  Session& session = ui.session;
  LessonStep& step = session.draft.lesson.steps[index];
  Challenge& challenge = *step.challenge;
  Rect row = form.cut_row("Challenge");
  const bool should_remove = form.draw_remove_button("remove challenge", row);
  form.draw_field("goal", row, challenge.goal, "The goal, in words");
  form.draw_field("condition", form.cut_row("Condition"), challenge.condition,
                  "Such as predicted.time_us < 20");
  for (i64 hint = 0; hint < std::ssize(challenge.hints); ++hint) {
    row = form.cut_row("Hint");
    const bool should_remove_hint =
        form.draw_remove_button(std::format("remove hint {}", hint), row);
    form.draw_field(std::format("hint {}", hint), row, challenge.hints[hint], "A hint");
    if (should_remove_hint) challenge.hints.erase(challenge.hints.begin() + hint);
  }
  row = form.cut_row("");
  if (form.draw_action("add hint", row, "+ Hint")) challenge.hints.emplace_back();
  if (challenge.has_solution && form.draw_action("open solution", row, "Reopen the solution")) {
    session.player.close_lesson();
    session.open_saved({.setup = challenge.solution});
  }
  if (form.draw_action("set solution", row, "Take the solution from Explore")) {
    session.draft.back_up_step(index);
    challenge.solution = session.experiment.get_setup();
    if (!std::exchange(challenge.has_solution, true)) challenge.cases.clear();
  }
  const ChallengeResult* status = session.step_previews->find_challenge_status(step);
  draw_form_message(ui, list,
                    !challenge.has_solution ? "This is a student's copy, with no solution."
                    : status == nullptr     ? "Checking the solution…"
                                            : status->message,
                    status == nullptr ? ui.theme.dim
                    : status->passed  ? ui.theme.good
                                      : ui.theme.warn);
  if (!should_remove) return;
  session.draft.back_up_step(index);
  step.challenge.reset();
}

}  // namespace wg
