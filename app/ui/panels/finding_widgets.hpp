// Draws findings: as a headline, as a card in a list, and the button that opens their lesson.
#pragma once

#include "diagnostics/lesson_links.hpp"
#include "ui/panels/panels.hpp"

namespace wg {

Finding to_finding(const Diagnostic& diagnostic);

// Draws the panel and its coloured edge. Returns the area for the text and the buttons.
Rect draw_headline_frame(Ui& ui, Rect area, const Finding& finding);
void draw_headline_text(Ui& ui, Rect area, const Finding& finding);

// Empty if `finding` has no lesson, or a lesson is already open.
std::string get_lesson_button_label(const Ui& ui, const Finding& finding);
void draw_lesson_button(Ui& ui, const std::string& id, Rect area, const Finding& finding,
                        ButtonStyle style, float size = 14);

// Removes the card's height from the top of `list`. Returns whether it was pressed.
bool draw_finding_card(Ui& ui, Rect& list, const Finding& finding, i64 index, bool is_pressable);

}  // namespace wg
