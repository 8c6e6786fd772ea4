// A Canvas that writes SVG: vector rectangles, curves and text.
#pragma once

#include <map>

#include "draw/canvas/canvas.hpp"

namespace wg {

class SvgCanvas : public Canvas {
 public:
  // Text is measured with `metrics_canvas`.
  explicit SvgCanvas(const Canvas& metrics_canvas) : metrics_canvas_(metrics_canvas) {}

  [[nodiscard]] std::string format_document(Point size, int width_px, int height_px) const;

  void fill_rect(Rect area, Color color, float radius) override;
  void draw_outline(Rect area, Color color, float radius, float width) override;
  void draw_polyline(std::span<const Point> points, Color color, float width) override;
  void draw_curve(Point from, Point control_from, Point control_to, Point to, Color color,
                  float width) override;
  void draw_triangle(Point a, Point b, Point c, Color color) override;
  void draw_cell_grid(CellGrid grid) override;
  void draw_glyphs(Point left_middle, std::string_view text, const TextStyle& style) override;
  [[nodiscard]] float measure_text(std::string_view text, const TextStyle& style) const override {
    return metrics_canvas_.measure_text(text, style);
  }
  void push_clip(Rect area) override;
  void pop_clip() override { body_ += "</g>\n"; }

 private:
  const Canvas& metrics_canvas_;
  std::string body_;
  std::map<std::string, std::string> glyph_paths_;  // outlines, by id
  int clip_count_ = 0;
};

}  // namespace wg
