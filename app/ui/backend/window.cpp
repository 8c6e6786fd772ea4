#include "ui/backend/window.hpp"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <imgui.h>
#include <imgui_impl_glfw.h>
#include <imgui_internal.h>

#include "platform/process.hpp"
#include "ui/panels/panels.hpp"

namespace wg {
namespace {

std::atomic<bool> needs_redraw = true;

std::string get_glfw_error() {
  const char* description = nullptr;
  glfwGetError(&description);
  return description != nullptr ? description : "no reason given";
}

// If Ctrl is released in the same slow frame in which S is pressed, ImGui would see a plain S.
// Events from such a release onwards are deferred to the next frame.
ImGuiInputEvent* find_chord_end(ImVector<ImGuiInputEvent>& events) {
  const auto is_key_event = [](const ImGuiInputEvent& event, bool down) {
    return event.Type == ImGuiInputEventType_Key && event.Key.Down == down;
  };
  auto* press =
      std::ranges::find_if(events, [&](const auto& event) { return is_key_event(event, true); });
  return std::find_if(press, events.end(), [&](const auto& event) {
    return is_key_event(event, false) && (event.Key.Key & ImGuiMod_Mask_) != 0;
  });
}

// The UI scales with the window, so on a high-DPI monitor the window starts larger.
int compute_initial_width() {
  constexpr int kDefaultWidth = 1280;
  GLFWmonitor* monitor = glfwGetPrimaryMonitor();
  if (monitor == nullptr) return kDefaultWidth;
  int work_area_width = 0;
  int work_area_height = 0;
  glfwGetMonitorWorkarea(monitor, nullptr, nullptr, &work_area_width, &work_area_height);
  // Wayland reports monitor sizes in pixels, but takes window sizes in points.
  float scale = 1;
  if (glfwGetPlatform() == GLFW_PLATFORM_WAYLAND)
    glfwGetMonitorContentScale(monitor, &scale, nullptr);
  const auto max_width =
      static_cast<int>(to_float(std::min(work_area_width, work_area_height * 16 / 9)) / scale);
  return max_width > 0 ? std::max(std::min(max_width, kDefaultWidth), max_width * 5 / 6)
                       : kDefaultWidth;
}

// Also makes the window's context current.
GLFWwindow* create_window() {
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_DEPTH_BITS, 0);
  glfwWindowHint(GLFW_STENCIL_BITS, 0);
  for (const int name : {GLFW_X11_CLASS_NAME, GLFW_X11_INSTANCE_NAME, GLFW_WAYLAND_APP_ID})
    glfwWindowHintString(name, "warpglass");
  const int width = compute_initial_width();
  GLFWwindow* handle = glfwCreateWindow(width, width * 9 / 16, "warpglass", nullptr, nullptr);
  if (handle == nullptr) {
    throw_error(
        ErrorKind::no_opengl,
        "a window with OpenGL 3.3 cannot be opened ({}); update the graphics driver, or install "
        "Mesa's and set LIBGL_ALWAYS_SOFTWARE=1",
        get_glfw_error());
  }
  glfwMakeContextCurrent(handle);
  return handle;
}

Window& get_owner(GLFWwindow* handle) {
  return *static_cast<Window*>(glfwGetWindowUserPointer(handle));
}

}  // namespace

Window::GlfwLibrary::GlfwLibrary() {
  // A relocated libX11 would look for its locale tables under its build prefix; dead keys need
  // them.
  set_default_environment_variable("XLOCALEDIR", "/usr/share/X11/locale");
  // Prefer X11, even on a Wayland desktop: a Wayland window cannot detect minimisation or its
  // monitor, and may get no title bar.
  const auto init_platform = [](int platform) {
    glfwInitHint(GLFW_PLATFORM, platform);
    return glfwInit() != 0;
  };
  if (init_platform(GLFW_PLATFORM_X11)) return;
  if (!get_environment_variable("WAYLAND_DISPLAY").empty() && init_platform(GLFW_PLATFORM_WAYLAND))
    return;
  throw_error(ErrorKind::no_display, "there is no display to open a window on ({})",
              get_glfw_error());
}

Window::GlfwLibrary::~GlfwLibrary() { glfwTerminate(); }

Window::Window() { open_window(); }

