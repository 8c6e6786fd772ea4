// Times the start, a frame, and an edit of a program.
#include "screen.hpp"
#include "session/program/program_session.hpp"

namespace wg::bench {
namespace {

void measure_start() {
  std::optional<Offscreen> screen;
  std::optional<Session> session;
  print_row("Start to first picture", measure_wall_ms([&] {
              screen.emplace(1920, 1080);
              session.emplace(GpuSelection{}, [] {});
              wait_for_snapshot(*session);
              measure_frame_ms(*screen, *session, 1);
            }));
}

void measure_frames(std::string_view name, int width, int height) {
  Offscreen screen(width, height);
  Session session({.device = kNoDevice}, [] {});
  session.experiment.apply_settings({{"layout", "pitched"}, {"mapping", "down-column"}});
  screen.render_until_idle(session, std::chrono::seconds(20));
  // One ordinary, translucent ImGui window over the whole screen, with a word in it.
  const auto draw_empty_frame = [&] {
    const Point size = screen.get_renderer().begin_frame(width, height, to_float(width) / 1280);
    screen.get_renderer().fill_rect(Rect{0, 0, size.x, size.y}.shrink_by(1, 1), {20, 20, 20, 240},
                                    0);
    screen.get_renderer().draw_text({20, 20}, "empty", {});
    screen.get_renderer().end_frame();
    glFinish();
  };
  print_row(std::format("A frame at {}, against an almost empty one", name),
            measure_frame_ms(screen, session, 41), measure_median_ms(41, draw_empty_frame));
  print_row("Of that, before OpenGL",
            measure_median_ms(41, [&] { screen.render_frame(session, false); }));
}

// The baseline is the wait for the program to be built and run again.
void measure_program_edit() {
  Session session({.device = kNoDevice}, [] {});
  const ProgramSession& program = session.experiment.get_program();
  const auto set_factor = [&](int factor) {
    session.editor.set_source(std::format(
        "__global__ void scale(float* out, const float* in, int width) {{\n"
        "  int i = (blockIdx.y * 8 + threadIdx.y) * width + blockIdx.x * 32 + threadIdx.x;\n"
        "  out[i] = {} * in[i];\n}}\n"
        "int main() {{\n  float *in, *out;\n"
        "  cudaMalloc(&in, 4 << 20);\n  cudaMalloc(&out, 4 << 20);\n"
        "  cudaMemset(in, 1, 4 << 20);\n"
        "  scale<<<dim3(32, 128), dim3(32, 8)>>>(out, in, 1024);\n}}\n",
        factor));
  };
  // A source that an earlier benchmark built would be found in the cache.
  int factor = static_cast<int>(std::time(nullptr) % 1'000'000) * 100;
  set_factor(++factor);
  wait_until(session, [&] { return session.is_idle(); });
  const double edit_ms = measure_median_ms(11, [&] {
    set_factor(++factor);
    wait_for_snapshot(session);
  });
  const double run_ms = measure_wall_ms([&] {
    set_factor(++factor);
    wait_until(session, [&] { return program.get_current_run() != nullptr; });
    wait_for_snapshot(session);
  });
  print_row("A kernel of a program edited, new picture, against running it again", edit_ms, run_ms);
}

}  // namespace
}  // namespace wg::bench

int main() {
  using namespace wg::bench;
  return run_benchmark([] {
    measure_start();
    measure_frames("1080p", 1920, 1080);
    measure_frames("4K", 3840, 2160);
    measure_program_edit();
  });
}
