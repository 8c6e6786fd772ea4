// Draws an array's cells and the selected warp's accesses to them.
#include <cmath>

#include "analysis/element_names.hpp"
#include "analysis/hazards/hazard_report.hpp"
#include "base/text.hpp"
#include "draw/array_margins.hpp"
#include "draw/views.hpp"
#include "launch/contents.hpp"
#include "launch/lanes.hpp"

namespace wg {
namespace {

class ArrayPainter {
 public:
  ArrayPainter(const Scene& scene, const ArrayLayout& layout, Colouring colouring)
      : scene_(scene),
        canvas_(scene.canvas),
        theme_(scene.theme),
        layout_(layout),
        grid_(layout.grid),
        array_(scene.get_launch().arrays[grid_.array]),
        colouring_(colouring),
        gap_{compute_gap(layout.columns.cell_size),
             layout.table_depth > 0 && layout.rows.cell_size >= 14
                 ? to_float(layout.rows.cell_size) * 0.3F
                 : compute_gap(layout.rows.cell_size)} {
    const auto found = scene.snapshot.access_maps.find(grid_.array);
    if (found != scene.snapshot.access_maps.end() && found->second.region.grid == grid_)
      access_map_ = &found->second;
    if (!scene.snapshot.hazards) return;
    for (const UnwrittenOutput& output : scene.snapshot.hazards->unwritten_outputs) {
      if (output.array == grid_.array) unwritten_ = &output;
    }
  }

  [[nodiscard]] bool should_label_cells() const {
    return layout_.columns.cell_size >= 26 && layout_.rows.cell_size - gap_.y >= 15;
  }

  void draw_layers() {
    canvas_.push_clip(layout_.cell_area.shrink_by(-4, -3));
    for (const Axis::Segment& rows : layout_.rows.segments) {
      for (const Axis::Segment& columns : layout_.columns.segments) draw_cells(rows, columns);
    }
    draw_folds();
    if (layout_.columns.padding) draw_padding(*layout_.columns.padding);
    if (colouring_ == Colouring::none) draw_other_warps();
    if (layout_.request != nullptr) {
      draw_fetched_sectors(*layout_.request);
      draw_hops();
      draw_lanes(*layout_.request);
    }
    if (should_label_cells()) draw_cell_labels();
    canvas_.pop_clip();
    for (const auto& [box, color] : moving_lanes_) canvas_.fill_rect(box, color, 2);
    if (scene_.hover.next_lane < 0) show_cell_tooltip();
  }

  // Values are results of generated inputs, or generated contents that the kernel left unchanged.
  // Returns the x coordinate from which `row` is still free.
  [[nodiscard]] float draw_values_caption(Rect row) const {
    if (!should_label_cells() || !scene_.snapshot.values || array_.space == Space::shared)
      return row.x;
    const float width = canvas_.draw_label(row.cut_top(18), "generated values", {theme_.dim, 12});
    return row.x + width + 12;
  }

 private:
  static float compute_gap(double cell) { return cell < 4 ? 0 : cell < 9 ? 1 : 1.5F; }

  [[nodiscard]] Rect inset_by_gap(Rect box) const { return box.shrink_by(gap_.x / 2, gap_.y / 2); }

  [[nodiscard]] Color get_access_color(const FirstAccess& first_access) const {
    const Launch& launch = scene_.get_launch();
    const Dim3 block = launch.grid.get_position(first_access.request_id.block);
    switch (colouring_) {
      case Colouring::warp:
        return theme_.get_category_color(first_access.request_id.warp + 3 * block.x + block.y);
      case Colouring::block: return theme_.get_category_color(block.x + 3 * block.y + 7 * block.z);
      case Colouring::order:
        return theme_
            .sample_gradient(
                to_float(compute_ratio(first_access.order, access_map_->request_count)))
            .blend_with(theme_.panel, 0.25F);
      default:
        return theme_.warn.blend_with(
            theme_.accent.blend_with(theme_.panel, 0.5F),
            to_float(compute_ratio(first_access.used_bytes, first_access.fetched_bytes)));
    }
  }

