// The on-screen GLFW window.
#pragma once

#include <atomic>
#include <memory>

#include "ui/backend/renderer.hpp"
#include "ui/session.hpp"

struct GLFWwindow;

namespace wg {

class Window {
 public:
  // Throws `no_display` or `no_opengl`.
  Window();
  ~Window();
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  // The wake callback for a Session. Thread-safe while GLFW is initialized.
  static void request_redraw();

  void run_event_loop(Session& session);  // until the user closes it
  void draw_frame(Session& session);      // one frame

  // Describes the window system and the OpenGL version. Throws as the constructor does; no Window
  // may be open.
  [[nodiscard]] static std::string describe_driver();

 private:
  struct GlfwLibrary {
    GlfwLibrary();
    ~GlfwLibrary();
    GlfwLibrary(const GlfwLibrary&) = delete;
    GlfwLibrary& operator=(const GlfwLibrary&) = delete;
  };
  void open_window();
  void replace_context(Session& session);
  void sync_with_session(const Session& session);

  GlfwLibrary library_;
  GLFWwindow* handle_ = nullptr;  // destroyed by glfwTerminate
  std::unique_ptr<Renderer> renderer_;
  std::vector<std::string> dropped_paths_;
  std::string title_;
  std::array<int, 4> windowed_bounds_{};  // position and size to restore after full screen
  std::array<double, 2> cursor_{-1e6, -1e6};
  double units_per_point_ = 1;
  double last_paint_s_ = 0;
  int deferred_frame_count_ = 0;
  int context_loss_count_ = 0;  // since the last presented frame
};

}  // namespace wg
