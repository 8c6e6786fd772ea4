// Maps row or column indices to positions, folding (collapsing) the ranges between those of
// interest.
#pragma once

#include <optional>
#include <vector>

#include "draw/canvas/geometry.hpp"

namespace wg {

struct IndexRange {
  i64 first = 0;
  i64 end = 0;
};

struct Axis {
  struct Segment {
    double first = 0;  // the index at `start`; a fraction when the view is panned
    double count = 0;
    float start = 0;
    float length = 0;
    [[nodiscard]] float get_end() const { return start + length; }
  };
  double cell_size = 1;  // in canvas units
  std::vector<Segment> segments;
  std::optional<Segment> padding;  // follows the segments, at a scale of its own

  // Returns the start position of `index`, or nullopt if it is not visible.
  [[nodiscard]] std::optional<float> find_position(i64 index) const;
  // Like find_position, but returns the nearest edge if `index` is not visible.
  [[nodiscard]] float get_clamped_position(double index) const;
  [[nodiscard]] std::optional<i64> find_index_at(float position) const;
  [[nodiscard]] double get_cell_size(i64 index) const;
  [[nodiscard]] float get_start() const { return segments.front().start; }
  [[nodiscard]] float get_end() const { return padding.value_or(segments.back()).get_end(); }
};

struct AxisExtent {
  float start = 0;
  float length = 0;
  float max_cell_size = 0;  // in canvas units
  float fold_gap = 0;       // the gap that marks a fold
};

// Shows all of `ranges`, and fills any remaining length with the indices around `anchor`.
Axis make_folded_axis(std::vector<IndexRange> ranges, i64 anchor, i64 index_count,
                      const AxisExtent& extent);

Axis make_linear_axis(double first, double cell, i64 index_count, const AxisExtent& extent);

}  // namespace wg