  [[nodiscard]] Color get_cell_color(CellIndex cell, bool is_single_cell) const {
    const ArrayLocation location = grid_.get_location(cell);
    const auto pack_flags = [](Color color, u8 flags) {
      return Color{color.r, color.g, color.b, flags};
    };
    if (!grid_.transposed && cell.column >= grid_.data_column_count)
      return pack_flags(theme_.faint, CellGrid::kVisible | CellGrid::kHatched);
    if (location.byte >= array_.get_row_bytes(location.row)) return {0, 0, 0, 0};
    Color color = theme_.cell;
    // The members of a struct get lighter from first to last.
    if (is_single_cell && grid_.cell_bytes < array_.element.bytes) {
      color = color.blend_with(theme_.faint,
                               0.4F * to_float(compute_ratio(location.byte % array_.element.bytes,
                                                             array_.element.bytes)));
    }
    if (!is_single_cell && array_.rank == 3 && location.row / array_.shape.y % 2 == 1)
      color = color.blend_with(theme_.faint, 0.2F);
    if (const FirstAccess* first_access = access_map_ != nullptr && colouring_ != Colouring::none
                                              ? access_map_->find_first_access(cell)
                                              : nullptr)
      color = get_access_color(*first_access);
    const i64 offset = array_.start_bytes + location.row * array_.pitch_bytes + location.byte;
    const bool starts_sector = is_single_cell && !grid_.transposed &&
                               array_.space == Space::global && offset % kSectorBytes == 0;
    return pack_flags(color, CellGrid::kVisible | (starts_sector ? CellGrid::kStartsSector : 0));
  }

  [[nodiscard]] bool is_unwritten_output(CellIndex cell) const {
    if (unwritten_ == nullptr) return false;
    const ArrayLocation location = grid_.get_location(
        {std::min(cell.row, grid_.row_count - 1), std::min(cell.column, grid_.column_count - 1)});
    const i64 offset = location.row * array_.pitch_bytes + location.byte;
    const auto range = std::ranges::upper_bound(unwritten_->ranges, offset, {}, &ByteInterval::end);
    return range != unwritten_->ranges.end() && range->begin <= offset;
  }

  void draw_cells(const Axis::Segment& rows, const Axis::Segment& columns) {
    const AccessMapRegion tiles = layout_.get_visible_tiles(rows, columns);
    CellGrid grid{
        .area = {columns.start, rows.start, columns.length, rows.length},
        .cell_size = {to_float(layout_.columns.cell_size * to_float(tiles.tile.column)),
                      to_float(layout_.rows.cell_size * to_float(tiles.tile.row))},
        .clipped_offset = {to_float((columns.first - static_cast<double>(tiles.first.column)) *
                                    layout_.columns.cell_size),
                           to_float((rows.first - static_cast<double>(tiles.first.row)) *
                                    layout_.rows.cell_size)},
        .gap = gap_,
        .columns = static_cast<int>(tiles.tiles.column)};
    grid.cells.reserve(tiles.tiles.row * tiles.tiles.column);
    for (i64 row = 0; row < tiles.tiles.row; ++row) {
      for (i64 column = 0; column < tiles.tiles.column; ++column) {
        const CellIndex first{tiles.first.row + row * tiles.tile.row,
                              tiles.first.column + column * tiles.tile.column};
        Color& color = grid.cells.emplace_back(get_cell_color(first, gap_.x > 0));
        // The tile's last cell keeps a narrow edge visible.
        if (is_unwritten_output(first) ||
            is_unwritten_output(
                {first.row + tiles.tile.row - 1, first.column + tiles.tile.column - 1}))
          color = color.blend_with(theme_.fault, 0.7F);
      }
    }
    canvas_.draw_cell_grid(std::move(grid));
  }

