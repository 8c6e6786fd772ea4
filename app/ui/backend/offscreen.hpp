// Headless rendering: OpenGL through EGL, to pixels, PNG or SVG.
#pragma once

#include <chrono>
#include <memory>

#include "ui/backend/renderer.hpp"
#include "ui/session.hpp"

namespace wg {

class Offscreen {
 public:
  // Throws `no_opengl`.
  Offscreen(int width_px, int height_px, bool is_export = false);
  ~Offscreen();
  Offscreen(const Offscreen&) = delete;
  Offscreen& operator=(const Offscreen&) = delete;

  void render_frame(Session& session, bool should_paint = true);
  // Renders until all background work has finished or `timeout` expires. Returns false on timeout.
  bool render_until_idle(Session& session, std::chrono::milliseconds timeout);

  // These read the last frame.
  [[nodiscard]] std::vector<u8> read_pixels() const;  // RGB, the top row first
  [[nodiscard]] std::string encode_png() const;
  std::string render_svg(Session& session);  // renders another frame

  [[nodiscard]] Renderer& get_renderer() { return *renderer_; }
  [[nodiscard]] static std::string describe_driver();

 private:
  class Context;
  void create_context();
  bool wait_until_idle(Session& session, std::chrono::milliseconds timeout);

  int width_;
  int height_;
  bool is_export_;
  std::unique_ptr<Context> context_;
  std::unique_ptr<Renderer> renderer_;
};

}  // namespace wg
