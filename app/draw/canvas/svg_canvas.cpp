#include "draw/canvas/svg_canvas.hpp"

#include <unicode/unistr.h>

#include <cmath>
#include <format>

#include "draw/canvas/fonts.hpp"
#include "formats/escaping.hpp"

namespace wg {
namespace {

std::string format_paint(std::string_view attribute, Color color) {
  const std::string opacity =
      color.a == 255 ? ""
                     : std::format(R"( {}-opacity="{:.2f}")", attribute, to_float(color.a) / 255);
  return std::format(R"({}="#{:02x}{:02x}{:02x}"{})", attribute, color.r, color.g, color.b,
                     opacity);
}

std::string format_stroke(Color color, float width) {
  return std::format(R"(fill="none" {} stroke-width="{:.2f}")", format_paint("stroke", color),
                     width);
}

std::string format_rect(Rect area) {
  return std::format(R"(x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}")", area.x, area.y,
                     area.w, area.h);
}

std::string format_point(Point point) { return std::format("{:.2f},{:.2f} ", point.x, point.y); }

}  // namespace

std::string SvgCanvas::format_document(Point size, int width_px, int height_px) const {
  std::string definitions;
  for (const auto& [id, path] : glyph_paths_)
    definitions += std::format("<path id=\"{}\" d=\"{}\"/>\n", id, path);
  return std::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" )"
      R"(width="{}" height="{}" viewBox="0 0 {:.2f} {:.2f}" xml:space="preserve">)"
      "\n<defs>\n{}</defs>\n{}</svg>\n",
      width_px, height_px, size.x, size.y, definitions, body_);
}

void SvgCanvas::fill_rect(Rect area, Color color, float radius) {
  if (area.w > 0 && area.h > 0)
    body_ += std::format("<rect {} rx=\"{:.1f}\" {}/>\n", format_rect(area),
                         std::min(radius, area.h / 2), format_paint("fill", color));
}

void SvgCanvas::draw_outline(Rect area, Color color, float radius, float width) {
  body_ += std::format("<rect {} rx=\"{:.1f}\" {}/>\n", format_rect(area), radius,
                       format_stroke(color, width));
}

void SvgCanvas::draw_polyline(std::span<const Point> points, Color color, float width) {
  body_ += "<polyline points=\"";
  for (const Point point : points) body_ += format_point(point);
  body_ += std::format("\" {}/>\n", format_stroke(color, width));
}

void SvgCanvas::draw_curve(Point from, Point control_from, Point control_to, Point to, Color color,
                           float width) {
  body_ +=
      std::format("<path d=\"M{}C{}{}{}\" {}/>\n", format_point(from), format_point(control_from),
                  format_point(control_to), format_point(to), format_stroke(color, width));
}

void SvgCanvas::draw_triangle(Point a, Point b, Point c, Color color) {
  body_ += std::format("<polygon points=\"{}{}{}\" {}/>\n", format_point(a), format_point(b),
                       format_point(c), format_paint("fill", color));
}

void SvgCanvas::draw_cell_grid(CellGrid grid) {
  push_clip(grid.area);
  std::map<std::string, std::string> paths;  // one for each colour
  for (int index = 0; index < std::ssize(grid.cells);) {
    const Color cell = grid.cells[index];
    const bool hatched = (cell.a & CellGrid::kHatched) != 0;
    int run_length = 1;
    while ((hatched || grid.gap.x == 0) && (index + run_length) % grid.columns != 0 &&
           grid.cells[index + run_length] == cell)
      ++run_length;
    Rect area{
        grid.area.x - grid.clipped_offset.x + to_float(index % grid.columns) * grid.cell_size.x,
        grid.area.y - grid.clipped_offset.y +
            std::floor(to_float(index) / to_float(grid.columns)) * grid.cell_size.y,
        to_float(run_length) * grid.cell_size.x, grid.cell_size.y};
    index += run_length;
    const Color color{cell.r, cell.g, cell.b};
    if ((cell.a & CellGrid::kVisible) == 0) continue;
    if (hatched) {
      draw_hatch(area, color);
      continue;
    }
    area = area.shrink_by(grid.gap.x / 2, grid.gap.y / 2);
    if ((cell.a & CellGrid::kStartsSector) != 0) area.cut_left(grid.gap.x);
    paths[format_paint("fill", color)] += std::format(
        "M{}h{:.2f}v{:.2f}h{:.2f}z", format_point({area.x, area.y}), area.w, area.h, -area.w);
  }
  for (const auto& [color, path] : paths)
    body_ += std::format("<path d=\"{}\" {}/>\n", path, color);
  pop_clip();
}

// Presentation software lacks the embedded fonts, so glyphs are written as paths. A transparent
// text overlay keeps them searchable.
void SvgCanvas::draw_glyphs(Point left_middle, std::string_view text, const TextStyle& style) {
  const GlyphOutlines& font = GlyphOutlines::get_instance(style.font);
  const float em = compute_line_height(style) / font.get_line_height_per_em();
  const float baseline = left_middle.y - 0.5F + em * font.get_baseline_offset();
  body_ += std::format("<g {}>", format_paint("fill", style.color));
  const icu::UnicodeString unicode_text = icu::UnicodeString::fromUTF8(text);
  float x = left_middle.x;
  for (int index = 0; index < unicode_text.length(); index = unicode_text.moveIndex32(index, 1)) {
    const int code_point = unicode_text.char32At(index);
    const std::string id = std::format("g{}-{}", static_cast<int>(style.font), code_point);
    if (code_point > ' ') {
      if (!glyph_paths_.contains(id)) glyph_paths_[id] = font.format_svg_path(code_point);
      body_ += std::format(
          R"~(<use xlink:href="#{}" transform="translate({:.2f} {:.2f}) scale({:.2f})"/>)~", id, x,
          baseline, em);
    }
    std::string character;
    x += measure_text(icu::UnicodeString(code_point).toUTF8String(character), style);
  }
  body_ += std::format(
      R"(<text x="{:.2f}" y="{:.2f}" font-size="{:.1f}" textLength="{:.2f}" fill-opacity="0">{}</text></g>)"
      "\n",
      left_middle.x, baseline, em, x - left_middle.x, escape_xml(text));
}

void SvgCanvas::push_clip(Rect area) {
  ++clip_count_;
  body_ += std::format(
      "<clipPath id=\"clip{0}\"><rect {1}/></clipPath><g clip-path=\"url(#clip{0})\">\n",
      clip_count_, format_rect(area));
}

}  // namespace wg