  // A line marks each sector, so that the size can be counted.
  void draw_padding(const Axis::Segment& padding) {
    const float sector_width = padding.length * kSectorBytes / to_float(array_.get_padding_bytes());
    for (const Axis::Segment& rows : layout_.rows.segments) {
      const Rect box{padding.start + 1, rows.start, padding.length - 1, rows.length};
      canvas_.draw_hatch(box, theme_.faint);
      canvas_.draw_outline(box, theme_.faint, 0, 1);
      for (int sector = 1; sector_width >= 5 && to_float(sector) * sector_width < box.w; ++sector) {
        const float x = box.get_right() - to_float(sector) * sector_width;
        canvas_.draw_line({x, box.y}, {x, box.get_bottom()}, theme_.faint.scale_alpha(0.5F));
      }
    }
  }

  // Returns false if `lane` is at its cell; otherwise it is drawn on its way there, unclipped.
  bool defer_moving_lane(const Request& request, int lane) {
    const auto cell = layout_.get_byte_range_rect(scene_.get_location(request, lane),
                                                  scene_.get_site(request).bytes);
    if (!cell) return false;
    const Rect target = inset_by_gap(*cell).grow_to(3, 3);
    Rect box = scene_.animate_lane(LaneAnimator::kArrayTrack, lane, target);
    if (box.x == target.x && box.y == target.y) return false;
    box.y = std::max(box.y, layout_.cell_area.y - 26);  // it may arrive from another view
    moving_lanes_.emplace_back(box, scene_.get_lane_color(request, lane));
    return true;
  }

  void draw_folds() {
    const auto& column_segments = layout_.columns.segments;
    const auto& row_segments = layout_.rows.segments;
    for (std::size_t i = 1; i < column_segments.size(); ++i) {
      for (const float fraction : {0.25F, 0.75F}) {
        const float width = column_segments[i].start - column_segments[i - 1].get_end();
        canvas_.draw_ellipsis(
            {column_segments[i].start - width / 2,
             std::lerp(layout_.rows.get_start(), layout_.rows.get_end(), fraction)},
            theme_.dim, false, width / 4.5F);
      }
    }
    for (std::size_t i = 1; i < row_segments.size(); ++i) {
      canvas_.draw_ellipsis({(layout_.columns.get_start() + layout_.columns.get_end()) / 2,
                             (row_segments[i].start + row_segments[i - 1].get_end()) / 2},
                            theme_.dim);
    }
    const auto slice_rows = static_cast<double>(array_.shape.y);
    for (i64 slice = 1;
         array_.rank == 3 && slice < array_.shape.z && slice_rows * layout_.rows.cell_size >= 6;
         ++slice) {
      if (const auto y = layout_.rows.find_position(slice * array_.shape.y);
          y && layout_.rows.find_position(slice * array_.shape.y - 1))
        canvas_.draw_line({layout_.columns.get_start(), *y}, {layout_.columns.get_end(), *y},
                          theme_.dim);
    }
  }

  // Draws the same instruction's requests in the block's other warps.
  void draw_other_warps() {
    if (layout_.request == nullptr || gap_.x == 0) return;
    for (const Request* other : find_requests_in_all_warps(scene_.snapshot, *layout_.request)) {
      for_each_lane(other->mask & ~other->faulted, [&](int lane) {
        if (scene_.get_location(*other, lane).array == grid_.array)
          fill_byte_range(scene_.get_location(*other, lane), scene_.get_site(*other).bytes,
                          theme_.cell_in_block);
      });
    }
  }

