#include "ui/backend/offscreen.hpp"

#include <glad/glad.h>
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <png.h>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "draw/canvas/svg_canvas.hpp"
#include "ui/panels/panels.hpp"

namespace wg {

namespace {

// Mesa lists its software renderer last. A non-null function address does not imply support, so the
// extension list is checked.
std::vector<EGLDeviceEXT> query_egl_devices() {
  const char* extensions = eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
  if (extensions == nullptr ||
      !std::ranges::contains(split_string(extensions, ' '), std::string("EGL_EXT_platform_device")))
    return {};
  const auto query =
      reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
  EGLint count = 0;
  if (query(0, nullptr, &count) == EGL_FALSE || count == 0) return {};
  std::vector<EGLDeviceEXT> devices(count);
  devices.resize(query(count, devices.data(), &count) == EGL_TRUE ? count : 0);
  return devices;
}

// Before EGL 1.5, eglGetProcAddress need not resolve core OpenGL functions.
bool make_context_current(EGLDisplay display) {
  std::pair<EGLint, EGLint> version;
  if (eglInitialize(display, &version.first, &version.second) == EGL_FALSE ||
      version < std::pair{1, 5} || eglBindAPI(EGL_OPENGL_API) == EGL_FALSE)
    return false;
  constexpr EGLint kContextAttributes[] = {EGL_CONTEXT_MAJOR_VERSION,
                                           3,
                                           EGL_CONTEXT_MINOR_VERSION,
                                           3,
                                           EGL_CONTEXT_OPENGL_PROFILE_MASK,
                                           EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
                                           EGL_NONE};
  EGLContext context =
      eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, kContextAttributes);
  return context != EGL_NO_CONTEXT &&
         eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context) == EGL_TRUE;
}

}  // namespace

// Uses the first device that supports OpenGL 3.3.
class Offscreen::Context {
 public:
  Context() {
    for (EGLDeviceEXT device : query_egl_devices()) {
      display_ = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
      if (display_ == EGL_NO_DISPLAY) continue;
      if (make_context_current(display_)) return;
      eglTerminate(display_);
    }
    throw_error(ErrorKind::no_opengl,
                "no EGL driver gives OpenGL 3.3; install Mesa's (on Debian or Ubuntu: sudo apt-get "
                "install libegl-mesa0 libgl1-mesa-dri)");
  }
  ~Context() {
    eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglTerminate(display_);
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

 private:
  EGLDisplay display_ = EGL_NO_DISPLAY;
};

Offscreen::Offscreen(int width_px, int height_px, bool is_export)
    : width_(width_px), height_(height_px), is_export_(is_export) {
  if (std::min(width_, height_) < 64 || std::max(width_, height_) > limits::kMaxImageSide) {
    throw_invalid_input("each side of an image must be from 64 to {} pixels",
                        limits::kMaxImageSide);
  }
  create_context();
}

void Offscreen::create_context() {
  renderer_.reset();
  context_.reset();
  context_ = std::make_unique<Context>();
  renderer_ = std::make_unique<Renderer>(
      [](const char* name) { return reinterpret_cast<void*>(eglGetProcAddress(name)); });
  if (make_framebuffer(width_, height_) == 0)
    throw_error(ErrorKind::no_opengl, "OpenGL cannot render an image of {}x{}; try a smaller size",
                width_, height_);
}

Offscreen::~Offscreen() = default;

std::string Offscreen::describe_driver() {
  const Offscreen probe(64, 64);
  return std::format("{}, {}", reinterpret_cast<const char*>(glGetString(GL_VERSION)),
                     reinterpret_cast<const char*>(glGetString(GL_RENDERER)));
}

void Offscreen::render_frame(Session& session, bool should_paint) {
  const Point size =
      renderer_->begin_frame(width_, height_, compute_ui_scale(session.view, width_, height_));
  draw_screen(*renderer_, session, size, is_export_);
  renderer_->end_frame(should_paint);
}

bool Offscreen::wait_until_idle(Session& session, std::chrono::milliseconds timeout) {
  const Deadline deadline = Deadline{}.limit_duration(timeout);
  // Drawing may start more work, such as an access map, so the session must still be idle after a
  // frame.
  int idle_frames = 0;
  for (; idle_frames < 2 && !deadline.is_expired();
       idle_frames = session.is_idle() ? idle_frames + 1 : 0) {
    for (session.update_state(); !session.is_idle() && !deadline.is_expired();
         session.update_state())
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    render_frame(session, false);
  }
  return idle_frames == 2;
}

bool Offscreen::render_until_idle(Session& session, std::chrono::milliseconds timeout) {
  const bool is_idle = wait_until_idle(session, timeout);
  render_frame(session);
  if (!renderer_->is_context_lost()) return is_idle;
  // Kernels on the same GPU may reset the next context too, so they are paused during rendering.
  session.experiment.hidden = true;
  wait_until_idle(session, std::chrono::seconds(1));
  create_context();
  wait_until_idle(session, std::chrono::seconds(1));
  render_frame(session);
  session.experiment.hidden = false;
  if (renderer_->is_context_lost())
    throw_error(ErrorKind::no_opengl, "{}", kRepeatedContextLossMessage);
  return is_idle;
}

std::vector<u8> Offscreen::read_pixels() const {
  const i64 row_bytes = i64{3} * width_;
  std::vector<u8> bytes(row_bytes * height_);
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glReadPixels(0, 0, width_, height_, GL_RGB, GL_UNSIGNED_BYTE, bytes.data());
  for (i64 y = 0; y < height_ / 2; ++y)
    std::swap_ranges(&bytes[y * row_bytes], &bytes[y * row_bytes] + row_bytes,
                     &bytes[(height_ - 1 - y) * row_bytes]);
  return bytes;
}

std::string Offscreen::encode_png() const {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<u32>(width_),
                  .height = static_cast<u32>(height_),
                  .format = PNG_FORMAT_RGB};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, read_pixels().data(), 0, nullptr) ==
      0)
    throw_error(ErrorKind::internal, "libpng: {}", image.message);
  bytes.resize(size);
  return bytes;
}

std::string Offscreen::render_svg(Session& session) {
  const Point size =
      renderer_->begin_frame(width_, height_, compute_ui_scale(session.view, width_, height_));
  SvgCanvas canvas(*renderer_);
  draw_screen(canvas, session, size, is_export_);
  renderer_->end_frame();
  return canvas.format_document(size, width_, height_);
}

}  // namespace wg
