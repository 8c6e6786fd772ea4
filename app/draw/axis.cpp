#include "draw/axis.hpp"

#include <cmath>

namespace wg {
namespace {

// Merges ranges less than `min_gap` apart, since such a fold would use more space than it saves.
void merge_ranges(std::vector<IndexRange>& ranges, i64 min_gap) {
  std::ranges::sort(ranges, {}, &IndexRange::first);
  std::vector<IndexRange> merged;
  for (const IndexRange& range : ranges) {
    if (merged.empty() || range.first - merged.back().end >= min_gap) merged.push_back(range);
    merged.back().end = std::max(merged.back().end, range.end);
  }
  ranges = std::move(merged);
}

i64 count_indices(const std::vector<IndexRange>& ranges) {
  i64 count = 0;
  for (const IndexRange& range : ranges) count += range.end - range.first;
  return count;
}

}  // namespace

std::optional<float> Axis::find_position(i64 index) const {
  if (padding && static_cast<double>(index) >= padding->first)
    return static_cast<double>(index) < padding->first + padding->count
               ? std::optional(
                     padding->start +
                     to_float((static_cast<double>(index) - padding->first) * get_cell_size(index)))
               : std::nullopt;
  for (const Segment& segment : segments) {
    const double from_first = static_cast<double>(index) - segment.first;
    if (from_first > -1 && from_first < segment.count)
      return segment.start + to_float(from_first * cell_size);
  }
  return std::nullopt;
}

float Axis::get_clamped_position(double index) const {
  for (const Segment& segment : segments) {
    if (index <= segment.first + segment.count)
      return segment.start + to_float(std::max(index - segment.first, 0.0) * cell_size);
  }
  return get_end();
}

std::optional<i64> Axis::find_index_at(float position) const {
  if (padding && position >= padding->start && position < padding->get_end())
    return static_cast<i64>(padding->first +
                            (position - padding->start) / padding->length * padding->count);
  for (const Segment& segment : segments) {
    if (position >= segment.start && position < segment.get_end())
      return static_cast<i64>(segment.first + (position - segment.start) / cell_size);
  }
  return std::nullopt;
}

double Axis::get_cell_size(i64 index) const {
  return padding && static_cast<double>(index) >= padding->first ? padding->length / padding->count
                                                                 : cell_size;
}

Axis make_folded_axis(std::vector<IndexRange> ranges, i64 anchor, i64 index_count,
                      const AxisExtent& extent) {
  for (IndexRange& range : ranges)
    range = {std::clamp<i64>(range.first, 0, index_count - 1),
             std::clamp<i64>(range.end, 1, index_count)};
  std::erase_if(ranges, [](const IndexRange& range) { return range.end <= range.first; });
  anchor = std::clamp<i64>(anchor, 0, index_count - 1);
  ranges.push_back({anchor, anchor + 1});
  constexpr std::size_t kMaxSegments = 18;
  for (i64 min_gap = 3; min_gap == 3 || ranges.size() > kMaxSegments; min_gap *= 2)
    merge_ranges(ranges, min_gap);

  const auto get_fold_gap = [&] {
    return std::min(extent.fold_gap, extent.length * 0.4F / to_float(ranges.size()));
  };
  const auto get_available_length = [&] {
    return extent.length - get_fold_gap() * to_float(ranges.size() - 1);
  };
  const double cell =
      std::max(std::min<double>(extent.max_cell_size,
                                get_available_length() / to_float(count_indices(ranges))),
               1e-12);
  // Grow one cell at a time: forwards from the anchor to the end, then backwards.
  while (cell > 1 &&
         static_cast<double>(count_indices(ranges) + 1) * cell <= get_available_length() &&
         count_indices(ranges) < index_count) {
    IndexRange& range = *std::ranges::find_if(
        ranges, [&](const IndexRange& candidate) { return candidate.end > anchor; });
    if (range.end < index_count) {
      ++range.end;
    } else {
      --range.first;
    }
    merge_ranges(ranges, 1);
  }
  Axis axis{cell, {}};
  float offset = extent.start;
  for (const IndexRange& range : ranges) {
    const auto count = static_cast<double>(range.end - range.first);
    axis.segments.push_back(
        {static_cast<double>(range.first), count, offset, to_float(count * cell)});
    offset = axis.get_end() + get_fold_gap();
  }
  return axis;
}

Axis make_linear_axis(double first, double cell, i64 index_count, const AxisExtent& extent) {
  const double count = std::min(extent.length / cell, static_cast<double>(index_count));
  return {cell,
          {{std::clamp(first, 0.0, static_cast<double>(index_count) - count), count, extent.start,
            to_float(count * cell)}}};
}

}  // namespace wg
