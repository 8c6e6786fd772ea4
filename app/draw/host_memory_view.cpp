// Draws allocation code, line by line, above a diagram of host and device memory.
#include <climits>
#include <cmath>
#include <map>

#include "draw/views.hpp"

namespace wg {
namespace {

void draw_memory_arrow(Canvas& canvas, const Theme& theme, Rect from, Rect to,
                       MemoryArrow::Kind kind, float border_x) {
  const Color color = kind == MemoryArrow::Kind::forbidden ? theme.fault
                      : kind == MemoryArrow::Kind::copies  ? theme.accent
                                                           : theme.pointer;
  const float shift = kind == MemoryArrow::Kind::points ? -3 : 5;
  const bool from_left = from.x < border_x;
  const bool same_side = from_left == (to.x < border_x);
  // An arrow within one side curves around the outer edge; an arrow between sides crosses the
  // border directly.
  const float start_direction = (from_left != same_side) ? 1 : -1;
  const Point start{start_direction > 0 ? from.get_right() : from.x, from.get_centre().y + shift};
  const Point end{(start_direction > 0) == same_side ? to.get_right() : to.x,
                  to.get_centre().y + shift};
  const float end_direction = same_side ? start_direction : -start_direction;
  const Point head_base{end.x + end_direction * 9, end.y};
  const float control_offset = same_side ? 16 + std::abs(end.y - start.y) / 8 : 36;
  canvas.draw_curve(start, {start.x + start_direction * control_offset, start.y},
                    {head_base.x + end_direction * control_offset, head_base.y}, head_base, color,
                    2);
  canvas.draw_arrow(head_base, end, color, 2);
  if (kind == MemoryArrow::Kind::points) return;
  const Point middle{same_side ? start.x + start_direction * control_offset * 0.85F : border_x,
                     (start.y + end.y) / 2};
  if (kind == MemoryArrow::Kind::copies) {
    canvas.fill_rect(Rect{middle.x, middle.y, 0, 0}.grow_to(40, 17), theme.accent, 8);
    canvas.draw_text({middle.x, middle.y - 1}, "copy",
                     {theme.on_accent, 12, Font::bold, Align::centre});
    return;
  }
  canvas.fill_rect(Rect{middle.x, middle.y, 0, 0}.grow_to(22, 22), theme.fault, 11);
  for (const float slope : {-5.F, 5.F})
    canvas.draw_line({middle.x - 5, middle.y - slope}, {middle.x + 5, middle.y + slope},
                     theme.on_accent, 2.5F);
}

}  // namespace

int draw_host_memory(Canvas& canvas, const Theme& theme, Rect area, std::span<const HostLine> lines,
                     int line, Point pointer) {
  const HostLine current = compute_memory_diagram(lines, line);
  const HostLine final_state = compute_memory_diagram(lines, static_cast<int>(lines.size()) - 1);
  int hovered_line = -1;
  // Where text may not shrink, only the current line and a neighbour are shown.
  const int shown_count =
      std::min(canvas.get_min_text_size() > 0 ? 2 : INT_MAX, static_cast<int>(lines.size()));
  const int first_index = std::max(line + 1 - shown_count, 0);
  const float line_height = std::min(area.h * 0.42F / to_float(shown_count),
                                     canvas.get_min_text_size() > 0 ? 20.F : 26.F);
  for (int index = first_index; index < first_index + shown_count; ++index) {
    const Rect row = area.cut_top(line_height);
    if (index == line) canvas.fill_rect(row, theme.selected, 3);
    canvas.draw_label(row.shrink_by(8, 0), lines[index].code,
                      {index <= line ? theme.text : theme.faint,
                       std::floor(std::min(line_height * 0.68F, 15.F)), Font::mono});
    if (row.contains(pointer)) hovered_line = index;
  }
  const bool has_invalid_access =
      std::ranges::contains(current.arrows, MemoryArrow::Kind::forbidden, &MemoryArrow::kind);
  canvas.draw_paragraph(area.cut_bottom(std::min(area.h * 0.15F, 46.F), 6), current.note,
                        {has_invalid_access ? theme.fault : theme.text, 17});
  area.cut_top(8);
  const auto count_boxes = [&](bool device) {
    return std::ranges::count(final_state.boxes, device, &MemoryBox::on_device);
  };
  const float height = std::min(
      (area.h - 28) / to_float(std::max<i64>({count_boxes(false), count_boxes(true), 1})), 96.F);

  const float border_x = area.get_centre().x;
  std::map<std::string, Rect> boxes;
  for (const bool on_device : {false, true}) {
    Rect side{on_device ? border_x + 3 : area.x, area.y, area.w / 2 - 3, area.h};
    canvas.fill_rect(side, theme.recessed, 6);
    canvas.draw_label(side.cut_top(24), on_device ? "DEVICE MEMORY" : "HOST MEMORY",
                      {theme.dim, 12, Font::bold, Align::centre});
    side = side.shrink_by(side.w * 0.17F, 2);
    for (const MemoryBox& box : final_state.boxes) {
      if (box.on_device != on_device) continue;
      Rect box_area = boxes[box.name] =
          side.cut_top(height).shrink_by(0, std::max(height / 2 - 30, 3.F));
      const auto allocated = std::ranges::find(current.boxes, box.name, &MemoryBox::name);
      if (allocated == current.boxes.end()) continue;
      canvas.fill_rect(box_area, theme.control, 4);
      box_area = box_area.shrink_by(8, 0);
      const bool stacked = box_area.h >= 32;
      const Rect name =
          stacked ? box_area.cut_top(box_area.h * 0.55F)
                  : box_area.cut_left(std::min(canvas.measure_text(box.name, {{}, 13, Font::mono}),
                                               box_area.w * 0.6F),
                                      6);
      const float size = height >= 56 ? 17 : 13;
      canvas.draw_label(name, box.name, {theme.text, size, Font::mono});
      canvas.draw_label(box_area, allocated->contents,
                        {theme.dim, size - 2, Font::plain, stacked ? Align::left : Align::right});
    }
  }
  for (const MemoryArrow& arrow : current.arrows)
    draw_memory_arrow(canvas, theme, boxes[arrow.from], boxes[arrow.to], arrow.kind, border_x);
  return hovered_line;
}

}  // namespace wg
