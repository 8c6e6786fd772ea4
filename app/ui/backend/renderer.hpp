// Dear ImGui and OpenGL as a Canvas. It needs a current OpenGL 3.3 context, with or without a
// window.
#pragma once

#include <deque>
#include <functional>

#include "draw/canvas/canvas.hpp"
#include "ui/backend/fallback_fonts.hpp"

struct ImFont;
struct ImDrawList;

namespace wg {

constexpr const char* kRepeatedContextLossMessage =
    "the graphics driver keeps losing what is drawn; the GPU may need a restart of the machine";

// Creates and binds a framebuffer, which is destroyed with the context. Returns 0 on failure.
unsigned make_framebuffer(int width_px, int height_px);

class Renderer : public Canvas {
 public:
  using Loader = void* (*)(const char*);
  // `wake` requests a frame, from any thread, once a font for another script has been found.
  explicit Renderer(Loader loader, std::function<void()> wake = [] {});
  ~Renderer() override;
  Renderer(const Renderer&) = delete;
  Renderer& operator=(const Renderer&) = delete;

  // `scale` is in pixels per canvas unit. Returns the canvas size in units.
  Point begin_frame(int width_px, int height_px, float scale);
  void end_frame(bool should_paint = true);

  // After a reset of the GPU a context draws nothing, and may report no error. It must be replaced.
  [[nodiscard]] bool is_context_lost() const;

  // Makes ImGui's own text fields match a style, until ImGui::PopFont.
  static void push_font(const TextStyle& style);

  void fill_rect(Rect area, Color color, float radius) override;
  void draw_panel(Rect area, Color color, float radius) override;
  void draw_outline(Rect area, Color color, float radius, float width) override;
  void draw_polyline(std::span<const Point> points, Color color, float width) override;
  void draw_curve(Point from, Point control_from, Point control_to, Point to, Color color,
                  float width) override;
  void draw_triangle(Point a, Point b, Point c, Color color) override;
  void draw_cell_grid(CellGrid grid) override;
  void draw_glyphs(Point left_middle, std::string_view text, const TextStyle& style) override;
  void draw_rotated_glyphs(Point left_middle, std::string_view text, const TextStyle& style,
                           float angle_radians) override;
  [[nodiscard]] float measure_text(std::string_view text, const TextStyle& style) const override;
  void push_clip(Rect area) override;
  void pop_clip() override;

 private:
  void clear_background() const;
  void draw_cells(const CellGrid& grid, unsigned texture) const;
  void set_scissor(Rect area) const;
  [[nodiscard]] Point snap_to_pixel(Point point) const;

  unsigned program_ = 0;
  unsigned vertex_array_ = 0;
  unsigned probe_framebuffer_ = 0;  // one pixel, for is_context_lost()
  std::vector<unsigned>
      textures_;  // one for each grid of a frame, so that no draw waits for another
  Point size_;
  float scale_ = 1;
  ImDrawList* draw_list_ = nullptr;
  Color background_;
  Color panel_color_;
  std::vector<Rect> panels_;  // without their rounded ends
  std::deque<std::function<void()>> draw_callbacks_;
  FallbackFonts fallback_fonts_;
};

}  // namespace wg
