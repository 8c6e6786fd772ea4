// Times a keystroke in a long source, and the grading of 100 answers.
#include <imgui.h>

#include "base/text.hpp"
#include "platform/files.hpp"
#include "screen.hpp"
#include "session/authoring/grader.hpp"
#include "ui/editor/editor_view.hpp"

namespace wg::bench {
namespace {

constexpr int kAnswerCount = 100;

void measure_editor() {
  Offscreen screen(1280, 720);
  Session session({.device = kNoDevice}, [] {});
  const auto measure_keystroke_ms = [&](int line_count) {
    std::string source = "__global__ void k(float* a) { a[threadIdx.x] = 1; }\n";
    for (int line = 1; line < line_count; ++line)
      source += std::format("inline int f{0}(int x) {{ return x * {0} + 1; }}  // comment\n", line);
    session.editor.set_source(source);
    screen.render_until_idle(session, std::chrono::seconds(60));
    go_to_editor_line(session, line_count / 2);
    return measure_median_ms(41, [&] {
      ImGui::GetIO().AddInputCharacter(' ');
      screen.render_frame(session, false);
    });
  };
  const double baseline_ms = measure_keystroke_ms(10);
  print_row("A keystroke in 5,000 lines, against 10", measure_keystroke_ms(5000), baseline_ms);
  screen.render_until_idle(session, std::chrono::seconds(60));
  print_row("A frame of those with no edit, before OpenGL",
            measure_median_ms(41, [&] { screen.render_frame(session, false); }));
}

// A fifth each are right, wrong, racy, endless and not compiling. No two have the same text.
void measure_grading() {
  constexpr const char* kBodies[] = {
      "out[i] = in[i] * in[i];", "out[i] = in[i] * in[i] + (i == 1000 * ID + 1);",
      ("__shared__ float t[256]; t[threadIdx.x] = in[i]; out[i ^ 255] = t[255 - threadIdx.x] * "
       "t[255 - threadIdx.x];"),
      "for (long k = ID; k != -n; k += 2) out[i] += k;", "out[i] = in[i] * ;"};
  const TemporaryDirectory directory;
  for (int index = 0; index < kAnswerCount; ++index) {
    write_file_atomically(
        directory.get_path() / std::format("{:03}.cu", index),
        std::format("#define ID {0}\n"
                    "__global__ void square{0}(float* out, const float* in, int n) {{\n"
                    "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n  {1}\n}}\n",
                    index, kBodies[index % std::size(kBodies)]));
  }
  std::vector<Grade> grades;
  print_row("grade, 100 answers", measure_wall_ms([&] {
              grades = grade_answers(find_lesson("sectors").steps.back(),
                                     list_answer_files({directory.get_path()}),
                                     std::chrono::seconds(20));
            }));
  for (const auto& [index, grade] : std::views::enumerate(grades)) {
    if (grade.result.passed != (index % std::size(kBodies) == 0))
      throw_error(ErrorKind::internal, "answer {} is misgraded: {}", index, grade.result.message);
  }
}

}  // namespace
}  // namespace wg::bench

int main() {
  using namespace wg::bench;
  return run_benchmark([] {
    measure_editor();
    measure_grading();
  });
}
