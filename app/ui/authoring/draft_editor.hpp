// The editor for the lesson that the user is writing.
#pragma once

#include "ui/panels/panels.hpp"

namespace wg {

void draw_draft_editor(Ui& ui, Rect area);

// Cuts the editor of the draft's step `index` from the top of `list`, of which `viewport` is
// visible. Returns false if it moved or removed a step.
bool draw_step_editor(Ui& ui, Rect& list, Rect viewport, std::size_t index);

// Cut the forms of that step's question and challenge, which it must have, from the top of `list`.
void draw_question_form(Ui& ui, Rect& list, std::size_t index);
void draw_challenge_form(Ui& ui, Rect& list, std::size_t index);

inline std::string make_step_control_id(std::size_t index, std::string_view control) {
  return std::format("draft {} {}", index, control);
}

// Cuts a paragraph of the height that `text` needs from the top of `list`.
void draw_form_message(Ui& ui, Rect& list, std::string_view text, Color color);

}  // namespace wg
