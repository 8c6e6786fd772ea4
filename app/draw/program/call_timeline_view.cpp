// Draws a program's calls from left to right, each in the row of its stream.
#include "base/text.hpp"
#include "draw/program/program_views.hpp"

namespace wg {
namespace {

constexpr float kRowNameWidth = 66;
constexpr float kRowHeight = 28;
constexpr float kMinRowHeight = 17;
constexpr float kMaxRowsHeight = 140;
constexpr float kOverviewHeight = 9;
constexpr float kBoxGap = 8;
constexpr float kPadding = 9;
constexpr float kMaxLabelWidth = 230;
constexpr float kTextSize = 13;

std::string format_label(const TimelineEntry& entry) {
  return entry.call_count > 1
             ? std::format("{} × {}", entry.label, format_integer(entry.call_count))
             : entry.label;
}

TextStyle make_label_style(const TimelineEntry& entry, Color color) {
  return {color, kTextSize, entry.is_launch ? Font::bold : Font::mono};
}

float measure_label(const Canvas& canvas, const TimelineEntry& entry) {
  return std::min(canvas.measure_text(format_label(entry), make_label_style(entry, {})) + 1,
                  kMaxLabelWidth);
}

float measure_entry(const Canvas& canvas, const TimelineEntry& entry) {
  const float status_width =
      entry.status.empty() ? 0 : canvas.measure_text(entry.status, {{}, kTextSize}) + kPadding;
  return measure_label(canvas, entry) + status_width + 2 * kPadding;
}

void draw_entry(Canvas& canvas, const Theme& theme, Rect box, const TimelineEntry& entry,
                bool is_selected) {
  const Color color = entry.severity ? get_severity_color(theme, *entry.severity) : theme.dim;
  canvas.fill_rect(box,
                   entry.severity == Severity::fault ? theme.panel.blend_with(color, 0.25F)
                   : is_selected                     ? theme.selected
                                                     : theme.control,
                   5);
  if (entry.severity || entry.is_launch) canvas.draw_outline(box, color, 5, 1.3F);
  if (is_selected) canvas.draw_outline(box.shrink_by(-2, -2), theme.accent, 7, 2);
  box = box.shrink_by(kPadding, 0);
  canvas.draw_label(box.cut_left(measure_label(canvas, entry), kPadding - 1), format_label(entry),
                    make_label_style(entry, theme.text));
  canvas.draw_label(box, entry.status, {color, kTextSize});
}

// A bracket under the entries that repeat together.
void draw_loops(Canvas& canvas, const Theme& theme, float y, const CallTimeline& timeline,
                std::span<const DrawnTimeline::Box> boxes) {
  if (boxes.empty()) return;
  const i64 first_entry = boxes.front().entry;
  const auto get_end_entry = [](const TimelineLoop& loop) {
    return loop.first_entry + loop.entry_count;
  };
  for (auto loop = std::ranges::upper_bound(timeline.loops, first_entry, {}, get_end_entry);
       loop != timeline.loops.end() && loop->first_entry <= boxes.back().entry; ++loop) {
    const float left = boxes[std::max(loop->first_entry, first_entry) - first_entry].area.x;
    const float right = boxes[std::min(get_end_entry(*loop) - 1, boxes.back().entry) - first_entry]
                            .area.get_right();
    canvas.draw_polyline(
        std::array<Point, 4>{{{left, y - 4}, {left, y}, {right, y}, {right, y - 4}}}, theme.faint,
        1.2F);
  }
}

// The visible range within all entries, and a mark for each fault among them.
void draw_overview(Canvas& canvas, const Theme& theme, Rect bar, const CallTimeline& timeline,
                   std::span<const DrawnTimeline::Box> boxes) {
  const auto get_x = [&](i64 entry) {
    return bar.x + bar.w * to_float(compute_ratio(entry, std::ssize(timeline.entries)));
  };
  canvas.fill_rect(bar, theme.recessed, 2.5F);
  const float left = get_x(boxes.front().entry);
  canvas.fill_rect(Rect{left, bar.y, get_x(boxes.back().entry + 1) - left, bar.h}.grow_to(12, 0),
                   theme.bar, 2.5F);
  for (const i64 entry : timeline.fault_entries)
    canvas.fill_rect({(get_x(entry) + get_x(entry + 1)) / 2 - 1.5F, bar.y, 3, bar.h}, theme.fault);
}

}  // namespace

Color get_severity_color(const Theme& theme, Severity severity) {
  return theme.get_finding_color({.severity = severity});
}

float get_timeline_height(const CallTimeline& timeline) {
  const auto row_count = to_float(std::max<std::size_t>(timeline.row_names.size(), 2));
  return std::clamp(kMaxRowsHeight, row_count * kMinRowHeight, row_count * kRowHeight) +
         kOverviewHeight;
}

i64 find_first_timeline_entry(const Canvas& canvas, float width, const CallTimeline& timeline,
                              i64 entry) {
  width -= kRowNameWidth + measure_entry(canvas, timeline.entries[entry]) + 3;
  while (entry > 0 && (width -= measure_entry(canvas, timeline.entries[entry - 1]) + kBoxGap) >= 0)
    --entry;
  return entry;
}

DrawnTimeline draw_call_timeline(Canvas& canvas, const Theme& theme, Rect area,
                                 const CallTimeline& timeline, i64 first_entry,
                                 i64 selected_entry) {
  DrawnTimeline drawn;
  Rect overview = area.cut_bottom(kOverviewHeight);
  const Rect names = area.cut_left(kRowNameWidth);
  const float row_height = std::min(area.h / to_float(timeline.row_names.size()), 40.F);
  const auto get_row_y = [&](i64 row) { return area.y + to_float(row) * row_height; };
  for (const auto [row, name] : timeline.row_names | std::views::enumerate) {
    canvas.draw_label({names.x, get_row_y(row), names.w - 4, row_height}, name, {theme.dim, 13});
    const float y = get_row_y(row) + row_height / 2;
    canvas.draw_line({area.x, y}, {area.get_right(), y}, theme.control);
  }
  canvas.push_clip(area.shrink_by(-4, -4));
  float x = area.x;
  for (i64 index = first_entry; index < std::ssize(timeline.entries) && x < area.get_right();
       ++index) {
    const TimelineEntry& entry = timeline.entries[index];
    const Rect box =
        Rect{x, get_row_y(entry.row), measure_entry(canvas, entry), row_height}.shrink_by(
            0, row_height > 20 ? 2.F : 0.5F);
    draw_entry(canvas, theme, box, entry, index == selected_entry);
    drawn.boxes.push_back({index, box});
    x += box.w + kBoxGap;
  }
  draw_loops(canvas, theme, get_row_y(std::ssize(timeline.row_names)) + 2.5F, timeline,
             drawn.boxes);
  canvas.pop_clip();
  const bool is_whole = first_entry == 0 && x - kBoxGap <= area.get_right() &&
                        drawn.boxes.size() == timeline.entries.size();
  if (is_whole || drawn.boxes.empty()) return drawn;
  overview.cut_left(kRowNameWidth);
  drawn.overview = {overview.x, overview.get_bottom() - 3, overview.w, 5};
  draw_overview(canvas, theme, drawn.overview, timeline, drawn.boxes);
  return drawn;
}

}  // namespace wg