  // Fills the cells of `bytes` bytes starting at `first`, which may continue into the next row.
  // Returns the first cell's rectangle.
  std::optional<Rect> fill_byte_range(const ArrayLocation& first, i64 bytes, Color color,
                                      float min_size = 0) {
    std::optional<Rect> first_box;
    const u64 address =
        get_emulated_row_address(scene_.get_launch(), first.array, first.row) + first.byte;
    for (i64 painted_bytes = 0; painted_bytes < bytes;) {
      const ArrayLocation location = locate_address(scene_.get_launch(), address + painted_bytes);
      const i64 part_bytes = std::min(
          bytes - painted_bytes,
          grid_.cell_bytes -
              (location.byte - floor_div(location.byte, grid_.cell_bytes) * grid_.cell_bytes));
      painted_bytes += part_bytes;
      const bool is_padding =
          location.byte >= array_.get_row_bytes() && array_.get_padding_bytes() > 0;
      const auto box = layout_.get_byte_range_rect(location, part_bytes);
      if (!box || location.byte < 0 ||
          (location.byte >= array_.get_row_bytes(location.row) && !is_padding && min_size == 0))
        continue;
      Rect visible_box = inset_by_gap(*box).grow_to(min_size, min_size);
      if (!grid_.transposed && array_.space == Space::global &&
          (address + painted_bytes - part_bytes) % kSectorBytes == 0 && visible_box.w > 4)
        visible_box.cut_left(gap_.x);
      canvas_.fill_rect(visible_box, color, visible_box.w > 6 ? 1.5F : 0);
      if (is_padding) canvas_.draw_hatch(*box, theme_.faint);
      if (!first_box) first_box = box->grow_to(min_size, min_size);
    }
    return first_box;
  }

  void draw_fetched_sectors(const Request& request) {
    std::set<u64> sectors;
    for_each_lane(request.space == Space::global ? request.mask & ~request.faulted : 0,
                  [&](int lane) { sectors.insert(request.addresses[lane] / kSectorBytes); });
    for (const u64 sector : sectors) {
      if (const ArrayLocation location = locate_address(scene_.get_launch(), sector * kSectorBytes);
          location.array == grid_.array)
        fill_byte_range(location, kSectorBytes, theme_.waste);
    }
  }

  void draw_lanes(const Request& request) {
    std::optional<Rect> highlighted_box;
    std::optional<Rect> any_box;
    for (int lane = kWarpSize - 1; lane >= 0; --lane) {
      const ArrayLocation location = scene_.get_location(request, lane);
      if (!request.is_active(lane) || location.array != grid_.array ||
          defer_moving_lane(request, lane))
        continue;
      const auto box = fill_byte_range(location, scene_.get_site(request).bytes,
                                       scene_.get_lane_color(request, lane), 3);
      if (box) {
        scene_.handle_lane_hover(*box, &request, lane);
        any_box = box;
        if (lane == scene_.hover.lane) highlighted_box = box;
      } else if ((request.faulted >> lane & 1) != 0) {
        draw_out_of_bounds_marker(request, lane);
      }
    }
    if (highlighted_box)
      canvas_.draw_outline(highlighted_box->shrink_by(-1, -1), theme_.text, 2, 2);
    // When zoomed far out, outline the warp's accesses so that they stay visible.
    if (any_box && layout_.columns.cell_size < 0.5 && layout_.rows.cell_size < 0.5)
      canvas_.draw_outline(any_box->grow_to(18, 18), theme_.text, 9, 1.5F);
  }

  // An out-of-bounds address is marked at the nearest edge of the array.
  void draw_out_of_bounds_marker(const Request& request, int lane) {
    const CellIndex cell = grid_.get_cell(scene_.get_location(request, lane));
    const Rect mark = Rect{layout_.columns.get_clamped_position(static_cast<double>(cell.column)),
                           layout_.rows.get_clamped_position(static_cast<double>(cell.row)), 0, 0};
    const bool beyond_rows = cell.row < 0 || cell.row >= grid_.row_count;
    const Rect box =
        beyond_rows ? Rect{mark.x, mark.y, to_float(layout_.columns.cell_size), 0}.grow_to(4, 7)
                    : Rect{mark.x, mark.y, 0, to_float(layout_.rows.cell_size)}.grow_to(7, 4);
    canvas_.fill_rect(box, theme_.fault, 2);
    scene_.handle_lane_hover(box, &request, lane);
  }

