// The visualizations. Each draws results into a rectangle, and computes none.
#pragma once

#include "analysis/traffic/hardware_counters.hpp"
#include "draw/array_layout.hpp"
#include "lesson/memory_diagram.hpp"

namespace wg {

enum class Colouring : u8 { none, warp, block, order, waste };
constexpr std::string_view kColourings[] = {"plain", "warp", "block", "order", "waste"};

// Draws an array with the selected warp's request. Returns its layout and, if its colours or labels
// need one, the area of the access map to compute. With `has_title`, the top left corner is left
// free for the caller.
struct DrawnArray {
  ArrayLayout layout;
  std::optional<AccessMapRegion> access_map_area;
};
DrawnArray draw_array(const Scene& scene, Rect area, int array, const Camera& camera,
                      Colouring colouring, bool has_title = false);

// Whether the selected request is one of a chain of hops within the linked list `array`.
bool is_list_traversal(const Scene& scene, int array);
void draw_linked_list(const Scene& scene, Rect area, int array);  // only for a list traversal

// Draw the warp's lanes connected to sectors, or to banks.
void draw_sectors(const Scene& scene, Rect area);
void draw_banks(const Scene& scene, Rect area);

// Draws the block's partition into warps. Returns the hovered warp, or -1.
int draw_threads(const Scene& scene, Rect area);

void draw_traffic(const Scene& scene, Rect area, const std::optional<HardwareCounters>& counters);

// Draws host and device memory after `line` has run. Returns the hovered line of code, or -1.
int draw_host_memory(Canvas& canvas, const Theme& theme, Rect area, std::span<const HostLine> lines,
                     int line, Point pointer);

}  // namespace wg
