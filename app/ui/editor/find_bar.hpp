// The editor's find and replace bar.
#pragma once

#include "ui/editor/editor_state.hpp"

namespace wg {

// Cuts the bar from the top of `area` if it is open.
void draw_find_bar(Ui& ui, Rect& area);

}  // namespace wg
