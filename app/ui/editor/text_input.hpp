// The editor's keyboard and mouse input.
#pragma once

#include "ui/editor/editor_state.hpp"

namespace wg {

// `area` is where the text is visible.
void handle_text_input(Ui& ui, Rect area, const TextGeometry& geometry);

}  // namespace wg
