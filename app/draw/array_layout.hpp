// The screen layout of an array's cells.
#pragma once

#include "draw/axis.hpp"
#include "draw/scene.hpp"

namespace wg {

struct Camera {
  enum class Mode : u8 { follow, fit, free };
  Mode mode = Mode::follow;
  double row = 0;  // at the top left corner, in Mode::free
  double column = 0;
  double cell_width = 1;
  double cell_height = 1;
};

struct ArrayLayout {
  ArrayGrid grid;
  const Request* request = nullptr;  // the request drawn on the array
  int table_depth = 0;               // levels of pointer tables above its rows
  Rect gutter;                       // for row labels or pointer tables
  Rect cell_area;                    // for the cells
  Axis rows;
  Axis columns;

  [[nodiscard]] std::optional<CellIndex> find_cell_at(Point point) const;
  [[nodiscard]] std::optional<Rect> get_cell_rect(CellIndex cell) const;
  [[nodiscard]] std::optional<Rect> get_byte_range_rect(const ArrayLocation& location,
                                                        i64 bytes) const;  // within one row

  // The visible cells, in tiles of a few pixels.
  [[nodiscard]] AccessMapRegion get_visible_tiles(const Axis::Segment& row_segment,
                                                  const Axis::Segment& column_segment) const;

  // Returns a Mode::free camera for this view, translated by `shift` and then scaled by `zoom`
  // about `centre`.
  [[nodiscard]] Camera transform_camera(Point shift, Point centre, double zoom) const;
};

ArrayLayout lay_out_array(const Scene& scene, Rect area, int array, const Camera& camera);

}  // namespace wg
