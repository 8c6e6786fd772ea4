// Draws a block's threads, coloured by warp.
#include <cmath>

#include "base/text.hpp"
#include "draw/views.hpp"

namespace wg {

int draw_threads(const Scene& scene, Rect area) {
  Canvas& canvas = scene.canvas;
  const Theme& theme = scene.theme;
  const Dim3 block = scene.get_launch().block;
  const int warp_count = scene.get_launch().get_warps_per_block();
  const i64 idle_lane_count = i64{warp_count} * kWarpSize - block.get_count();
  canvas.draw_label(
      area.cut_bottom(21, 2),
      std::format("{} threads make {}, counted with x fastest{}", format_dim3(block, " × "),
                  format_count(warp_count, "warp"),
                  idle_lane_count > 0 ? std::format("; {} of the last warp {} idle",
                                                    format_count(idle_lane_count, "lane"),
                                                    idle_lane_count == 1 ? "stays" : "stay")
                                      : ""),
      {theme.text, 14});

  // A one-dimensional or oversized block is drawn one warp per row; otherwise the z slices are side
  // by side.
  const bool is_linear =
      block.get_rank() == 1 || block.x > 64 || block.y > 32 || block.x * block.z > 96;
  const Dim3 drawn_shape = is_linear ? Dim3{kWarpSize, warp_count, 1} : block;
  const i64 idle_rows = is_linear ? 0 : ceil_div(idle_lane_count, drawn_shape.x * drawn_shape.z);
  const Rect gutter = area.cut_left(58);
  const Rect top = area.cut_top(16);
  const float width = std::min(
      area.w / (to_float(drawn_shape.x * drawn_shape.z) + to_float(drawn_shape.z - 1) * 0.6F),
      44.F);
  const float height =
      std::min(area.h / to_float(drawn_shape.y + idle_rows), std::max(width, 22.F));
  const auto get_slice_x = [&](i64 z) {
    return area.x + to_float(z) * (to_float(drawn_shape.x) + 0.6F) * width;
  };
  for (i64 z = 0; z < drawn_shape.z; ++z) {
    canvas.draw_label({get_slice_x(z), top.y, to_float(drawn_shape.x) * width, top.h},
                      is_linear           ? "lane 0 to 31"
                      : drawn_shape.z > 1 ? std::format("z = {}", z)
                                          : std::format("threadIdx.x, 0 to {}", block.x - 1),
                      {theme.dim, 12});
  }
  for (i64 y = 0; y < drawn_shape.y;
       y +=
       static_cast<i64>(std::bit_ceil(static_cast<u64>(std::ceil(13 / std::max(height, 0.1F)))))) {
    canvas.draw_label({gutter.x, area.y + (to_float(y) + 0.5F) * height, gutter.w - 6, 0},
                      std::format("{} {}", is_linear ? "warp" : "y =", y),
                      {theme.dim, 12, Font::plain, Align::right});
  }

  int hovered_warp = -1;
  for (i64 thread = 0; thread < block.get_count() + idle_lane_count; ++thread) {
    const bool exists = thread < block.get_count();
    const i64 idle_index = thread - block.get_count();
    const Dim3 position = exists || is_linear
                              ? drawn_shape.get_position(thread)
                              : Dim3{idle_index % drawn_shape.x,
                                     drawn_shape.y + idle_index / (drawn_shape.x * drawn_shape.z),
                                     idle_index / drawn_shape.x % drawn_shape.z};
    const Rect slot{get_slice_x(position.z) + to_float(position.x) * width,
                    area.y + to_float(position.y) * height, width, height};
    const Rect box = slot.shrink_by(width > 5 ? 0.7F : 0, height > 5 ? 0.7F : 0.2F);
    const auto warp = static_cast<int>(thread / kWarpSize);
    const auto lane = static_cast<int>(thread % kWarpSize);
    const bool selected = warp == scene.snapshot.request_id.warp;
    if (exists) {
      canvas.fill_rect(box,
                       selected        ? theme.get_lane_color(lane)
                       : warp % 2 == 0 ? theme.cell_in_block
                                       : theme.bar.blend_with(theme.faint, 0.5F),
                       height > 8 ? 2 : 0);
    } else {
      canvas.draw_outline(box, theme.faint, 2, 1);
    }
    if (exists && width >= 16 && height >= 11 && (selected || lane == 0)) {
      canvas.draw_text(
          box.get_centre(), selected ? std::to_string(lane) : std::format("w{}", warp),
          {selected ? theme.on_lane : theme.text,
           std::floor(std::min({width * (selected ? 0.58F : 0.46F), height * 0.8F, 14.F})),
           Font::bold, Align::centre});
    }
    if (selected && lane == scene.hover.lane) canvas.draw_outline(slot, theme.text, 2, 2);
    if (selected) scene.handle_lane_hover(slot, scene.snapshot.get_request(), lane);
    if (selected || !slot.contains(scene.hover.position)) continue;
    hovered_warp = warp;
    scene.hover.tooltip_color = theme.text;
    scene.hover.tooltip = {
        std::format("warp {}, lane {}", warp, lane),
        exists ? std::format("threadIdx {}",
                             format_position(block.get_position(thread), block.get_rank()))
               : "no thread"};
  }
  return hovered_warp;
}

}  // namespace wg
