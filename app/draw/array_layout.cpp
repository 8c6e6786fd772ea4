#include "draw/array_layout.hpp"

#include <cmath>

#include "launch/lanes.hpp"

namespace wg {
namespace {

constexpr double kMaxCellSize = 150;
constexpr double kMinTileSize = 2;

struct FocusRanges {
  std::vector<IndexRange> rows;
  std::vector<IndexRange> columns;
  CellIndex anchor;
  bool has_lane_in_padding = false;
};

// Returns the cells to keep visible: those that the request accesses or fetches, those of its
// dependency chain, and the row's start and end.
FocusRanges compute_focus_ranges(const Scene& scene, const ArrayLayout& layout) {
  const ArrayGrid& grid = layout.grid;
  const Array& array = scene.get_launch().arrays[grid.array];
  FocusRanges focus{.columns = {{0, 1},
                                {grid.data_column_count - 4, grid.data_column_count + 6},
                                {grid.column_count - 3, grid.column_count}}};
  if (layout.request == nullptr) return focus;
  const auto add_request = [&](const Request& request) {
    for_each_lane(request.mask, [&](int lane) {
      ArrayLocation location = scene.get_location(request, lane);
      if (location.array != grid.array) return;
      const CellIndex lane_cell = grid.get_cell(location);
      focus.has_lane_in_padding |= lane_cell.column >= grid.data_column_count;
      const auto sector_offset = static_cast<i64>(request.addresses[lane] % kSectorBytes);
      const i64 cells_before =
          request.space == Space::global ? ceil_div(sector_offset, grid.cell_bytes) : 0;
      const i64 cells_after =
          ceil_div(request.space == Space::global ? kSectorBytes - sector_offset
                                                  : scene.get_site(request).bytes,
                   grid.cell_bytes);
      focus.rows.push_back({lane_cell.row - (grid.transposed ? cells_before : 0),
                            lane_cell.row + (grid.transposed ? cells_after : 1)});
      focus.columns.push_back({lane_cell.column - (grid.transposed ? 0 : cells_before),
                               lane_cell.column + (grid.transposed ? 1 : cells_after)});
    });
  };
  add_request(*layout.request);
  for (const Request* chain_request : get_dependency_chain(scene.snapshot))
    add_request(*chain_request);
  focus.anchor =
      grid.get_cell(scene.get_location(*layout.request, layout.request->get_first_lane()));
  // Aligning the first row to a multiple of 8 keeps the view stable between warps.
  const i64 top = focus.anchor.row / 8 * 8;
  if (focus.rows.size() > 1 &&
      focus.rows.front().first == focus.rows[kWarpSize / 2 % focus.rows.size()].first)
    focus.rows.push_back({top, focus.anchor.row});
  if (array.rank == 3 && array.shape.z > 1) {
    const i64 slice = focus.anchor.row / array.shape.y;
    const i64 edge = (slice + 1 < array.shape.z ? slice + 1 : slice) * array.shape.y;
    focus.rows.push_back({edge - 1, edge + 1});
  }
  return focus;
}

// A folded row cannot show its padding at the scale of its cells. The padding gets a width in
// proportion to its bytes instead, up to the 512 to which cudaMallocPitch aligns rows, and to their
// logarithm above that.
Axis make_column_axis(const FocusRanges& focus, const ArrayGrid& grid, AxisExtent extent) {
  const i64 padding_cells = grid.column_count - grid.data_column_count;
  if (padding_cells == 0 || focus.has_lane_in_padding)
    return make_folded_axis(focus.columns, focus.anchor.column, grid.column_count, extent);
  const float ratio = to_float(padding_cells * grid.cell_bytes) / 512;
  const float fraction = 0.24F * (ratio <= 1 ? ratio : std::min(1 + std::log2(ratio) / 10, 1.6F));
  const float width = std::min(std::max(extent.length * fraction, 4.F), extent.length / 2);
  extent.length -= width;
  Axis axis = make_folded_axis(focus.columns, focus.anchor.column, grid.data_column_count, extent);
  axis.padding = {static_cast<double>(grid.data_column_count), static_cast<double>(padding_cells),
                  axis.get_end(), width};
  return axis;
}

}  // namespace

ArrayLayout lay_out_array(const Scene& scene, Rect area, int array, const Camera& camera) {
  const Array& array_info = scene.get_launch().arrays[array];
  ArrayLayout layout{
      .grid = get_array_grid(scene.snapshot, array),
      .request = scene.conceals_request ? nullptr : find_nearest_request(scene.snapshot, array)};
  const ArrayGrid& grid = layout.grid;
  for (int table = array_info.table; table >= 0; table = scene.get_launch().arrays[table].table)
    ++layout.table_depth;
  const float label_width = array_info.rank == 3                         ? 96
                            : grid.wrap_bytes > 0 && !grid.wrap_is_width ? 78
                                                                         : 62;
  layout.gutter = area.cut_left(
      std::min(layout.table_depth > 0 ? 30 + 92 * to_float(layout.table_depth) : label_width,
               area.w * 0.4F));
  layout.cell_area = area = area.grow_to(1, 1);
  AxisExtent row_extent{area.y, area.h, 0, 12};
  AxisExtent column_extent{area.x, area.w, 0, 18};
  const double fit_width = area.w / to_float(grid.column_count);
  const double fit_height = area.h / to_float(grid.row_count);

  if (camera.mode == Camera::Mode::free) {
    layout.columns =
        make_linear_axis(camera.column, std::max(camera.cell_width, std::min(fit_width, 48.0)),
                         grid.column_count, column_extent);
    layout.rows =
        make_linear_axis(camera.row, std::max(camera.cell_height, std::min(fit_height, 48.0)),
                         grid.row_count, row_extent);
  } else if (camera.mode == Camera::Mode::fit || (fit_width >= 7 && fit_height >= 5)) {
    const double width = std::min(
        {fit_width, std::max(area.w / 10.0, 48.0), fit_height >= 3 ? fit_height * 2.5 : 48});
    layout.columns = make_linear_axis(0, width, grid.column_count, column_extent);
    layout.rows = make_linear_axis(0, std::min({fit_height, std::max(width, 26.0)}), grid.row_count,
                                   row_extent);
  } else {
    const FocusRanges focus = compute_focus_ranges(scene, layout);
    const float scale = std::max(area.w / 560, 1.F);
    column_extent.max_cell_size = std::max(
        12 * scale,
        std::min(area.w / to_float(std::min(grid.column_count, grid.data_column_count + 11)),
                 40.F));
    layout.columns = make_column_axis(focus, grid, column_extent);
    // Do not fold if the row already fits, or if the cells would still be too small to see.
    const bool show_full_row =
        fit_width >= 7 || (layout.columns.cell_size < 1.5 && layout.columns.segments.size() > 4);
    if (show_full_row)
      layout.columns =
          make_linear_axis(0, std::min(fit_width, 40.0), grid.column_count, column_extent);
    row_extent.max_cell_size =
        std::max((layout.table_depth > 0 ? 23 : 18) * scale,
                 std::min(to_float(fit_height), column_extent.max_cell_size));
    layout.rows = make_folded_axis(focus.rows, focus.anchor.row, grid.row_count, row_extent);
    // With many short rows, limit the cells' aspect ratio for readability.
    if (column_extent.max_cell_size > 1.6 * layout.rows.cell_size && layout.rows.cell_size > 3 &&
        !show_full_row) {
      column_extent.max_cell_size = std::max(to_float(1.6 * layout.rows.cell_size),
                                             scene.canvas.get_min_text_size() > 0 ? 16.F : 8.F);
      layout.columns = make_column_axis(focus, grid, column_extent);
    }
  }
  return layout;
}

std::optional<CellIndex> ArrayLayout::find_cell_at(Point point) const {
  const auto row = rows.find_index_at(point.y);
  const auto column = columns.find_index_at(point.x);
  return row && column ? std::optional(CellIndex{std::min(*row, grid.row_count - 1),
                                                 std::min(*column, grid.column_count - 1)})
                       : std::nullopt;
}

std::optional<Rect> ArrayLayout::get_cell_rect(CellIndex cell) const {
  const auto x = columns.find_position(cell.column);
  const auto y = rows.find_position(cell.row);
  return x && y ? std::optional(Rect{*x, *y, to_float(columns.get_cell_size(cell.column)),
                                     to_float(rows.cell_size)})
                : std::nullopt;
}

std::optional<Rect> ArrayLayout::get_byte_range_rect(const ArrayLocation& location,
                                                     i64 bytes) const {
  auto area = get_cell_rect(grid.get_cell(location));
  if (!area) return area;
  const float offset_cells =
      to_float(location.byte - floor_div(location.byte, grid.cell_bytes) * grid.cell_bytes) /
      to_float(grid.cell_bytes);
  const float cell_count = to_float(bytes) / to_float(grid.cell_bytes);
  if (grid.transposed)
    return Rect{area->x, area->y + offset_cells * area->h, area->w, cell_count * area->h};
  return Rect{area->x + offset_cells * area->w, area->y, cell_count * area->w, area->h};
}

AccessMapRegion ArrayLayout::get_visible_tiles(const Axis::Segment& row_segment,
                                               const Axis::Segment& column_segment) const {
  AccessMapRegion area{.grid = grid};
  const auto compute_tiling = [](const Axis::Segment& segment, double cell, i64& first, i64& tile,
                                 i64& tiles) {
    tile = static_cast<i64>(std::ceil(kMinTileSize / cell));
    first = static_cast<i64>(segment.first) / tile * tile;
    tiles = std::max<i64>(
        ceil_div(static_cast<i64>(std::ceil(segment.first + segment.count - 1e-6)) - first, tile),
        1);
  };
  compute_tiling(row_segment, rows.cell_size, area.first.row, area.tile.row, area.tiles.row);
  compute_tiling(column_segment, columns.cell_size, area.first.column, area.tile.column,
                 area.tiles.column);
  return area;
}

Camera ArrayLayout::transform_camera(Point shift, Point centre, double zoom) const {
  // When zoomed out, the two axes may have different scales. Zooming in equalizes them.
  const auto transform_axis = [&](const Axis& axis, double other_cell_size, float position,
                                  float delta, double& first, double& cell) {
    const auto containing = std::ranges::find_if(
        axis.segments, [&](const Axis::Segment& segment) { return position <= segment.get_end(); });
    const Axis::Segment& segment =
        containing == axis.segments.end() ? axis.segments.back() : *containing;
    const double index = segment.first + (position - segment.start) / axis.cell_size;
    cell = zoom > 1 && axis.cell_size > 2 * other_cell_size
               ? axis.cell_size
               : std::min(axis.cell_size * zoom, kMaxCellSize);
    first = index - (position + delta - axis.get_start()) / cell;
  };
  Camera camera{.mode = Camera::Mode::free};
  transform_axis(columns, rows.cell_size, centre.x, shift.x, camera.column, camera.cell_width);
  transform_axis(rows, columns.cell_size, centre.y, shift.y, camera.row, camera.cell_height);
  return camera;
}

}  // namespace wg
