// Draws a row for each warp of one scheduler, and a last row for the scheduler itself.
#include <cmath>

#include "analysis/performance/warp_timeline.hpp"
#include "base/text.hpp"
#include "draw/performance/performance_views.hpp"

namespace wg {
namespace {

// By WarpInterval::Wait.
constexpr std::array kWaitNames{"", "the SM", "L2", "DRAM", "a barrier"};

Color get_wait_color(const Theme& theme, WarpInterval::Wait wait) {
  const Color color =
      wait == WarpInterval::Wait::barrier
          ? theme.dim
          : get_level_color(theme, static_cast<MemoryLevel>(static_cast<int>(wait) - 1));
  return color.blend_with(theme.panel, 0.45F);
}

void show_wait_tooltip(const Scene& scene, const WarpInterval& interval) {
  scene.hover.tooltip = {std::format("Waits {:.0f} cycles for {}", interval.wait_cycles,
                                     kWaitNames[static_cast<int>(interval.wait)])};
  if (interval.line > 0)
    scene.hover.tooltip.push_back(std::format("Line {} needs the result.", interval.line));
  scene.hover.tooltip_color = scene.theme.text;
}

}  // namespace

void draw_warp_timeline(const Scene& scene, Rect area, const Prediction& prediction) {
  Canvas& canvas = scene.canvas;
  const Theme& theme = scene.theme;
  const WarpTimeline timeline = schedule_warps(prediction.warp_intervals);
  canvas.draw_label(
      area.cut_top(20, 3),
      std::format("With {}, this scheduler issues in {:.0f}% of its first {} cycles.",
                  format_count(std::ssize(timeline.warps), "warp"), 100 * timeline.busy_fraction,
                  format_integer(std::lround(timeline.end_cycles))),
      {theme.text, 15, Font::bold});
  Rect legend = area.cut_bottom(16, 3);
  draw_swatch(scene, legend, theme.accent, "issues; waits for:");
  for (int wait = 1; wait < std::ssize(kWaitNames); ++wait)
    draw_swatch(scene, legend, get_wait_color(theme, static_cast<WarpInterval::Wait>(wait)),
                kWaitNames[wait]);
  canvas.draw_label(legend, std::format("predicted for an idle {}", prediction.profile.name),
                    {theme.dim, 12, Font::plain, Align::right});
  Rect names = area.cut_left(66, 4);
  const Rect busy_row = area.cut_bottom(12, 4);
  canvas.draw_label(names.cut_bottom(14, 2), "Scheduler", {theme.dim, 12});
  canvas.draw_label(names.cut_top(14), "Warps", {theme.dim, 12});
  canvas.fill_rect(busy_row, theme.recessed);
  const float height = std::min(area.h / to_float(timeline.warps.size()), 34.F);
  const auto get_box = [&](Rect row, float start_cycles, float cycles) {
    const float start = std::min(start_cycles / timeline.end_cycles, 1.F);
    const float end = std::min((start_cycles + cycles) / timeline.end_cycles, 1.F);
    return Rect{row.x + start * row.w, row.y, (end - start) * row.w, row.h};
  };
  for (const std::vector<WarpTimeline::Span>& spans : timeline.warps) {
    const Rect row = area.cut_top(height).shrink_by(0, height > 6 ? 1 : 0.5F);
    for (const auto& [start_cycles, interval] : spans) {
      if (interval.wait != WarpInterval::Wait::none) {
        const Rect wait = get_box(row, start_cycles + interval.issue_cycles, interval.wait_cycles);
        canvas.fill_rect(wait.shrink_by(0, row.h * 0.2F), get_wait_color(theme, interval.wait));
        if (wait.contains(scene.hover.position)) show_wait_tooltip(scene, interval);
      }
      for (const Rect track : {row, busy_row})
        canvas.fill_rect(get_box(track, start_cycles, interval.issue_cycles).grow_to(1, 0),
                         theme.accent);
    }
  }
}

}  // namespace wg
