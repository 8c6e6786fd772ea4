// Replays a block's accesses to a shared array under other layouts: longer rows, and swizzles.
#pragma once

#include "analysis/prepared_launch.hpp"
#include "analysis/trace.hpp"

namespace wg {

// Column c of row r lies at r * row_length + (c ^ (r / swizzle_rows * swizzle_step % row_length)).
struct TileLayout {
  i64 row_length = 0;    // in elements
  i64 swizzle_step = 0;  // in elements; 0 for no swizzle
  i64 swizzle_rows = 1;
};

struct LayoutCost {
  TileLayout layout;
  i64 wavefronts = 0;
  i64 conflict_degree = 1;  // of the worst request: 2 for a two-way conflict, 1 for none
  int conflict_line = 0;    // of that request
};

struct LayoutSearch {
  std::optional<LayoutCost> padding;  // the shortest with no conflict, or else the cheapest
  std::optional<TileLayout> swizzle;  // with no conflict; sought only if no padding is
};

// Tries every row length that gives another bank pattern and fits in shared memory, on all requests
// of `trace` to the array at `array_index`.
LayoutSearch search_tile_layouts(const PreparedLaunch& prepared, const BlockTrace& trace,
                                 int array_index);

// Nothing if `layout` misaligns a vector access of the source.
std::optional<LayoutCost> replay_request(const PreparedLaunch& prepared, const Request& request,
                                         const TileLayout& layout);

}  // namespace wg
