// Draws the warp's lanes connected to shared memory's 32 banks, with the wavefronts stacked below.
#include <cmath>

#include "base/text.hpp"
#include "draw/views.hpp"

namespace wg {

void draw_banks(const Scene& scene, Rect area) {
  Canvas& canvas = scene.canvas;
  const Theme& theme = scene.theme;
  const Request& request = *scene.snapshot.get_request();
  const Site& site = scene.get_site(request);
  const Wavefronts wavefronts = get_request_wavefronts(scene.snapshot, request);

  const Rect caption_area = area.cut_bottom(21, 2);
  const Rect gutter = area.cut_left(46);
  const Rect lane_row = area.cut_top(std::clamp(area.h * 0.14F, 19.F, 34.F));
  const auto lanes = scene.draw_lanes(lane_row, &request);
  area.cut_top(area.h * (wavefronts.count > 4 ? 0.16F : 0.3F));
  const Rect header = area.cut_top(15, 1);
  const float column_width = area.w / kBankCount;
  const float row_height = std::min(area.h / to_float(wavefronts.count), 40.F);
  const auto draw_row_label = [&](float y, std::string_view text) {
    canvas.draw_label({gutter.x, y, gutter.w - 6, 0}, text,
                      {theme.dim, 12, Font::plain, Align::right});
  };
  draw_row_label(lane_row.get_centre().y, "lane");
  draw_row_label(header.get_centre().y, "bank");
  draw_row_label(area.y + std::max(row_height / 2, 6.F), "wave 1");
  for (int wavefront = 1; wavefront < wavefronts.count; ++wavefront) {
    if (row_height >= 13 || wavefront + 1 == wavefronts.count)
      draw_row_label(area.y + to_float(wavefront + 1) * row_height - std::max(row_height / 2, 6.F),
                     std::to_string(wavefront + 1));
  }
  for (int bank = 0; bank < kBankCount; ++bank) {
    const float x = area.x + to_float(bank) * column_width;
    canvas.draw_text(
        {x + column_width / 2, header.get_centre().y}, std::to_string(bank),
        {theme.dim, std::floor(std::min(column_width * 0.62F, 12.F)), Font::plain, Align::centre});
    canvas.fill_rect(
        Rect{x, area.y, column_width, row_height * to_float(wavefronts.count)}.shrink_by(1, 0),
        theme.cell, 2);
  }
  // Wavefronts beyond the minimum are caused by bank conflicts.
  if (wavefronts.count > wavefronts.min_count) {
    canvas.fill_rect({area.x, area.y + row_height * to_float(wavefronts.min_count), area.w,
                      row_height * to_float(wavefronts.count - wavefronts.min_count)},
                     theme.waste.scale_alpha(0.4F), 2);
  }
  for (int lane = kWarpSize - 1; lane >= 0; --lane) {
    if (!request.is_active(lane)) continue;
    const float x = area.x + to_float(get_bank_index(request.addresses[lane])) * column_width;
    const Rect box = scene.animate_lane(
        LaneAnimator::kWarpTrack, lane,
        {x, area.y + to_float(wavefronts.by_lane[lane]) * row_height,
         column_width * to_float(std::max<i64>(site.bytes / kBankBytes, 1)), row_height});
    canvas.fill_rect(box.shrink_by(1, row_height > 5 ? 1 : 0.2F),
                     scene.get_lane_color(request, lane), row_height > 8 ? 2 : 0);
    if (row_height >= 14)
      canvas.draw_text(box.get_centre(), std::to_string(lane),
                       {theme.on_lane, std::floor(std::min(column_width * 0.62F, 12.F)), Font::bold,
                        Align::centre});
    scene.draw_connector(lanes[lane], {box.x + column_width / 2, header.y}, lane,
                         theme.get_lane_color(lane), 0.7F);
    scene.handle_lane_hover(box, &request, lane);
  }
  const std::string conflict_text =
      wavefronts.count > wavefronts.min_count
          ? std::format(" where {} would do: {} lost to conflicts", wavefronts.min_count,
                        wavefronts.count - wavefronts.min_count)
          : ", the fewest possible";
  const std::string merge_text =
      site.instruction.merged
          ? std::format(". The assembler merges neighbouring accesses into {} bytes", site.bytes)
          : ". A wavefront takes one word from each bank";
  canvas.draw_label(caption_area,
                    format_count(wavefronts.count, "wavefront") + conflict_text + merge_text,
                    {theme.text, 14});
}

}  // namespace wg
