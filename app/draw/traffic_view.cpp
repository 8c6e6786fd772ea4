// Draws the traffic at each level, from the bytes that threads request to the bytes that DRAM
// transfers.
#include "base/text.hpp"
#include "draw/views.hpp"

namespace wg {

void draw_traffic(const Scene& scene, Rect area, const std::optional<HardwareCounters>& counters) {
  Canvas& canvas = scene.canvas;
  const Theme& theme = scene.theme;
  const auto& totals = scene.snapshot.totals;
  if (!totals || !totals->complete) {
    canvas.draw_label(area, totals ? "The launch did not run to its end." : "Counting…",
                      {theme.dim, 14, Font::plain, Align::centre});
    return;
  }
  struct TrafficLevel {
    std::string name;
    i64 bytes;
    Color color;
    std::string source;
  };
  const Traffic traffic = totals->sum_traffic();
  const char* source = totals->exact ? "emulated" : "estimated";
  const bool has_overfetch =
      10 * traffic.requested_sectors * kSectorBytes > 11 * traffic.requested_bytes;
  std::vector<TrafficLevel> levels{
      {"Bytes the threads ask for", traffic.requested_bytes, theme.accent, source},
      {"Sectors the warps request", traffic.requested_sectors * kSectorBytes,
       has_overfetch ? theme.warn : theme.bar, source},
      {"Distinct within each block", traffic.block_sectors * kSectorBytes, theme.bar, source}};
  if (counters)
    levels.push_back({std::format("Asked of L2 (L1 hits {:.0f}%)", 100 * counters->l1_hit_rate),
                      counters->l2_bytes, theme.good, "measured"});
  if (totals->exact)
    levels.push_back(
        {"Distinct in the launch", traffic.launch_sectors * kSectorBytes, theme.bar, source});
  if (counters)
    levels.push_back({std::format("Moved by DRAM (L2 hits {:.0f}%)", 100 * counters->l2_hit_rate),
                      counters->dram_bytes, theme.good, "measured"});

  std::string summary = 2 * traffic.requested_sectors > 3 * traffic.block_sectors
                            ? "Warps of one block ask for the same sectors, and a cache can serve "
                              "the repeats: time may grow less than sectors do."
                            : "Hardly any sector is asked for twice in a block, so its cache has "
                              "little to give back.";
  if (counters) {
    summary = std::format(
        "The GPU counted {} and {}{}.", format_count(counters->requests, "request"),
        format_count(counters->sectors, "sector"),
        counters->wavefronts > 0 ? std::format(", and {} in shared memory",
                                               format_count(counters->wavefronts, "wavefront"))
                                 : "");
  }
  const TextStyle style{theme.dim, 13};
  canvas.draw_paragraph(area.cut_bottom(canvas.measure_wrapped_height(area.w, summary, style), 4),
                        summary, style);
  const i64 max_bytes = std::ranges::max(levels, {}, &TrafficLevel::bytes).bytes;
  const float height = std::min(area.h / to_float(levels.size()), 64.F);
  for (const TrafficLevel& level : levels) {
    Rect row = area.cut_top(height);
    canvas.draw_label(row.cut_left(std::min(200.F, row.w * 0.36F), 8), level.name,
                      {theme.text, 14});
    canvas.draw_label(row.cut_right(62), level.source,
                      {theme.faint, 12, Font::plain, Align::right});
    const Rect bar = row.cut_left(
        std::max((row.w - 84) * to_float(compute_ratio(level.bytes, max_bytes)), 2.F), 8);
    canvas.fill_rect(bar.shrink_by(0, height * 0.2F), level.color, 3);
    canvas.draw_label(row, format_bytes(level.bytes), {theme.text, 14, Font::bold});
  }
}

}  // namespace wg