void Window::open_window() {
  handle_ = create_window();
  glfwSetWindowSizeLimits(handle_, 320, 180, GLFW_DONT_CARE, GLFW_DONT_CARE);
  glfwSwapInterval(1);
  renderer_ = std::make_unique<Renderer>(
      [](const char* name) { return reinterpret_cast<void*>(glfwGetProcAddress(name)); },
      request_redraw);
  ImGui_ImplGlfw_InitForOpenGL(handle_, true);
  glfwSetWindowUserPointer(handle_, this);
  glfwSetWindowRefreshCallback(handle_, [](GLFWwindow*) { needs_redraw = true; });
  glfwSetFramebufferSizeCallback(handle_, [](GLFWwindow*, int, int) { needs_redraw = true; });
  glfwSetWindowIconifyCallback(handle_, [](GLFWwindow*, int) { needs_redraw = true; });
  glfwSetDropCallback(handle_, [](GLFWwindow* handle, int path_count, const char** paths) {
    get_owner(handle).dropped_paths_.assign(paths, paths + path_count);
    needs_redraw = true;
  });
  // ImGui's backend would report the pointer in window points; convert it to canvas units.
  glfwSetCursorPosCallback(handle_, [](GLFWwindow* handle, double x, double y) {
    Window& window = get_owner(handle);
    window.cursor_ = {x, y};
    ImGui_ImplGlfw_CursorPosCallback(handle, x * window.units_per_point_,
                                     y * window.units_per_point_);
  });
}

Window::~Window() {
  if (renderer_) ImGui_ImplGlfw_Shutdown();
}

// A GLFW window's context cannot be replaced, so the window is recreated.
void Window::replace_context(Session& session) {
  constexpr int kMaxConsecutiveLosses = 3;
  if (++context_loss_count_ > kMaxConsecutiveLosses)
    throw_error(ErrorKind::no_opengl, "{}", kRepeatedContextLossMessage);
  // Kernels on the same GPU may reset the next context too.
  if (session.experiment.get_gpu_selection().remote_command.empty() &&
      session.experiment.get_gpu_view().state != GpuView::State::absent)
    session.experiment.paused = true;
  session.update_state();
  session.experiment.notice = "The graphics driver was reset. Your work is as it was.";
  auto& [x, y, width, height] = windowed_bounds_;
  if (glfwGetWindowMonitor(handle_) == nullptr) {
    glfwGetWindowPos(handle_, &x, &y);
    glfwGetWindowSize(handle_, &width, &height);
  }
  ImGui_ImplGlfw_Shutdown();
  renderer_.reset();
  glfwDestroyWindow(handle_);
  open_window();
  glfwSetWindowMonitor(handle_, nullptr, x, y, width, height, GLFW_DONT_CARE);
  title_.clear();
  needs_redraw = true;
}

std::string Window::describe_driver() {
  const GlfwLibrary library;
  glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
  GLFWwindow* probe = create_window();
  return std::format("{}, OpenGL {}.{}", glfwGetPlatform() == GLFW_PLATFORM_X11 ? "X11" : "Wayland",
                     glfwGetWindowAttrib(probe, GLFW_CONTEXT_VERSION_MAJOR),
                     glfwGetWindowAttrib(probe, GLFW_CONTEXT_VERSION_MINOR));
}

void Window::request_redraw() {
  needs_redraw = true;
  glfwPostEmptyEvent();
}

// Updates the title, and switches to full screen while presenting.
void Window::sync_with_session(const Session& session) {
  const AnalysisSnapshot* snapshot = session.experiment.analysis.get_current_snapshot();
  const std::string title =
      std::format("{}{} - warpglass", session.experiment.get_title(),
                  snapshot != nullptr ? ": " + snapshot->headline.headline : "");
  if (std::exchange(title_, title) != title) glfwSetWindowTitle(handle_, title.c_str());
  if (session.view.presenting == (glfwGetWindowMonitor(handle_) != nullptr)) return;
  auto& [x, y, width, height] = windowed_bounds_;
  if (!session.view.presenting) {
    glfwSetWindowMonitor(handle_, nullptr, x, y, width, height, GLFW_DONT_CARE);
    return;
  }
  glfwGetWindowPos(handle_, &x, &y);
  glfwGetWindowSize(handle_, &width, &height);
  // Use the monitor that contains the window, which may be a projector.
  int monitor_count = 0;
  GLFWmonitor** monitors = glfwGetMonitors(&monitor_count);
  GLFWmonitor* target_monitor = glfwGetPrimaryMonitor();
  for (GLFWmonitor* monitor : std::span(monitors, monitor_count)) {
    std::array<int, 4> area{};
    glfwGetMonitorWorkarea(monitor, area.data(), &area[1], &area[2], &area[3]);
    if (Rect{to_float(area[0]), to_float(area[1]), to_float(area[2]), to_float(area[3])}.contains(
            {to_float(x) + to_float(width) / 2, to_float(y) + to_float(height) / 2}))
      target_monitor = monitor;
  }
  const GLFWvidmode* mode = target_monitor != nullptr ? glfwGetVideoMode(target_monitor) : nullptr;
  glfwSetWindowAttrib(handle_, GLFW_AUTO_ICONIFY, GLFW_FALSE);
  if (mode != nullptr)
    glfwSetWindowMonitor(handle_, target_monitor, 0, 0, mode->width, mode->height,
                         mode->refreshRate);
}

