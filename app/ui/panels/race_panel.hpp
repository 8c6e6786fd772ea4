// The race panel: it replaces the array and the warp while a race is the headline.
#pragma once

#include "ui/panels/panels.hpp"

namespace wg {

struct Race;

// The race that the headline reports; null if it reports none.
const Race* find_headline_race(const Ui& ui);

// Whether there is one, and the user has not selected a warp to look at instead.
bool should_show_race(const Ui& ui);

void draw_race_panel(Ui& ui, Rect area);

// If the launch has a race, removes from the right of `area` a button that switches between the
// race and its warp.
void draw_race_switch(Ui& ui, Rect& area);

}  // namespace wg
