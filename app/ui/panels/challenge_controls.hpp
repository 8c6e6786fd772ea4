// The current challenge's buttons and feedback, for the lesson card and for presenter mode.
#pragma once

#include "ui/panels/panels.hpp"

namespace wg {

// Cuts the Check and Hint buttons from the left of `strip`.
void draw_challenge_buttons(Ui& ui, Rect& strip);

// The result of the last check, or else the last hint.
struct ChallengeFeedback {
  std::string text;
  Color color;
};
ChallengeFeedback get_challenge_feedback(const Ui& ui);

}  // namespace wg
