// A read-only, scrollable source listing.
#pragma once

#include "ui/panels/panels.hpp"

namespace wg {

// Returns the largest line height that fits `area`, rounded down to an integer as ImGui requires.
float fit_line_height(Rect area, float columns, int lines);

// Highlights the `marked` lines with the colour `mark`, and first scrolls to the first of them.
void draw_listing(Ui& ui, const std::string& id, Rect area, const Listing& listing,
                  const std::vector<bool>& marked, Color mark);

}  // namespace wg
