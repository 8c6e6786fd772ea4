// The drawing primitives used by all views, implemented by the OpenGL and SVG backends.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "draw/canvas/geometry.hpp"

namespace wg {

enum class Font : u8 { plain, bold, mono };
enum class Align : u8 { left, centre, right };

struct TextStyle {
  Color color;
  float size = 14;  // em size
  Font font = Font::plain;
  Align align = Align::left;
};

// A grid with one colour per cell. The alpha byte holds flags instead of opacity.
struct CellGrid {
  static constexpr u8 kVisible = 1;
  static constexpr u8 kHatched = 2;
  static constexpr u8 kStartsSector = 4;  // has a wider gap before it

  Rect area;
  Point cell_size;
  Point clipped_offset;  // the part of the first cell that lies outside `area`
  Point gap;
  int columns = 0;
  std::vector<Color> cells;
};

constexpr float kHatchStep = 7;

class Canvas {
 public:
  Canvas() = default;
  virtual ~Canvas() = default;
  Canvas(const Canvas&) = delete;
  Canvas& operator=(const Canvas&) = delete;

  virtual void fill_rect(Rect area, Color color, float radius) = 0;
  // Draws a panel directly on the background. All panels of a frame must have the same colour and
  // must not overlap.
  virtual void draw_panel(Rect area, Color color, float radius) { fill_rect(area, color, radius); }
  virtual void draw_outline(Rect area, Color color, float radius, float width) = 0;
  virtual void draw_polyline(std::span<const Point> points, Color color, float width) = 0;
  virtual void draw_curve(Point from, Point control_from, Point control_to, Point to, Color color,
                          float width) = 0;
  virtual void draw_triangle(Point a, Point b, Point c, Color color) = 0;
  virtual void draw_cell_grid(CellGrid grid) = 0;
  virtual void draw_glyphs(Point left_middle, std::string_view text, const TextStyle& style) = 0;
  [[nodiscard]] virtual float measure_text(std::string_view text, const TextStyle& style) const = 0;
  virtual void push_clip(Rect area) = 0;
  virtual void pop_clip() = 0;
  // Like draw_glyphs, rotated anticlockwise about `left_middle`.
  virtual void draw_rotated_glyphs(Point left_middle, std::string_view text, const TextStyle& style,
                                   float /*angle_radians*/) {
    draw_glyphs(left_middle, text, style);
  }

  // The functions below raise a smaller font size to this one, and do not shrink text below it.
  void set_min_text_size(float size) { min_text_size_ = size; }
  [[nodiscard]] float get_min_text_size() const { return min_text_size_; }

  void fill_rect(Rect area, Color color) { fill_rect(area, color, 0); }
  void draw_line(Point from, Point to, Color color, float width = 1) {
    draw_polyline(std::array{from, to}, color, width);
  }
  void draw_arrow(Point from, Point to, Color color, float width = 1.5F);
  void draw_hatch(Rect area, Color color);
  void draw_ellipsis(Point centre, Color color, bool is_vertical = false,
                     float step = 4);  // marks a fold

  // Draws one line, aligned horizontally and centred vertically at `position`. Returns its width.
  float draw_text(Point position, std::string_view text, const TextStyle& requested);

  // Draws one line within `area`, reducing the font size slightly to fit, or else truncating.
  float draw_label(Rect area, std::string_view text, TextStyle style);

  // These wrap at spaces and draw `code` in the monospace font.
  struct Word {
    Rect area;
    std::string_view text;
    Font font = Font::plain;
  };
  [[nodiscard]] std::vector<Word> wrap_text(Rect area, std::string_view text,
                                            const TextStyle& style) const;
  [[nodiscard]] float measure_wrapped_height(float width, std::string_view text,
                                             const TextStyle& style) const;
  std::vector<Word> draw_paragraph(Rect area, std::string_view text,
                                   TextStyle style);  // shrinks to fit

 private:
  float min_text_size_ = 0;
};

}  // namespace wg
