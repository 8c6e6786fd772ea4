// A Canvas that draws a view scaled down into a rectangle of another, without its text.
#pragma once

#include "draw/canvas/canvas.hpp"

namespace wg {

class ThumbnailCanvas : public Canvas {
 public:
  // The point (0, 0) is drawn at `origin` of `target`.
  ThumbnailCanvas(Canvas& target, Point origin, float scale)
      : target_(target), origin_(origin), scale_(scale) {}

  void fill_rect(Rect area, Color color, float radius) override {
    target_.fill_rect(transform_rect(area), color, radius * scale_);
  }
  void draw_outline(Rect area, Color color, float radius, float width) override {
    target_.draw_outline(transform_rect(area), color, radius * scale_, width * scale_);
  }
  void draw_polyline(std::span<const Point> points, Color color, float width) override {
    std::vector<Point> transformed;
    transformed.reserve(points.size());
    for (const Point point : points) transformed.push_back(transform_point(point));
    target_.draw_polyline(transformed, color.scale_alpha(0.6F), width * scale_);
  }
  void draw_curve(Point from, Point control_from, Point control_to, Point to, Color color,
                  float width) override {
    target_.draw_curve(transform_point(from), transform_point(control_from),
                       transform_point(control_to), transform_point(to), color.scale_alpha(0.6F),
                       width * scale_);
  }
  void draw_triangle(Point a, Point b, Point c, Color color) override {
    target_.draw_triangle(transform_point(a), transform_point(b), transform_point(c), color);
  }
  void draw_cell_grid(CellGrid grid) override {
    grid.area = transform_rect(grid.area);
    for (Point* size : {&grid.cell_size, &grid.clipped_offset, &grid.gap})
      *size = {size->x * scale_, size->y * scale_};
    target_.draw_cell_grid(std::move(grid));
  }
  void draw_glyphs(Point /*left_middle*/, std::string_view /*text*/,
                   const TextStyle& /*style*/) override {}
  [[nodiscard]] float measure_text(std::string_view text, const TextStyle& style) const override {
    return target_.measure_text(text, style);
  }
  void push_clip(Rect area) override { target_.push_clip(transform_rect(area)); }
  void pop_clip() override { target_.pop_clip(); }

 private:
  [[nodiscard]] Point transform_point(Point point) const {
    return {origin_.x + point.x * scale_, origin_.y + point.y * scale_};
  }
  [[nodiscard]] Rect transform_rect(Rect area) const {
    const Point corner = transform_point({area.x, area.y});
    return {corner.x, corner.y, area.w * scale_, area.h * scale_};
  }

  Canvas& target_;
  Point origin_;
  float scale_;
};

}  // namespace wg
