// The views of a whole program's run. Each draws results into a rectangle, and computes none.
#pragma once

#include "draw/scene.hpp"
#include "runtime/view/call_timeline.hpp"
#include "runtime/view/memory_map.hpp"

namespace wg {

// Draws host and device memory side by side. A hovered cell shows its address in `hover`.
void draw_memory_map(Canvas& canvas, const Theme& theme, Rect area, const MemoryMap& map,
                     HoverState& hover);

struct DrawnTimeline {
  struct Box {
    i64 entry = 0;
    Rect area;
  };
  std::vector<Box> boxes;
  Rect overview;  // the bar that stands for all entries; empty if they all fit
};

// Draws the entries from `first_entry` on, as far as they fit.
DrawnTimeline draw_call_timeline(Canvas& canvas, const Theme& theme, Rect area,
                                 const CallTimeline& timeline, i64 first_entry, i64 selected_entry);

float get_timeline_height(const CallTimeline& timeline);

// The lowest `first_entry` with which `entry` is still drawn whole in a timeline of this width.
i64 find_first_timeline_entry(const Canvas& canvas, float width, const CallTimeline& timeline,
                              i64 entry);

Color get_severity_color(const Theme& theme, Severity severity);

}  // namespace wg
