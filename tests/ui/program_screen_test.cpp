// Whole programs in the window: built with nvcc, run in the sandbox, and driven with real input.
#include "ui/program/program_screen.hpp"

#include "base/text.hpp"
#include "profiling/gpu_profiler.hpp"
#include "support/gpu_support.hpp"
#include "support/screen_support.hpp"

namespace wg::test {
namespace {

// The mock driver knows `double_all` by its name. `overrun` faults.
constexpr std::string_view kTwoKernelProgram = R"(#include <cstdio>
__global__ void double_all(float* a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] *= 2;
}
__global__ void overrun(float** table) { table[0][threadIdx.x + 250] = 0; }
int main(int argc, char** argv) {
  float h[256], *a, **table;
  for (int i = 0; i < 256; ++i) h[i] = i + 0.5f;
  cudaMalloc(&a, sizeof h);
  cudaMalloc(&table, sizeof a);
  cudaMemcpy(a, h, sizeof h, cudaMemcpyHostToDevice);
  cudaMemcpy(table, &a, sizeof a, cudaMemcpyHostToDevice);
  for (int pass = 0; pass < 3; ++pass) double_all<<<2, 128>>>(a, 256 >> pass);
  cudaMemcpy(h, a, sizeof h, cudaMemcpyDeviceToHost);
  printf("%g\n", h[1]);
  if (argc > 1) overrun<<<1, 32>>>(table);
}
)";

class ProgramScreen : public testing::Test, public Screen {
 protected:
  void paste_source(std::string_view source) {
    session.editor.set_source(std::string(source));
    wait_until_idle();
    if (const auto& errors = get_program().get_build_errors(); !errors.empty())
      throw Error(errors[0]);
  }
  [[nodiscard]] const ProgramSession& get_program() const {
    return session.experiment.get_program();
  }
  void click_call(const std::string& label) {
    const auto& entries = get_program().get_run()->timeline.entries;
    click_control(std::format(
        "call {}", std::ranges::find(entries, label, &TimelineEntry::label) - entries.begin()));
  }
};

TEST_F(ProgramScreen, ALaunchOpensWithItsRealContentsAndIsSavedSelected) {
  paste_source(kTwoKernelProgram);
  ASSERT_NE(get_program().get_current_run(), nullptr);
  EXPECT_EQ(get_program().get_run()->result.output, "12\n");
  click_call("cudaMemcpy");
  EXPECT_EQ(get_program_view(session), "memory");
  click_call("double_all");
  EXPECT_EQ(get_program_view(session), "array");
  EXPECT_EQ(get_initial_values(*get_snapshot().prepared, "a")[1], 1.5);
  fill_field("iteration", "3");
  EXPECT_EQ(get_initial_values(*get_snapshot().prepared, "a")[1], 6);
  EXPECT_EQ(get_snapshot().prepared->experiment.arguments.at("n"), "64");

  const std::string saved = serialize_saved_experiment(session.make_saved_state());
  click_control("leave program");
  EXPECT_FALSE(get_program().is_active());
  session.open_saved(parse_saved_experiment(saved));
  wait_until_idle();
  EXPECT_EQ(get_snapshot().prepared->experiment.arguments.at("n"), "64");
  EXPECT_MENTIONS(display.render_svg(session), "double_all × 3");
}

TEST_F(ProgramScreen, AnEditedKernelIsProvisionalUntilTheProgramHasRunAgain) {
  paste_source(kTwoKernelProgram);
  session.editor.set_source(replace_all(std::string(kTwoKernelProgram), "*= 2", "*= 3"));
  session.experiment.get_program().cancel_run();
  wait_until_idle();
  EXPECT_TRUE(get_program().is_launch_provisional());
  EXPECT_EQ(get_program().get_current_run(), nullptr);
  EXPECT_EQ(get_final_values(*get_snapshot().prepared, "a")[1], 4.5);
  EXPECT_MENTIONS(display.render_svg(session), "provisional");
  click_control("run again");
  EXPECT_FALSE(get_program().is_launch_provisional());
  EXPECT_EQ(get_program().get_run()->result.output, "40.5\n");
}

TEST_F(ProgramScreen, AGpuTimesALaunchOnItsContentsButNeverOneAtFault) {
  session.experiment.connect_device({make_mock_worker_command()});
  paste_source(kTwoKernelProgram);
  click_call("double_all");
  ASSERT_TRUE(wait_until([&] {
    draw_frames();
    return session.experiment.is_gpu_view_current() &&
           session.experiment.get_gpu_view().check_passed;
  })) << session.experiment.get_gpu_view().message
      << session.experiment.get_gpu_view().check_message;
  EXPECT_NEAR(session.experiment.get_timing()->median_us, kMockColdUs, 0.5);

  fill_field("program arguments", "fault");
  click_call("overrun");
  session.experiment.allow_gpu();
  session.experiment.allow_gpu();
  wait_until_idle();
  EXPECT_MENTIONS(session.experiment.get_gpu_block_reason().value_or(""), "out of bounds");
  EXPECT_FALSE(session.experiment.get_timing());
}

TEST_F(ProgramScreen, AFindingOpensItsLessonAndLeavingItRestoresTheProgram) {
  const LessonStep step = find_lesson("subscripts").steps[3];
  paste_source(step.setup.custom->source);
  click_control("headline lesson");
  ASSERT_NE(session.player.get_step(), nullptr);
  EXPECT_EQ(session.player.get_step()->title, step.title);
  session.player.go_to_step(0);
  wait_until_idle();
  EXPECT_FALSE(get_program().is_active());
  click_control("leave lesson");
  EXPECT_EQ(session.experiment.get_source(), step.setup.custom->source);
  EXPECT_NE(get_program().get_current_run(), nullptr);
}

TEST_F(ProgramScreen, LessonsStepThroughRealPrograms) {
  int program_count = 0;
  for (const Lesson& lesson : get_course_lessons()) {
    for (const auto [index, step] : lesson.steps | std::views::enumerate) {
      if (step.host.empty() || !is_program_experiment(step.setup.make_experiment())) continue;
      SCOPED_TRACE(step.title);
      ++program_count;
      session.player.start_lesson(lesson, static_cast<int>(index), true);
      wait_until_idle();
      const ProgramRun* run = get_program().get_current_run();
      ASSERT_NE(run, nullptr);
      EXPECT_EQ(run->result.has_fault() ? to_string(run->result.findings[0].kind) : "", step.fault);
      const std::vector<std::string> lines = split_string(step.setup.custom->source, '\n');
      for (const HostLine& line : step.host) {
        if (&line != step.host.data()) click_control("next step");
        EXPECT_MENTIONS(lines.at(find_selected_call_line(session) - 1), line.code);
      }
      EXPECT_EQ(std::ranges::contains(session.experiment.get_program().get_memory_map().links,
                                      MemoryLink::Kind::forbidden, &MemoryLink::kind),
                !step.fault.empty());
    }
  }
  EXPECT_EQ(program_count, 5);
}

}  // namespace
}  // namespace wg::test
