// The annotations around an array's cells: row labels or pointer tables, dimensions, and a linear
// address bar.
#pragma once

#include "draw/array_layout.hpp"

namespace wg {

void draw_row_labels(const Scene& scene, const ArrayLayout& layout);

// The text in `above` starts at `min_text_x` or further right.
void draw_dimensions(const Scene& scene, const ArrayLayout& layout, Rect above, Rect below,
                     float min_text_x);

void draw_address_line(const Scene& scene, const ArrayLayout& layout, Rect area);

}  // namespace wg
