// The editor's commands, which its keys and its context menu share.
#pragma once

#include "ui/editor/editor_state.hpp"

namespace wg {

// Runs the commands whose keys were pressed in this frame. Without the focus, only those that
// search or go to a finding.
void run_editor_shortcuts(Ui& ui);

std::vector<MenuItem> make_editor_menu(Ui& ui);

}  // namespace wg