  // Draws the pointer hops that stay within this array, as in a linked list.
  void draw_hops() {
    std::optional<Rect> from;
    for (const Request* chain_request : get_dependency_chain(scene_.snapshot)) {
      const ArrayLocation location =
          scene_.get_location(*chain_request, chain_request->get_first_lane());
      if (location.array != grid_.array) continue;
      const auto to = chain_request == layout_.request
                          ? layout_.get_cell_rect(grid_.get_cell(location))
                          : fill_byte_range(location, scene_.get_site(*chain_request).bytes,
                                            theme_.pointer.blend_with(theme_.panel, 0.4F), 3);
      if (from && to) canvas_.draw_arrow(from->get_centre(), to->get_centre(), theme_.pointer);
      from = to;
    }
  }

  [[nodiscard]] std::string format_cell_value(const ArrayLocation& location) const {
    const Field* field = array_.element.find_field(location.byte % array_.element.bytes);
    const auto& values = scene_.snapshot.values;
    if (!values || field == nullptr || field->scalar == Scalar::pointer ||
        array_.space == Space::shared)
      return "";
    const std::vector<u8> bytes = values->read_span(
        {grid_.array, location.row * array_.pitch_bytes + location.byte, field->bytes});
    const double value = decode_scalar(field->scalar, field->bytes, bytes.data());
    return value == std::floor(value) || std::abs(value) >= 100
               ? std::format("{:.4g}", std::round(value))
               : std::format("{:.{}f}", value, std::abs(value) < 10 ? 2 : 1);
  }

  [[nodiscard]] i64 compute_thread_index(const FirstAccess& first_access) const {
    return first_access.request_id.block * scene_.get_launch().block.get_count() +
           i64{first_access.request_id.warp} * kWarpSize + first_access.lane;
  }

  // Labels each cell with its value and the first thread to access it; at higher zoom, also with
  // its byte addresses.
  void draw_cell_labels() {
    std::set<std::pair<i64, i64>> highlighted_cells;
    for_each_lane(layout_.request == nullptr ? 0 : layout_.request->mask, [&](int lane) {
      ArrayLocation location = scene_.get_location(*layout_.request, lane);
      const i64 bytes = scene_.snapshot.prepared->get_program().sites[layout_.request->site].bytes;
      for (const i64 end = location.byte + bytes; location.byte < end; ++location.byte) {
        const CellIndex cell = grid_.get_cell(location);
        highlighted_cells.insert({cell.row, cell.column});
      }
    });
    const AccessMapRegion tiles =
        layout_.get_visible_tiles(layout_.rows.segments[0], layout_.columns.segments[0]);
    for (i64 index = 0; index < tiles.tiles.row * tiles.tiles.column; ++index) {
      const CellIndex cell{tiles.first.row + index / tiles.tiles.column,
                           tiles.first.column + index % tiles.tiles.column};
      const ArrayLocation location = grid_.get_location(cell);
      if (location.byte >= array_.get_row_bytes(location.row)) continue;
      Rect box = inset_by_gap(layout_.get_cell_rect(cell).value_or(Rect{})).shrink_by(1, 0);
      const bool is_highlighted = highlighted_cells.contains({cell.row, cell.column});
      TextStyle style{is_highlighted ? theme_.on_lane : theme_.text,
                      std::floor(std::clamp(box.h / 2.5F, 10.F, 15.F)), Font::plain, Align::centre};
      const FirstAccess* first_access =
          access_map_ != nullptr && access_map_->region.tile == CellIndex{1, 1}
              ? access_map_->find_first_access(cell)
              : nullptr;
      const std::string value = format_cell_value(location);
      const std::string thread_label =
          first_access == nullptr ? "" : std::format("t{}", compute_thread_index(*first_access));
      if (box.w >= 22 * to_float(grid_.cell_bytes) && box.h >= 50)
        draw_bytes(box.cut_bottom(18), location, style.color);
      if (value.empty() || box.h < 23) {
        canvas_.draw_label(box, value.empty() ? thread_label : value, style);
        continue;
      }
      canvas_.draw_label(box.cut_top(box.h * 0.55F), value, style);
      style.color = style.color.scale_alpha(0.7F);
      style.size -= 1;
      canvas_.draw_label({box.x, box.y - 1, box.w, box.h}, thread_label, style);
    }
  }

