// The status message. It floats above the screen, so that it never moves the layout.
#pragma once

#include "ui/panels/panels.hpp"

namespace wg {

// Call before the page is drawn, so that a click on the notice does not reach a control under it.
void handle_notice_input(Ui& ui, Rect screen);
void draw_notice(Ui& ui, Rect screen);

}  // namespace wg
