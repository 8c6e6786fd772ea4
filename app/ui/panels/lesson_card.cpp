// Draws the current step's text, its revealed answer or its challenge.
#include "ui/panels/challenge_controls.hpp"
#include "ui/presenter/presenter.hpp"

namespace wg {
namespace {

void draw_challenge(Ui& ui, Rect area, const Challenge& challenge_spec) {
  LessonPlayer& player = ui.session.player;
  Rect strip = area.cut_bottom(28, 3);
  ui.draw_prose(area, player.expand_text(player.get_step()->text + " " + challenge_spec.goal),
                {ui.theme.text, 17});
  draw_challenge_buttons(ui, strip);
  const auto [feedback, color] = get_challenge_feedback(ui);
  const TextStyle style{color, 14};
  ui.draw_prose(
      strip.shrink_by(0, ui.canvas.measure_wrapped_height(strip.w, feedback, style) < 20 ? 5 : -3),
      feedback, style);
}

}  // namespace

void draw_lesson_card(Ui& ui, Rect area) {
  LessonPlayer& player = ui.session.player;
  const LessonStep& step = *player.get_step();
  ui.canvas.fill_rect(area, ui.theme.selected, 7);
  area = area.shrink_by(14, 8);
  Rect left = area.cut_left(std::min(ui.view.pickers_width - 10, area.w * 0.2F), 22);
  Rect buttons = left.cut_bottom(27, 3);
  ui.canvas.draw_label(left.cut_top(17),
                       std::format("{} of {}: {}", player.get_step_index() + 1,
                                   player.get_lesson()->steps.size(), player.get_lesson()->title),
                       {ui.theme.dim, 12});
  ui.canvas.draw_paragraph(left, step.title, {ui.theme.text, 16, Font::bold});

  if (step.prediction) draw_choices(ui, area.cut_top(25, 4), 14);
  if (step.challenge) {
    draw_challenge(ui, area, *step.challenge);
  } else {
    if (ui.experiment.get_setup() != step.setup) {
      Rect strip = area.cut_bottom(22);
      if (ui.draw_button("back to step",
                         ui.cut_button_rect(strip, "Back to this step's experiment", false, 13),
                         "Back to this step's experiment", ButtonStyle::plain, 13))
        player.go_to_step(player.get_step_index());
    }
    ui.draw_prose(area, player.expand_text(step.text), {ui.theme.text, 18});
  }

  const bool is_back_pressed = ui.draw_step_button("previous step", buttons.cut_left(28, 4), false);
  const bool is_leave_pressed =
      ui.draw_button("leave lesson", buttons.cut_right(50, 4), "Leave", ButtonStyle::flat, 13);
  const bool is_last = player.get_step_index() + 1 == std::ssize(player.get_lesson()->steps);
  const bool is_next_pressed =
      ui.draw_button("next step", buttons, is_last ? "Finish" : "Next",
                     step.challenge ? ButtonStyle::plain : ButtonStyle::primary);
  if (is_back_pressed || is_next_pressed) player.advance_step(is_next_pressed ? 1 : -1);
  if (is_leave_pressed) player.leave_lesson();
}

}  // namespace wg
