// The kernel editor, with a badge on each line that accesses memory.
#pragma once

#include "ui/panels/panels.hpp"

namespace wg {

void draw_editor(Ui& ui, Rect area);

// Shows the editor, and puts the focus and the cursor on `line`, counted from 1.
void go_to_editor_line(Session& session, int line);

// Widens the editor when the user's own code has been opened, and narrows it when that is gone.
// Typing in a generated kernel changes nothing. Call once in each frame.
void update_editor_width(Session& session);

// The source line of the selected request; 0 if there is none.
int find_request_line(const AnalysisSnapshot* snapshot);

}  // namespace wg
