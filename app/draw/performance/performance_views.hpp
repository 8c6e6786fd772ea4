// The views of a prediction. Each says that it is predicted, and for which GPU.
#pragma once

#include "analysis/performance/sector_sources.hpp"
#include "draw/scene.hpp"

namespace wg {

// The bytes between the warps, L1, L2 and DRAM, used against wasted.
void draw_hierarchy(const Scene& scene, Rect area, const Prediction& prediction,
                    const PredictedTime& time);

// The selected request's sectors, by where they are served from.
void draw_sector_sources(const Scene& scene, Rect area, std::span<const SectorSource> sources);

// The time that each part would take alone, as many as fit.
void draw_limits(const Scene& scene, Rect area, const PredictedTime& time);

// One SM's resources, filled with blocks.
void draw_occupancy(const Scene& scene, Rect area, const Prediction& prediction);

// One scheduler's warps as they issue and wait.
void draw_warp_timeline(const Scene& scene, Rect area, const Prediction& prediction);

// Draws a swatch and `label` at the left of `strip`, and removes them from it.
void draw_swatch(const Scene& scene, Rect& strip, Color color, std::string_view label);

Color get_level_color(const Theme& theme, MemoryLevel level);

}  // namespace wg