  void draw_bytes(Rect strip, const ArrayLocation& location, Color color) {
    const float width = strip.w / to_float(grid_.cell_bytes);
    const u64 address = scene_.snapshot.placement->get_row_address(scene_.get_launch(),
                                                                   location.array, location.row) +
                        location.byte;
    for (i64 byte = 0; byte < grid_.cell_bytes; ++byte) {
      const Rect box = strip.cut_left(width).shrink_by(1, 1);
      canvas_.draw_outline(box, color.scale_alpha(0.35F), 2, 1);
      canvas_.draw_text(box.get_centre(), std::format("{:02x}", (address + byte) & 255),
                        {color.scale_alpha(0.8F), 11, Font::mono, Align::centre});
    }
  }

  void show_cell_tooltip() {
    const auto cell = layout_.find_cell_at(scene_.hover.position);
    if (!cell) return;
    const ArrayLocation location = grid_.get_location(*cell);
    const bool is_padding =
        location.byte >= array_.get_row_bytes() && array_.get_padding_bytes() > 0;
    if (location.byte >= array_.get_row_bytes(location.row) && !is_padding) return;
    HoverState& hover = scene_.hover;
    hover.tooltip_color = theme_.text;
    hover.tooltip =
        format_address_calculation(scene_.get_launch(), *scene_.snapshot.placement, location);
    hover.tooltip.insert(hover.tooltip.begin(),
                         is_padding ? "padding: allocated, but no element"
                                    : format_location(scene_.get_launch(), location));
    if (is_unwritten_output(*cell)) hover.tooltip[0] += ": no thread writes it";
    canvas_.draw_outline(layout_.get_cell_rect(*cell).value_or(Rect{}).grow_to(5, 5), theme_.dim, 2,
                         1);
  }

  const Scene& scene_;
  Canvas& canvas_;
  const Theme& theme_;
  const ArrayLayout& layout_;
  const ArrayGrid& grid_;
  const Array& array_;
  Colouring colouring_;
  Point gap_;
  const AccessMap* access_map_ = nullptr;
  const UnwrittenOutput* unwritten_ = nullptr;
  std::vector<std::pair<Rect, Color>> moving_lanes_;
};

}  // namespace

DrawnArray draw_array(const Scene& scene, Rect area, int array, const Camera& camera,
                      Colouring colouring, bool has_title) {
  const Array& array_info = scene.get_launch().arrays[array];
  const bool has_address_bar = area.h >= 190 && !scene.conceals_request && array_info.rank > 1 &&
                               array_info.space != Space::shared;
  const Rect line = area.cut_bottom(has_address_bar ? 34 : 0, has_address_bar ? 2 : 0);
  const Rect above = area.cut_top(24, 2);
  Rect below =
      area.cut_bottom(array_info.get_padding_bytes() > 0 || array_info.rank == 3 ? 20 : 0, 2);
  DrawnArray drawn{lay_out_array(scene, area, array, camera)};
  const ArrayLayout& layout = drawn.layout;
  ArrayPainter painter(scene, layout, colouring);
  painter.draw_layers();
  draw_row_labels(scene, layout);
  below.y = layout.rows.get_end() + 2;
  Rect caption_area = above;
  if (has_title || layout.table_depth > 0) caption_area.cut_left(layout.gutter.w);
  draw_dimensions(scene, layout, above, below, painter.draw_values_caption(caption_area));
  if (has_address_bar) draw_address_line(scene, layout, line);
  if (colouring != Colouring::none || painter.should_label_cells()) {
    const auto find_widest_segment = [](const Axis& axis) {
      return std::ranges::max(axis.segments, {}, &Axis::Segment::length);
    };
    drawn.access_map_area = layout.get_visible_tiles(find_widest_segment(layout.rows),
                                                     find_widest_segment(layout.columns));
  }
  return drawn;
}

}  // namespace wg
