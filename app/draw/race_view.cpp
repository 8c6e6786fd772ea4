#include "draw/race_view.hpp"

#include <cmath>

#include "analysis/element_names.hpp"
#include "base/text.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "diagnostics/rules/hazards/hazard_rules.hpp"
#include "draw/listing.hpp"

namespace wg {
namespace {

// The writer is drawn above the element, and the other access below it.
bool is_upper_access(const Race& race, const ThreadAccess& access) {
  return (&access == &race.first) == (race.first.kind != AccessKind::load);
}

Color get_race_color(const Theme& theme, const Race& race, const ThreadAccess& access) {
  return is_upper_access(race, access) ? theme.warn : theme.accent;
}

// The largest group that holds this thread and not the other.
std::string format_race_side(const Launch& launch, const Race& race, const ThreadAccess& access) {
  if (race.scope == RaceScope::warp) return std::format("lane {}", access.thread % kWarpSize);
  if (race.scope == RaceScope::block) return std::format("warp {}", access.get_warp());
  return "block " + format_position(launch.grid.get_position(access.block), launch.grid.get_rank());
}

std::string format_race_value(const RaceValue& value, std::string_view unset_text) {
  if (!value) return std::string(unset_text);
  return *value == std::floor(*value) && std::abs(*value) < 1e15 ? std::format("{:.0f}", *value)
                                                                 : std::format("{:.5g}", *value);
}

// The lines of both accesses, then their neighbours, up to `count` lines in all.
std::vector<int> select_source_lines(std::string_view text, const Race& race, std::size_t count) {
  std::set<int> lines{race.first.line, race.second.line};
  for (int distance = 1; distance < static_cast<int>(count); ++distance) {
    const auto [low, high] = std::minmax(race.first.line, race.second.line);
    for (const int line : {low + distance, high - distance, low - distance, high + distance}) {
      if (lines.size() < count && line > 0 && !get_text_from_line(text, line).empty())
        lines.insert(line);
    }
  }
  return {std::from_range, lines};
}

void draw_element_values(const Scene& scene, Rect bar, std::array<float, 2> access_positions,
                         const std::array<const ThreadAccess*, 2>& accesses, const Race& race,
                         const std::optional<RaceOrder>& order) {
  const Theme& theme = scene.theme;
  Color color = theme.cell;
  float left = bar.x;
  // A load leaves the value as it is, so only a write starts a segment.
  for (int index = 0; index <= 2; ++index) {
    if (index < 2 && accesses[index]->kind == AccessKind::load) continue;
    const float right = index < 2 ? access_positions[index] : bar.get_right();
    const Rect segment{left, bar.y, right - left, bar.h};
    scene.canvas.fill_rect(segment, color);
    // Before a load that follows a write, the value that it reads is the one to show.
    const int value_index = index == 1 && accesses[0]->kind == AccessKind::load ? 0 : index;
    if (order) {
      const RaceValue& value = order->element_values[value_index];
      scene.canvas.draw_label(segment.shrink_by(2, 0), format_race_value(value, "unset"),
                              {value ? theme.text : theme.dim, 14, Font::plain, Align::centre});
    }
    if (index < 2)
      color = get_race_color(theme, race, *accesses[index]).blend_with(theme.panel, 0.6F);
    left = right;
  }
}

void draw_order_result(const Scene& scene, Rect area, const Race& race, int earlier) {
  const Launch& launch = scene.get_launch();
  const std::optional<RaceOrder>& order = race.orders[earlier];
  if (!order) {
    scene.canvas.draw_label(area, "The emulator did not run this order",
                            {scene.theme.dim, 14, Font::plain, Align::centre});
    return;
  }
  const bool has_read = race.first.kind == AccessKind::load || race.second.kind == AccessKind::load;
  const ThreadAccess& reader = race.first.kind == AccessKind::load ? race.first : race.second;
  // An update should see the other thread's store. Otherwise the source's order is the intended
  // one.
  const bool is_update = is_one_of(race.remedy, {Remedy::atomic, Remedy::fence}) && has_read;
  const bool is_intended = is_update ? (&reader == &race.first) == (earlier == 1)
                                     : earlier == 0 && race.remedy != Remedy::distinct_elements;
  const std::string value = format_race_value(order->result, "whatever was there");
  std::string text =
      order->result_location.array >= 0
          ? std::format("{} = {}", format_location(launch, order->result_location), value)
      : has_read ? std::format("{} reads {}", format_thread(launch, reader, false), value)
                 : std::format("{} = {}", format_location(launch, race.location), value);
  // Other races may still spoil a result that is computed from several reads.
  if (is_intended && order->is_result_loaded_value && order->result) text += ", as intended";
  const std::optional<RaceOrder>& other = race.orders[1 - earlier];
  const bool is_equal = other && order->result && other->result == order->result;
  if (is_equal) text += ", with these inputs";
  if (!is_equal && !is_intended && is_update) text += ": an update is lost";
  scene.canvas.draw_label(area, text,
                          {is_equal      ? scene.theme.text
                           : is_intended ? scene.theme.good
                                         : scene.theme.fault,
                           area.w > 400 ? 22.F : 17.F, Font::bold, Align::centre});
}

}  // namespace

void draw_race_source(const Scene& scene, Rect area, const Race& race) {
  constexpr float kRowHeight = 21;
  Canvas& canvas = scene.canvas;
  const std::string& text = scene.snapshot.prepared->get_kernel().code.full_source;
  const std::string element = format_location(scene.get_launch(), race.location);
  const bool is_one_line = race.first.line == race.second.line;
  const auto row_count = static_cast<std::size_t>(area.h / kRowHeight) - (is_one_line ? 1 : 0);
  for (const int line :
       select_source_lines(text, race, std::clamp<std::size_t>(row_count, 1, 12))) {
    const std::string_view rest = get_text_from_line(text, line);
    const Listing listing(std::string(rest.substr(0, std::min<std::size_t>(rest.find('\n'), 200))));
    const auto draw_row = [&](const ThreadAccess* access) {
      Rect row = area.cut_top(kRowHeight);
      if (access != nullptr) {
        const Color color = get_race_color(scene.theme, race, *access);
        canvas.fill_rect(row.shrink_by(0, 0.5F), color.scale_alpha(0.2F), 3);
        const std::string label = std::format(
            "{} {} {}", format_thread(scene.get_launch(), *access, race.scope == RaceScope::grid),
            get_access_verb(access->kind), element);
        const TextStyle style{color, 13, Font::bold, Align::right};
        row.cut_right(6);
        canvas.draw_label(
            row.cut_right(std::min(canvas.measure_text(label, style) + 1, row.w * 0.6F), 8), label,
            style);
      }
      const SourceLocation location = locate_line(text, line);
      canvas.draw_label(row.cut_left(32, 10),
                        std::to_string(location.header.empty() ? line : location.header_line),
                        {scene.theme.dim, 12, Font::mono, Align::right});
      canvas.push_clip(row);
      listing.draw_line(canvas, scene.theme, {row.x, row.get_centre().y}, 0, 13);
      canvas.pop_clip();
    };
    if (line == race.first.line) draw_row(&race.first);
    if (line == race.second.line) draw_row(&race.second);
    if (line != race.first.line && line != race.second.line) draw_row(nullptr);
  }
}

void draw_race_order(const Scene& scene, Rect area, const Race& race, int earlier) {
  Canvas& canvas = scene.canvas;
  const Theme& theme = scene.theme;
  const Launch& launch = scene.get_launch();
  std::array accesses{&race.first, &race.second};
  if (earlier == 1) std::swap(accesses[0], accesses[1]);
  canvas.draw_label(area.cut_top(22, 2),
                    std::format("If {} {} first", format_race_side(launch, race, *accesses[0]),
                                get_access_verb(accesses[0]->kind)),
                    {theme.dim, 14, Font::bold});
  draw_order_result(scene, area.cut_bottom(std::clamp(area.h * 0.2F, 24.F, 60.F)), race, earlier);
  area = area.shrink_by(0, std::max(area.h - 240, 0.F) / 2);

  const Rect labels = area.cut_left(std::clamp(area.w * 0.22F, 66.F, 110.F), 4);
  const float box_height = std::clamp(area.h * 0.18F, 18.F, 36.F);
  const Rect bar = area.shrink_by(0, (area.h - box_height) / 2);
  const float box_width = std::min(bar.w * 0.47F, 130.F);
  const std::array positions{bar.x + bar.w * 0.3F, bar.x + bar.w * 0.7F};
  canvas.draw_label({labels.x, bar.y, labels.w, bar.h}, format_location(launch, race.location),
                    {theme.text, 13, Font::mono});
  draw_element_values(scene, bar, positions, accesses, race, race.orders[earlier]);
  for (const int index : {0, 1}) {
    const ThreadAccess& access = *accesses[index];
    const bool is_upper = is_upper_access(race, access);
    const Color color = get_race_color(theme, race, access);
    const float y = bar.get_centre().y + (is_upper ? -1.F : 1.F) * area.h * 0.34F;
    canvas.draw_label({labels.x, y - box_height / 2, labels.w, box_height},
                      format_race_side(launch, race, access), {theme.dim, 14});
    canvas.draw_arrow({bar.x, y}, {bar.get_right(), y}, theme.faint, 1);
    const Rect box = Rect{positions[index], y, 0, 0}.grow_to(box_width, box_height);
    canvas.fill_rect(box, color, 5);
    canvas.draw_label(
        box.shrink_by(3, 0),
        std::format("{}, line {}",
                    access.kind == AccessKind::load    ? "load"
                    : access.kind == AccessKind::store ? "store"
                                                       : "atomic",
                    format_line_number(scene.snapshot.prepared->get_kernel().code.full_source,
                                       access.line)),
        {theme.on_accent, 14, Font::bold, Align::centre});
    Point from{positions[index], is_upper ? box.y + box.h : box.y};
    Point to{positions[index], is_upper ? bar.y : bar.get_bottom()};
    if (access.kind == AccessKind::load) std::swap(from, to);
    canvas.draw_arrow(from, to, color, 2);
    if (!is_upper)
      canvas.draw_text({bar.get_right(), box.get_bottom() + 7}, "time",
                       {theme.dim, 12, Font::plain, Align::right});
  }
}

}  // namespace wg
