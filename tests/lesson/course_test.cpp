// Plays every built-in lesson, with no GPU.
#include <algorithm>

#include "base/text.hpp"
#include "compiler/program/program_source.hpp"
#include "diagnostics/hazard_findings.hpp"
#include "formats/recording.hpp"
#include "lesson/challenge.hpp"
#include "lesson/text_template.hpp"
#include "support/support.hpp"
#include "worker/predictor.hpp"

namespace wg::test {
namespace {

std::vector<std::string> get_lesson_ids() {
  std::vector<std::string> ids;
  for (const Lesson& lesson : get_course_lessons()) ids.push_back(lesson.id);
  return ids;
}

std::vector<std::string> collect_texts(const LessonStep& step) {
  std::vector<std::string> texts{step.text};
  if (step.prediction) {
    texts.push_back(step.prediction->question);
    texts.insert(texts.end(), step.prediction->choices.begin(), step.prediction->choices.end());
  }
  if (step.challenge) {
    texts.push_back(step.challenge->goal);
    texts.insert(texts.end(), step.challenge->hints.begin(), step.challenge->hints.end());
  }
  return texts;
}

// ProgramScreen.LessonsStepThroughRealPrograms plays these steps.
bool runs_program(const LessonStep& step) {
  return is_program_experiment(step.setup.make_experiment());
}

class Course : public testing::TestWithParam<std::string> {};

TEST_P(Course, EveryStepRunsAndFillsItsText) {
  for (const LessonStep& step : find_lesson(GetParam()).steps) {
    SCOPED_TRACE(step.title);
    if (runs_program(step)) continue;
    const Analysis analysis = analyze_experiment(step.setup.make_experiment());
    const auto hazard = std::ranges::find_if(analysis.findings, [&](const Finding& finding) {
      // A challenge may start from a kernel that skips work.
      return is_hazard(finding) &&
             !(step.challenge && finding.kind == FindingKind::unwritten_output);
    });
    EXPECT_EQ(!analysis.totals.faults.empty()     ? to_string(analysis.totals.faults[0].kind)
              : hazard != analysis.findings.end() ? to_string(hazard->kind)
                                                  : "",
              step.fault);
    EXPECT_FALSE(step.highlight.empty());
    EXPECT_EQ(step.highlight == "host", !step.host.empty());
    EXPECT_TRUE(!step.baseline || (step.text.contains("{time}") && *step.baseline != step.setup));
    for (const std::string& text : collect_texts(step)) {
      const std::string filled =
          expand_placeholders(text, step, {analysis.prepared.get(), &analysis.totals});
      EXPECT_FALSE(filled.empty() || contains_any(filled, {"{", "…"})) << filled;
    }
  }
}

// A GPU's own target may order the instructions differently, and the views count requests.
TEST_P(Course, EveryViewShowsTheRequestThatItsStepMeans) {
  for (LessonStep step : find_lesson(GetParam()).steps) {
    if (runs_program(step)) continue;
    const auto get_view_number = [&](const std::string& key) {
      return step.view.contains(key) ? *parse_integer(step.view.at(key)) : 0;
    };
    for (const char* arch : {"compute_75", "compute_90", "compute_120"}) {
      SCOPED_TRACE(step.title + ", " + arch);
      step.setup.arch = arch;
      const auto prepared = prepare_launch(step.setup.make_experiment());
      const BlockTrace trace = trace_block(prepared->plan, get_view_number("block"));
      const auto warp = static_cast<int>(get_view_number("warp"));
      const Request* request = trace.warps.at(warp).find_request(
          step.view.contains("request")
              ? get_view_number("request")
              : select_representative_request(*prepared, trace, warp).request);
      ASSERT_NE(request, nullptr);
      EXPECT_TRUE(step.highlight != "banks" || request->space == Space::shared);
      const int array =
          locate_address(prepared->launch, request->addresses[request->get_first_lane()]).array;
      EXPECT_TRUE(!step.view.contains("array") ||
                  prepared->launch.arrays.at(array).name == step.view.at("array"));
    }
  }
}

TEST_P(Course, ItsChallengePassesOnlyWhenSolved) {
  const LessonStep step = find_lesson(GetParam()).steps.back();
  ASSERT_TRUE(step.challenge);
  EXPECT_FALSE(step.challenge->hints.empty());
  const auto solution = prepare_launch(step.challenge->solution.make_experiment());
  const ChallengeChecker checker(*step.challenge, *solution, nullptr);
  const auto check_answer = [&](const Experiment& answer) {
    return checker.check_answer(
        *prepare_launch(answer), {.predict_time_us = [](const PreparedLaunch& launch) {
          return get_pipeline().get_predictor()->predict_time(launch).cold.time_us;
        }});
  };

  Experiment answer = step.setup.make_experiment();
  EXPECT_FALSE(check_answer(answer).passed);
  const ChallengeResult solved = check_answer(step.challenge->solution.make_experiment());
  EXPECT_TRUE(solved.passed) << solved.message;
  answer.source =
      answer.source.substr(0, answer.source.find('{', answer.source.find("__global__"))) + "{}";
  const ChallengeResult idle = check_answer(answer);
  EXPECT_FALSE(idle.passed);
  EXPECT_TRUE(idle.message.starts_with("The output is not right")) << idle.message;
}

INSTANTIATE_TEST_SUITE_P(Lessons, Course, testing::ValuesIn(get_lesson_ids()),
                         [](const auto& lesson) { return lesson.param; });

TEST(Lessons, ComeInTheCoursesOrder) {
  EXPECT_EQ(join_strings(get_lesson_ids(), " "),
            "threads sectors swapped pitch subscripts tables chunks volumes structs transpose "
            "banks product timings barriers atomics caches occupancy registers");
  EXPECT_TRUE(get_class_lesson().steps.back().challenge);
}

TEST(Lessons, EveryStepThatCanRunOnAGpuIsListedForRecording) {
  const auto setups = collect_lesson_setups();
  for (const Lesson& lesson : get_course_lessons()) {
    for (const LessonStep& step : lesson.steps) {
      EXPECT_EQ(std::ranges::count(setups, step.setup),
                step.fault.empty() && !runs_program(step) ? 1 : 0)
          << step.title;
    }
  }
}

// Other steps may show a predicted time, but these teach how to read measurements.
TEST(Lessons, TheLessonOnTimingsHasRecordedTimes) {
  const Recordings recordings;
  for (const LessonStep& step : find_lesson("timings").steps) {
    const auto prepared = prepare_launch(step.setup.make_experiment());
    EXPECT_NE(recordings.find_recording(
                  compute_recording_key(get_catalogue_selection(step.setup), prepared->experiment)),
              nullptr)
        << "run `warpglass record --missing` on a GPU for\n"
        << prepared->experiment.source;
  }
}

}  // namespace
}  // namespace wg::test
