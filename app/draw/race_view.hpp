// Draws a race: its two lines of source, and what happens in each order of its two accesses.
#pragma once

#include "analysis/hazards/hazard_report.hpp"
#include "draw/scene.hpp"

namespace wg {

void draw_race_source(const Scene& scene, Rect area, const Race& race);

// With `earlier` 0, Race::first executes first; with 1, Race::second does.
void draw_race_order(const Scene& scene, Rect area, const Race& race, int earlier);

}  // namespace wg
