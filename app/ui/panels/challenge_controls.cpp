#include "ui/panels/challenge_controls.hpp"

namespace wg {

void draw_challenge_buttons(Ui& ui, Rect& strip) {
  LessonPlayer& player = ui.session.player;
  const Challenge& challenge = *player.get_step()->challenge;
  if (ui.draw_button("check", strip.cut_left(74, 6), "Check", ButtonStyle::primary))
    player.check_solution();
  const bool has_more_hints = player.hints_shown < std::ssize(challenge.hints);
  if (!has_more_hints && !challenge.has_solution) return;
  if (ui.draw_button("hint", strip.cut_left(74, 10), has_more_hints ? "Hint" : "Solution")) {
    player.challenge_result.reset();
    if (!has_more_hints) ui.experiment.set_setup(challenge.solution);
    player.hints_shown += has_more_hints ? 1 : 0;
  }
}

ChallengeFeedback get_challenge_feedback(const Ui& ui) {
  const LessonPlayer& player = ui.session.player;
  if (const auto& result = player.challenge_result)
    return {result->message, result->passed ? ui.theme.good : ui.theme.warn};
  if (player.hints_shown == 0) return {};
  return {player.expand_text(player.get_step()->challenge->hints[player.hints_shown - 1]),
          ui.theme.accent};
}

}  // namespace wg
