// Draws the memory hierarchy, the limits on the time, and where a request's sectors come from.
#include <cmath>

#include "analysis/performance/hierarchy.hpp"
#include "base/text.hpp"
#include "draw/performance/performance_views.hpp"

namespace wg {
namespace {

constexpr std::array kLevelNames{"L1", "L2", "DRAM"};

// 0 is the warps, and 3 DRAM.
int get_limit_box(Limit limit) {
  if (limit == Limit::dram) return 3;
  if (is_one_of(limit, {Limit::l2_reads, Limit::l2_writes, Limit::atomics})) return 2;
  return is_one_of(limit, {Limit::l1_wavefronts, Limit::shared_wavefronts}) ? 1 : 0;
}

std::array<std::pair<const char*, std::string>, 4> describe_boxes(const Prediction& prediction) {
  const GpuProfile& profile = prediction.profile;
  const Occupancy& occupancy = prediction.occupancy;
  return {
      {{"Warps",
        std::format("{} of {} per SM", occupancy.resident_blocks * occupancy.warps_per_block,
                    profile.max_warps_per_sm)},
       {"L1", std::format("{} × {} KiB", profile.sm_count, occupancy.l1_bytes >> 10)},
       {"L2", std::format("{} MiB", format_short_number(compute_ratio(profile.l2_bytes, 1 << 20)))},
       {"DRAM", std::format("{:.1f} TB/s", profile.dram_gb_per_s / 1000)}}};
}

// A band whose height is its bytes, with the used part in its middle.
void draw_flow(const Scene& scene, Rect area, const ByteFlow& flow, double max_bytes,
               const char* verb) {
  const float text_size = area.h > 90 ? 15 : 12;
  const float band_height = area.h - text_size - 6;
  const auto draw_band = [&](double bytes, Color color) {
    const float height = bytes < 1 ? 0 : std::max(band_height * to_float(bytes / max_bytes), 1.5F);
    const float top = area.get_bottom() - (band_height + height) / 2;
    scene.canvas.fill_rect({area.x, top, area.w, height}, color);
    return top;
  };
  const float top = draw_band(flow.bytes, scene.theme.waste);
  draw_band(flow.used_bytes, scene.theme.accent);
  scene.canvas.draw_label({area.x + 2, top - text_size - 5, area.w - 4, text_size + 4},
                          std::format("{} {}", format_bytes(std::llround(flow.bytes)), verb),
                          {flow.bytes < 1 ? scene.theme.faint : scene.theme.text, text_size,
                           Font::bold, Align::centre});
  if (!area.contains(scene.hover.position) || flow.bytes < 1) return;
  scene.hover.tooltip = {std::format("{} {}", format_bytes(std::llround(flow.bytes)), verb),
                         std::format("{:.0f}% of it is used.", 100 * flow.used_bytes / flow.bytes)};
  scene.hover.tooltip_color = scene.theme.text;
}

std::string describe_fetcher(const Scene& scene, const SectorSource& source) {
  if (source.level == MemoryLevel::dram) return "this is its first use";
  if (!source.fetcher) return "brought by an earlier block";
  const auto [block, warp, line] = *source.fetcher;
  const RequestId& request_id = scene.snapshot.request_id;
  const Dim3 grid = scene.get_launch().grid;
  if (block != request_id.block) {
    return std::format("brought by block {} on line {}",
                       format_position(grid.get_position(block), grid.get_rank()), line);
  }
  return warp == request_id.warp ? std::format("brought by this warp on line {}", line)
                                 : std::format("brought by warp {} on line {}", warp, line);
}

std::string summarize_sources(const Scene& scene, std::span<const SectorSource> sources) {
  std::vector<std::string> parts;
  for (const MemoryLevel level : {MemoryLevel::l1, MemoryLevel::l2, MemoryLevel::dram}) {
    const auto first = std::ranges::find(sources, level, &SectorSource::level);
    if (first == sources.end()) continue;
    const i64 count = std::ranges::count(sources, level, &SectorSource::level);
    parts.push_back(std::format("{} from {}", count, kLevelNames[static_cast<int>(level)]));
    if (level != MemoryLevel::dram) {
      parts.back() +=
          std::format(" ({}{})", describe_fetcher(scene, *first),
                      std::ranges::count(sources, *first) < count ? ", and others" : "");
    }
  }
  return "This request's sectors: " + join_strings(parts, ", ");
}

}  // namespace

Color get_level_color(const Theme& theme, MemoryLevel level) {
  return level == MemoryLevel::l1   ? theme.good
         : level == MemoryLevel::l2 ? theme.pointer
                                    : theme.warn;
}

void draw_swatch(const Scene& scene, Rect& strip, Color color, std::string_view label) {
  const Rect box = strip.cut_left(11, 5);
  scene.canvas.fill_rect(box.shrink_by(0, (box.h - 11) / 2), color, 2);
  strip.cut_left(scene.canvas.draw_label(strip, label, {scene.theme.dim, 12}), 12);
}

void draw_hierarchy(const Scene& scene, Rect area, const Prediction& prediction,
                    const PredictedTime& time) {
  const Theme& theme = scene.theme;
  Rect legend = area.cut_bottom(16, 3);
  draw_swatch(scene, legend, theme.accent, "used");
  draw_swatch(scene, legend, theme.waste, "moved, not used");
  scene.canvas.draw_label(legend,
                          std::format("predicted for the {}; the limit is {}",
                                      prediction.profile.name, get_limit_phrase(time.bottleneck)),
                          {theme.dim, 12, Font::plain, Align::right});
  const std::array links = compute_hierarchy_links(prediction, time);
  double max_bytes = 1;
  for (const HierarchyLink& link : links)
    max_bytes = std::max({max_bytes, link.read.bytes, link.written.bytes});
  const float box_width = area.w * 0.133F;
  const float link_width = (area.w - 4 * box_width) / 3;
  const float title_size = area.h > 150 ? 24 : 17;
  for (const auto& [index, text] : std::views::enumerate(describe_boxes(prediction))) {
    const Rect box = area.cut_left(box_width);
    scene.canvas.fill_rect(box, theme.control, 5);
    if (index == get_limit_box(time.bottleneck)) scene.canvas.draw_outline(box, theme.warn, 5, 2);
    Rect label = box.shrink_by(3, (box.h - title_size - 24) / 2);
    scene.canvas.draw_label(label.cut_top(title_size + 6), text.first,
                            {theme.text, title_size, Font::bold, Align::centre});
    scene.canvas.draw_label(label, text.second, {theme.dim, 12, Font::plain, Align::centre});
    if (index == std::ssize(links)) break;
    Rect gap = area.cut_left(link_width).shrink_by(0, 2);
    draw_flow(scene, gap.cut_top(gap.h / 2 - 1, 2), links[index].read, max_bytes, "read");
    draw_flow(scene, gap, links[index].written, max_bytes, "written");
  }
}

void draw_sector_sources(const Scene& scene, Rect area, std::span<const SectorSource> sources) {
  const Request* request = scene.snapshot.get_request();
  if (request == nullptr) return;
  if (sources.empty()) {
    const bool is_load = scene.get_site(*request).kind == AccessKind::load;
    scene.canvas.draw_label(area,
                            request->space != Space::global ? "This request stays within the SM."
                            : is_load ? ""
                                      : "This request writes, so all its sectors go on to L2.",
                            {scene.theme.dim, 12});
    return;
  }
  scene.canvas.draw_label(area.cut_top(area.h / 2), summarize_sources(scene, sources),
                          {scene.theme.text, 12});
  const float width = std::min(area.w / to_float(sources.size()), 52.F);
  for (const SectorSource& source : sources) {
    const Rect box = area.cut_left(width).shrink_by(1, 0);
    const std::string name = kLevelNames[static_cast<int>(source.level)];
    scene.canvas.fill_rect(box, get_level_color(scene.theme, source.level), 2);
    scene.canvas.draw_text(box.get_centre(),
                           width > 42                          ? name
                           : source.level == MemoryLevel::dram ? "D"
                                                               : name.substr(1),
                           {scene.theme.on_accent, 11, Font::bold, Align::centre});
    if (!box.contains(scene.hover.position)) continue;
    scene.hover.tooltip = {"Predicted to come from " + name, describe_fetcher(scene, source)};
    scene.hover.tooltip_color = get_level_color(scene.theme, source.level);
  }
}

void draw_limits(const Scene& scene, Rect area, const PredictedTime& time) {
  constexpr float kMinRowHeight = 17;
  constexpr std::size_t kMaxRowCount = 6;
  const Theme& theme = scene.theme;
  if (area.h < 20 + kMinRowHeight) return;
  scene.canvas.draw_label(area.cut_top(20), "TIME THAT EACH PART WOULD TAKE ALONE, PREDICTED",
                          {theme.dim, 12, Font::bold});
  std::vector<Limit> limits = rank_limits(time);
  limits.resize(
      std::min({limits.size(), kMaxRowCount, static_cast<std::size_t>(area.h / kMinRowHeight)}));
  const float height = std::min(area.h / to_float(limits.size()), 32.F);
  const float size = height > 26 ? 15 : 13;
  for (const Limit limit : limits) {
    Rect row = area.cut_top(height);
    const bool is_bottleneck = limit == time.bottleneck;
    const TextStyle style{is_bottleneck ? theme.text : theme.dim, size,
                          is_bottleneck ? Font::bold : Font::plain};
    scene.canvas.draw_label(row.cut_left(size * 10, 6), get_limit_title(limit), style);
    const double fraction = time.get_limit_us(limit) / std::ranges::max(time.limit_us);
    const Rect bar = row.cut_left(std::max((row.w - size * 4.6F) * to_float(fraction), 2.F), 6);
    scene.canvas.fill_rect(bar.shrink_by(0, height * 0.16F), is_bottleneck ? theme.warn : theme.bar,
                           3);
    scene.canvas.draw_label(row, format_duration(time.get_limit_us(limit)), style);
  }
}

}  // namespace wg
