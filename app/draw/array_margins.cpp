#include "draw/array_margins.hpp"

#include <cmath>

#include "analysis/element_names.hpp"
#include "base/text.hpp"
#include "launch/lanes.hpp"

namespace wg {
namespace {

std::set<i64> collect_accessed_rows(const Scene& scene, const ArrayLayout& layout) {
  std::set<i64> rows;
  for_each_lane(layout.request == nullptr ? 0 : layout.request->mask, [&](int lane) {
    rows.insert(layout.grid.get_cell(scene.get_location(*layout.request, lane)).row);
  });
  return rows;
}

// Returns the visible rows to label, at least `min_spacing` apart, at multiples of a power of two
// if rows must be skipped.
std::vector<std::pair<i64, float>> select_labelled_rows(const Axis& rows, float min_spacing) {
  const auto step = static_cast<i64>(
      std::bit_ceil(static_cast<u64>(std::ceil(min_spacing / rows.cell_size - 0.01))));
  std::vector<std::pair<i64, float>> labelled;
  for (const Axis::Segment& segment : rows.segments) {
    const auto first = static_cast<i64>(std::ceil(segment.first));
    for (i64 row = segment.length < 2 * min_spacing ? first : round_up(first, step);
         static_cast<double>(row) + 0.5 < segment.first + segment.count; row += step) {
      const float y = rows.find_position(row).value_or(0) + to_float(rows.cell_size / 2);
      if (labelled.empty() || y - labelled.back().second >= min_spacing - 0.01F)
        labelled.emplace_back(row, y);
    }
  }
  return labelled;
}

void draw_pointer_table(const Scene& scene, const ArrayLayout& layout) {
  Canvas& canvas = scene.canvas;
  const Theme& theme = scene.theme;
  const Launch& launch = scene.get_launch();
  const Array& table = launch.arrays[launch.arrays[layout.grid.array].table];
  std::set<i64> highlighted = collect_accessed_rows(scene, layout);
  for (const Request* chain_request : get_dependency_chain(scene.snapshot)) {
    if (scene.conceals_request ||
        &launch.arrays[std::max(get_array_index(launch, *chain_request), 0)] != &table)
      continue;
    for_each_lane(chain_request->mask, [&](int lane) {
      highlighted.insert(scene.get_location(*chain_request, lane).row * table.shape.x +
                         scene.get_location(*chain_request, lane).byte / table.element.bytes);
    });
  }
  const Color pointer_color = table.on_host ? theme.fault : theme.pointer;
  Rect gutter = layout.gutter;
  const Rect connector_area = gutter.cut_right(std::min(34.F, gutter.w / 4));
  const Rect outer = gutter.cut_left(layout.table_depth > 1 ? gutter.w * 0.42F : 0);
  const auto format_entry_name = [&](i64 row) {
    return table.rank > 1
               ? std::format("{}[{}][{}]", table.name, row / table.shape.x, row % table.shape.x)
               : std::format("{}[{}]", table.name, row);
  };
  const bool has_label_height = layout.rows.cell_size >= 14;
  if (!has_label_height) {
    const Rect labels = gutter.cut_left(gutter.w * 0.75F, 4);
    for (const auto& [row, y] : select_labelled_rows(layout.rows, 16))
      canvas.draw_label({labels.x, y, labels.w, 0}, format_entry_name(row),
                        {theme.dim, 12, Font::mono, Align::right});
  }
  i64 last_slice = -1;
  for (const auto& [row, y] :
       select_labelled_rows(layout.rows, std::max(to_float(layout.rows.cell_size), 3.F))) {
    const Rect box = Rect{gutter.x, y, gutter.w, 0}.grow_to(
        0, std::max(to_float(layout.rows.cell_size), 3.F) - (has_label_height ? 3.F : 1.F));
    const bool is_highlighted = highlighted.contains(row);
    canvas.fill_rect(box, is_highlighted ? pointer_color : theme.control, has_label_height ? 3 : 0);
    if (has_label_height)
      canvas.draw_label(
          box.shrink_by(2, 0), format_entry_name(row),
          {is_highlighted ? theme.on_accent : theme.dim, 12, Font::mono, Align::centre});
    if (is_highlighted && has_label_height) {
      canvas.draw_arrow({connector_area.x, y}, {connector_area.get_right() - 1, y}, pointer_color,
                        2);
    } else {
      canvas.draw_line({connector_area.x, y}, {connector_area.get_right() - 3, y},
                       is_highlighted ? pointer_color : theme.control);
    }
    const i64 slice = row / table.shape.x;
    const bool is_slice_highlighted = highlighted.lower_bound(slice * table.shape.x) !=
                                      highlighted.lower_bound((slice + 1) * table.shape.x);
    if (layout.table_depth < 2 || !has_label_height || (is_slice_highlighted && !is_highlighted) ||
        std::exchange(last_slice, slice) == slice)
      continue;
    const Rect first{outer.x, box.y, outer.w - 20, box.h};
    canvas.fill_rect(first, is_slice_highlighted ? pointer_color : theme.control, 3);
    canvas.draw_label(
        first, std::format("{}[{}]", table.name, slice),
        {is_slice_highlighted ? theme.on_accent : theme.dim, 12, Font::mono, Align::centre});
    canvas.draw_arrow({first.get_right(), y}, {gutter.x, y},
                      is_slice_highlighted ? pointer_color : theme.control, 2);
  }
}

// Draws a bracket over or under [from, to], with `text` centred or shifted left to fit.
float draw_span(const Scene& scene, Rect band, float from, float to, const std::string& text,
                bool opens_down, float text_end) {
  const float y = opens_down ? band.get_bottom() - 5 : band.y + 6;
  const float tick = opens_down ? 5 : -5;
  scene.canvas.draw_polyline(
      std::array<Point, 4>{{{from, y + tick}, {from, y}, {to, y}, {to, y + tick}}}, scene.theme.dim,
      1);
  const TextStyle style{scene.theme.text, 13};
  const float width = std::min(scene.canvas.measure_text(text, style), text_end - band.x);
  const float left = std::max(std::min((from + to - width) / 2, text_end - width), band.x);
  const Rect area{left, opens_down ? y - 19 : y - 7, width + 0.5F, 16};
  if (!opens_down) scene.canvas.fill_rect(area.shrink_by(-6, 0), scene.theme.panel);
  scene.canvas.draw_label(area, text, style);
  return left;
}

std::string describe_row(const Array& array, const ArrayGrid& grid) {
  if (grid.transposed)
    return std::format("{}; each column is {} side by side in memory",
                       format_count(grid.column_count, "column"),
                       format_element_count(array.element, array.shape.x));
  if (grid.wrap_bytes > 0) {
    const std::string elements_label = format_element_count(array.element, array.shape.x);
    if (grid.row_count == 1)
      return std::format("{} = {}", elements_label, format_count(array.get_row_bytes(), "byte"));
    return std::format("{} in one line, drawn {} to a {}", elements_label,
                       format_integer(grid.wrap_bytes / array.element.bytes),
                       grid.wrap_is_width ? "row" : "line");
  }
  std::string members;
  for (const Field& field : array.element.fields) {
    if (grid.cell_bytes < array.element.bytes && array.element.fields.size() <= 6)
      members += (members.empty() ? " {" : ", ") + field.name;
  }
  return std::format("{}{}{}{} = {}{}", array.ragged ? "up to " : "",
                     format_element_count(array.element, array.shape.x), members,
                     members.empty() ? "" : "}", format_count(array.get_row_bytes(), "byte"),
                     array.has_separate_rows() ? ", one cudaMalloc each" : "");
}

}  // namespace

void draw_row_labels(const Scene& scene, const ArrayLayout& layout) {
  if (layout.table_depth > 0) {
    draw_pointer_table(scene, layout);
    return;
  }
  const ArrayGrid& grid = layout.grid;
  const Array& array = scene.get_launch().arrays[grid.array];
  const std::set<i64> highlighted = collect_accessed_rows(scene, layout);
  for (const auto& [row, y] :
       select_labelled_rows(layout.rows, layout.rows.cell_size >= 14 ? 14 : 22)) {
    const std::string text =
        array.rank == 3 ? std::format("z {}, row {}", row / array.shape.y, row % array.shape.y)
        : grid.wrap_bytes > 0 && !grid.wrap_is_width
            ? std::format("[{}]", row * grid.wrap_bytes / array.element.bytes)
            : std::format("{} {}", grid.transposed ? "row" : get_row_label(array), row);
    scene.canvas.draw_label({layout.gutter.x, y, layout.gutter.w - 8, 0}, text,
                            {highlighted.contains(row) ? scene.theme.text : scene.theme.dim, 13,
                             Font::plain, Align::right});
  }
}

void draw_dimensions(const Scene& scene, const ArrayLayout& layout, Rect above, Rect below,
                     float min_text_x) {
  const ArrayGrid& grid = layout.grid;
  const Array& array = scene.get_launch().arrays[grid.array];
  const Axis& columns = layout.columns;
  const Rect corner = above.cut_left(layout.gutter.w);
  if (layout.table_depth > 0) {
    const bool on_host = scene.get_launch().arrays[array.table].on_host;
    scene.canvas.draw_label(
        {corner.x, corner.y, corner.w - (on_host ? 4.F : 30.F), 18},
        on_host                  ? "table, in host memory"
        : layout.table_depth > 1 ? "pointer tables"
                                 : "pointer table",
        {on_host ? scene.theme.fault : scene.theme.text, 13, Font::plain, Align::centre});
  }
  above.cut_left(std::max(min_text_x - above.x, 0.F));
  const double first = columns.segments.front().first;
  const Axis::Segment last_segment = columns.padding.value_or(columns.segments.back());
  const double last = last_segment.first + last_segment.count;
  const auto data = static_cast<double>(grid.data_column_count);
  const float data_end = columns.get_clamped_position(data);
  float text_end = above.get_right();
  if (array.get_padding_bytes() > 0 && last > data) {
    text_end =
        draw_span(scene, above, data_end + 1, std::max(columns.get_end(), data_end + 2),
                  std::format("{} of padding", format_count(array.get_padding_bytes(), "byte")),
                  true, text_end) -
        14;
  }
  if (first < data) {
    const i64 cells_per_element = array.element.bytes / grid.cell_bytes;
    const std::string range_prefix = std::format(
        "columns {} to {} of ", format_integer(static_cast<i64>(first) / cells_per_element),
        format_integer(static_cast<i64>(std::min(last, data) - 1) / cells_per_element));
    draw_span(scene, above, columns.get_start(), data_end - 1,
              (first > 0 || last + 0.01 < data ? range_prefix : "") + describe_row(array, grid),
              true, text_end);
  }
  if (below.h == 0) return;
  std::string text =
      array.has_separate_rows()
          ? std::format("{} of {}", format_count(array.shape.z, "slice"),
                        format_count(array.shape.y, "row"))
          : std::format("pitch: {}, row to row", format_count(array.pitch_bytes, "byte"));
  if (array.rank == 3 && !array.has_separate_rows())
    text += std::format("; {}, slice to slice", format_integer(array.pitch_bytes * array.shape.y));
  if (first > 0 || last + 0.01 < static_cast<double>(grid.column_count)) {
    scene.canvas.draw_label(below, text, {scene.theme.text, 13, Font::plain, Align::centre});
  } else {
    draw_span(scene, below, columns.get_start(), columns.get_end(), text, false, below.get_right());
  }
}

void draw_address_line(const Scene& scene, const ArrayLayout& layout, Rect area) {
  if (layout.request == nullptr) return;
  Canvas& canvas = scene.canvas;
  const Theme& theme = scene.theme;
  const Request& request = *layout.request;
  const Array& array = scene.get_launch().arrays[layout.grid.array];
  const auto get_row_address = [&](i64 row) {
    return static_cast<double>(
        scene.snapshot.placement->get_row_address(scene.get_launch(), layout.grid.array, row));
  };

  // The accessed rows and a few neighbours, each positioned by its device address.
  std::set<i64> rows;
  const auto is_inside = [&](int lane) {
    return scene.get_location(request, lane).array == layout.grid.array &&
           (request.faulted >> lane & 1) == 0;
  };
  for_each_lane(request.mask, [&](int lane) {
    if (is_inside(lane)) rows.insert(scene.get_location(request, lane).row);
  });
  if (rows.empty()) return;
  const i64 first = array.get_row_count() <= 12 ? 0 : *rows.begin() / 4 * 4;
  const i64 end = std::min(array.get_row_count() <= 12 ? 12 : round_up(*rows.rbegin() + 1, 4),
                           array.get_row_count());
  for (i64 row = first; row < end && end - first <= 80; ++row) rows.insert(row);
  const double low = get_row_address(std::ranges::min(rows, {}, get_row_address));
  const double high = get_row_address(std::ranges::max(rows, {}, get_row_address)) +
                      static_cast<double>(array.pitch_bytes);

  area.cut_top(6);
  canvas.draw_label(area.cut_left(std::max(layout.gutter.w, 70.F)).shrink_by(4, 0), "in memory",
                    {theme.dim, 13, Font::plain, Align::right});
  const Rect bar = area.shrink_by(0, 3);
  const auto address_to_x = [&](double byte_address) {
    return bar.x + to_float((byte_address - low) / (high - low)) * bar.w;
  };
  canvas.draw_line({bar.x, bar.get_bottom() + 2}, {bar.get_right(), bar.get_bottom() + 2},
                   theme.faint);
  for (const i64 row : rows) {
    const float x = address_to_x(get_row_address(row));
    const Rect data =
        Rect{x, bar.y,
             address_to_x(get_row_address(row) + static_cast<double>(array.get_row_bytes(row))) - x,
             bar.h}
            .grow_to(2, 0);
    canvas.fill_rect(data, row % 2 == 0 ? theme.cell : theme.cell_in_block);
    if (array.get_padding_bytes() > 0)
      canvas.draw_hatch(
          {data.get_right(), bar.y,
           address_to_x(get_row_address(row) + static_cast<double>(array.pitch_bytes)) -
               data.get_right(),
           bar.h},
          theme.faint);
  }
  std::vector<Rect> ticks;
  for_each_lane(request.mask, [&](int lane) {
    if (!is_inside(lane)) return;
    const ArrayLocation location = scene.get_location(request, lane);
    const double byte_address = get_row_address(location.row) + static_cast<double>(location.byte);
    const Rect tick{
        address_to_x(byte_address), bar.y,
        std::max(address_to_x(byte_address + static_cast<double>(scene.get_site(request).bytes)) -
                     address_to_x(byte_address),
                 2.F),
        bar.h};
    canvas.fill_rect(lane == scene.hover.lane ? tick.shrink_by(-1, -3) : tick,
                     scene.get_lane_color(request, lane));
    ticks.push_back(tick);
    scene.handle_lane_hover(tick.grow_to(5, 0), &request, lane);
  });
  for (const i64 row : rows) {
    const Rect data{
        address_to_x(get_row_address(row)), bar.y,
        address_to_x(get_row_address(row) + static_cast<double>(array.get_row_bytes(row))) -
            address_to_x(get_row_address(row)),
        bar.h};
    const std::string text =
        std::format("{} {}", get_row_label(array), array.rank == 3 ? row % array.shape.y : row);
    const bool is_covered = std::ranges::any_of(ticks, [&](const Rect& tick) {
      return tick.shrink_by(-28, 0).contains(data.get_centre());
    });
    if (data.w > 44 && !is_covered)
      canvas.draw_label(data, text, {theme.dim, 12, Font::plain, Align::centre});
  }
}

}  // namespace wg
