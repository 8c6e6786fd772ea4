// Draws each resource of one SM as a bar of blocks, and the block that does not fit.
#include "analysis/performance/hierarchy.hpp"
#include "base/text.hpp"
#include "draw/performance/performance_views.hpp"

namespace wg {
namespace {

std::string describe_usage(const Occupancy& occupancy, SmResource resource) {
  const Occupancy::Usage& usage = occupancy.get_usage(resource);
  switch (resource) {
    case SmResource::warps:
      return std::format("{} a block, of {}", usage.per_block, usage.capacity);
    case SmResource::registers: return std::format("{} a thread", occupancy.register_count);
    case SmResource::shared_memory:
      return std::format("{} KiB a block, of {}",
                         format_short_number(compute_ratio(usage.per_block, 1024)),
                         usage.capacity >> 10);
    case SmResource::blocks: break;
  }
  return std::format("{} in all", usage.capacity);
}

void draw_resource(const Scene& scene, Rect row, const Occupancy& occupancy, SmResource resource) {
  constexpr float kOverflowWidth = 60;
  const Theme& theme = scene.theme;
  const Occupancy::Usage& usage = occupancy.get_usage(resource);
  const bool is_limit = usage.max_blocks == occupancy.blocks_per_sm;
  std::string title = get_resource_title(resource);
  title[0] = static_cast<char>(std::toupper(title[0]));
  scene.canvas.draw_label(
      row.cut_left(104, 4), title,
      {is_limit ? theme.warn : theme.text, 14, is_limit ? Font::bold : Font::plain});
  scene.canvas.draw_label(row.cut_left(126, 6), describe_usage(occupancy, resource),
                          {theme.dim, 12});
  row = row.shrink_by(0, row.h * 0.12F);
  const Rect track{row.x, row.y, row.w - kOverflowWidth, row.h};
  scene.canvas.fill_rect(track, theme.recessed, 3);
  const float width = track.w * to_float(compute_ratio(usage.per_block, usage.capacity));
  for (i64 block = 0; block < occupancy.blocks_per_sm; ++block) {
    scene.canvas.fill_rect(row.cut_left(width).shrink_by(width > 4 ? 1 : 0, 1),
                           block < occupancy.resident_blocks ? theme.accent : theme.cell_in_block,
                           2);
  }
  if (is_limit) {
    const Rect next = row.cut_left(width).shrink_by(1, 1);
    scene.canvas.draw_hatch(next, theme.warn);
    scene.canvas.draw_outline(next, theme.warn, 2, 1.5F);
  }
  scene.canvas.draw_line({track.get_right(), track.y - 2},
                         {track.get_right(), track.get_bottom() + 2}, theme.text, 1.5F);
}

}  // namespace

void draw_occupancy(const Scene& scene, Rect area, const Prediction& prediction) {
  const Theme& theme = scene.theme;
  const Occupancy& occupancy = prediction.occupancy;
  scene.canvas.draw_label(area.cut_top(22, 4), describe_occupancy(prediction),
                          {theme.text, 15, Font::bold});
  Rect legend = area.cut_bottom(16, 3);
  draw_swatch(scene, legend, theme.accent, "a block");
  if (occupancy.resident_blocks < occupancy.blocks_per_sm)
    draw_swatch(scene, legend, theme.cell_in_block, "room that the grid leaves empty");
  draw_swatch(scene, legend, theme.warn, "the block that does not fit");
  scene.canvas.draw_label(legend, "one SM of the " + prediction.profile.name,
                          {theme.dim, 12, Font::plain, Align::right});
  const float height = std::min(area.h / kSmResourceCount, 64.F);
  for (int resource = 0; resource < kSmResourceCount; ++resource)
    draw_resource(scene, area.cut_top(height), occupancy, static_cast<SmResource>(resource));
}

}  // namespace wg