void Window::draw_frame(Session& session) {
  int width = 0;
  int height = 0;
  int width_points = 0;
  glfwGetFramebufferSize(handle_, &width, &height);
  glfwGetWindowSize(handle_, &width_points, nullptr);
  if (width < 1 || height < 1 || width_points < 1) return;
  const float scale = compute_ui_scale(session.view, width, height);
  // Outside the window the backend polls the pointer itself, in points; those events are discarded.
  auto& events = ImGui::GetCurrentContext()->InputEventsQueue;
  const int event_count = events.Size;
  ImGui_ImplGlfw_NewFrame();
  events.resize(event_count);
  if (const double units = compute_ratio(width, width_points) / scale;
      std::exchange(units_per_point_, units) != units) {
    ImGui::GetIO().AddMousePosEvent(to_float(cursor_[0] * units), to_float(cursor_[1] * units));
  }
  // ImGui takes up to two frames to focus a field, so input events are deferred until then.
  deferred_frame_count_ = session.controls.should_grab_keyboard ? deferred_frame_count_ + 1 : 0;
  auto* const first_deferred = deferred_frame_count_ > 0 && deferred_frame_count_ < 5
                                   ? events.begin()
                                   : find_chord_end(events);
  const std::vector<ImGuiInputEvent> deferred(first_deferred, events.end());
  events.resize(static_cast<int>(first_deferred - events.begin()));
  const Point size = renderer_->begin_frame(width, height, scale);
  for (const ImGuiInputEvent& event : deferred) events.push_back(event);
  // A transition would lag behind a drag or fast playback.
  const bool is_animated = session.view.has_motion && session.controls.dragged_id.empty() &&
                           (!session.view.playing || session.view.speed == 1);
  session.animator.set_time(is_animated ? std::optional(glfwGetTime()) : std::nullopt);
  draw_screen(*renderer_, session, size);
  // ImGui processes one click or key per frame. Skip painting while more events are queued.
  const bool should_paint = events.empty() || glfwGetTime() > last_paint_s_ + 0.1;
  renderer_->end_frame(should_paint);
  if (!should_paint) return;
  glfwSwapBuffers(handle_);
  last_paint_s_ = glfwGetTime();
  if (renderer_->is_context_lost()) {
    replace_context(session);
  } else {
    context_loss_count_ = 0;
  }
}

void Window::run_event_loop(Session& session) {
  constexpr int kFramesPerInput =
      3;  // ImGui may need two more frames to show the effect of a click
  int pending_frames = 0;
  while (glfwWindowShouldClose(handle_) == 0) {
    if (pending_frames > 0) {
      glfwPollEvents();
    } else {
      // The wait times out periodically to check whether the open file was modified.
      glfwWaitEventsTimeout(session.view.playing || session.animator.is_moving() ? 1.0 / 60 : 0.3);
    }
    for (const std::string& path : std::exchange(dropped_paths_, {}))
      session.run_showing_errors([&] { open_file(session, path); });
    session.experiment.hidden = glfwGetWindowAttrib(handle_, GLFW_ICONIFIED) != 0;
    if (!ImGui::GetCurrentContext()->InputEventsQueue.empty() || session.view.playing ||
        std::ranges::any_of(ImGui::GetIO().KeysData, &ImGuiKeyData::Down)) {
      pending_frames = kFramesPerInput;
    }
    if (needs_redraw.exchange(false) || session.animator.is_moving() ||
        !session.controls.dragged_id.empty())
      pending_frames = std::max(pending_frames, 1);
    if (pending_frames == 0 || session.experiment.hidden) {
      pending_frames = 0;
      session.update_state();
      continue;
    }
    --pending_frames;
    draw_frame(session);
    sync_with_session(session);
  }
}

}  // namespace wg
