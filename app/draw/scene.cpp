#include "draw/scene.hpp"

#include <cmath>

#include "analysis/element_names.hpp"
#include "base/text.hpp"

namespace wg {

Color Scene::get_lane_color(const Request& request, int lane) const {
  if ((request.faulted >> lane & 1) != 0) return theme.fault;
  const Color color =
      is_pointer_load(snapshot, request) ? theme.pointer : theme.get_lane_color(lane);
  return hover.lane < 0 || request.addresses[hover.lane] == request.addresses[lane]
             ? color
             : color.blend_with(theme.panel, 0.45F);
}

void Scene::handle_lane_hover(Rect area, const Request* request, int lane) const {
  if (!area.contains(hover.position)) return;
  const Dim3 block = get_launch().block;
  const i64 thread = i64{snapshot.request_id.warp} * kWarpSize + lane;
  hover.next_lane = lane;
  hover.tooltip_color = theme.get_lane_color(lane);
  hover.tooltip = {std::format("lane {}: threadIdx {}", lane,
                               format_position(block.get_position(thread), block.get_rank()))};
  if (thread >= block.get_count()) {
    hover.tooltip = {
        std::format("lane {}: no thread", lane),
        std::format("the block has only {}", format_count(block.get_count(), "thread"))};
  } else if (request == nullptr || !request->is_active(lane)) {
    hover.tooltip.emplace_back("takes no part in this request");
  } else if (const ArrayLocation location = get_location(*request, lane); location.array >= 0) {
    const Array& array = get_launch().arrays[location.array];
    const ElementIndex cell = get_element_index(array, location.row, location.byte);
    hover.tooltip.push_back(
        array.rank == 1 || array.table >= 0 || array.space == Space::shared
            ? format_location(get_launch(), location)
            : std::format("{}{} {}, {} {}",
                          array.rank == 3 ? std::format("slice {}, ", cell.plane) : "",
                          get_row_label(array), cell.row, get_column_label(array), cell.column));
    for (std::string& line :
         format_address_calculation(get_launch(), *snapshot.placement, location))
      hover.tooltip.push_back(std::move(line));
  }
}

std::array<Rect, kWarpSize> Scene::draw_lanes(Rect area, const Request* request) const {
  std::array<Rect, kWarpSize> boxes;
  const float step = area.w / kWarpSize;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const Rect slot{area.x + to_float(lane) * step, area.y, step, area.h};
    const Rect box = boxes[lane] = slot.shrink_by(std::min(1.F, step / 12), 0);
    const bool active = request != nullptr && request->is_active(lane);
    if (active) {
      canvas.fill_rect(
          box, (request->faulted >> lane & 1) != 0 ? theme.fault : theme.get_lane_color(lane), 3);
    } else {
      canvas.draw_outline(box, theme.faint, 3, 1);
    }
    if (lane == hover.lane) canvas.draw_outline(box.shrink_by(-1.5F, -1.5F), theme.text, 4, 2);
    canvas.draw_text(
        box.get_centre(), std::to_string(lane),
        {active ? theme.on_lane : theme.faint, std::floor(std::min(step * 0.64F, area.h * 0.62F)),
         Font::bold, Align::centre});
    handle_lane_hover(slot, request, lane);
  }
  return boxes;
}

void Scene::draw_connector(Rect lane_box, Point to, int lane, Color color, float opacity) const {
  const Point from{lane_box.get_centre().x, lane_box.get_bottom()};
  const float control_offset = std::min((to.y - from.y) * 0.6F, 40.F);
  const bool is_highlighted = lane == hover.lane;
  canvas.draw_curve(
      from, {from.x, from.y + control_offset}, {to.x, to.y - control_offset}, to,
      is_highlighted ? color : color.scale_alpha(hover.lane < 0 ? opacity : opacity / 3),
      is_highlighted ? 2.4F : 1.1F);
}

void Scene::draw_legend(Rect area, const std::vector<LegendKey>& keys) const {
  const bool is_store = snapshot.get_request() != nullptr &&
                        get_site(*snapshot.get_request()).kind == AccessKind::store;
  const char* labels[] = {"used by a lane", is_store ? "touched, not written" : "fetched, not used",
                          "padding",        "pointer",
                          "fault",          "other warps, in the array"};
  for (const LegendKey key : keys) {
    const Rect swatch = area.cut_left(12, 5).shrink_by(0, (area.h - 12) / 2);
    if (key == LegendKey::block) canvas.fill_rect(swatch, theme.cell_in_block, 2);
    if (key == LegendKey::padding) canvas.draw_hatch(swatch, theme.dim);
    if (key == LegendKey::waste || key == LegendKey::pointer || key == LegendKey::fault) {
      canvas.fill_rect(swatch,
                       key == LegendKey::waste     ? theme.waste
                       : key == LegendKey::pointer ? theme.pointer
                                                   : theme.fault,
                       2);
    }
    for (int part = 0; key == LegendKey::lanes && part < 3; ++part)
      canvas.fill_rect({swatch.x + to_float(4 * part), swatch.y, 4, swatch.h},
                       theme.sample_gradient(to_float(part) / 2));
    area.cut_left(canvas.draw_label(area, labels[static_cast<int>(key)], {theme.dim, 13}), 16);
  }
}

}  // namespace wg
