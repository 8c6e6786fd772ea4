// The File menu's entries for unsaved kernel texts and lesson drafts, from any window or run.
#pragma once

#include "ui/session.hpp"

namespace wg {

std::vector<MenuItem> make_recent_menu(Session& session);

}  // namespace wg
