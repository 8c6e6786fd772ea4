// Typing in the kernel editor: its keys, and the launch settings that survive an edit.
#include "base/text.hpp"
#include "support/screen_support.hpp"
#include "ui/editor/editor_state.hpp"

namespace wg::test {
namespace {

TEST(Editor, TabIndentsASelectionAndShiftTabOutdentsIt) {
  Screen screen;
  const ExperimentSession& experiment_session = screen.session.experiment;
  screen.session.editor.set_source("int a;\nint b;");
  screen.click_control("editor");
  screen.press_key(ImGuiKey_A, ImGuiMod_Ctrl);
  screen.press_key(ImGuiKey_Tab);
  screen.press_key(ImGuiKey_Tab);
  EXPECT_EQ(experiment_session.get_source(), "    int a;\n    int b;");
  screen.press_key(ImGuiKey_Tab, ImGuiMod_Shift);
  EXPECT_EQ(experiment_session.get_source(), "  int a;\n  int b;");
  screen.press_key(ImGuiKey_Z, ImGuiMod_Ctrl);
  EXPECT_EQ(experiment_session.get_source(), "    int a;\n    int b;");
  screen.press_key(ImGuiKey_End, ImGuiMod_Ctrl);
  screen.press_key(ImGuiKey_Tab, ImGuiMod_Shift);
  screen.press_key(ImGuiKey_Tab);
  EXPECT_EQ(experiment_session.get_source(), "    int a;\n  int b;  ");
}

TEST(Editor, FindReplaceAndTheContextMenuEditTheSource) {
  Screen screen;
  screen.session.editor.set_source("a = a + b;");
  screen.click_control("editor");
  screen.press_key(ImGuiKey_F, ImGuiMod_Ctrl);
  screen.type_text("a");
  screen.press_key(ImGuiKey_Tab);
  screen.type_text("größe");
  screen.click_control("replace all");
  EXPECT_EQ(screen.session.experiment.get_source(), "größe = größe + b;");
  screen.move_mouse(screen.get_control_center("editor"));
  ImGui::GetIO().AddMouseButtonEvent(ImGuiMouseButton_Right, true);
  ImGui::GetIO().AddMouseButtonEvent(ImGuiMouseButton_Right, false);
  screen.draw_frames();
  screen.click_control("menu Toggle comment (Ctrl+/)");
  screen.press_key(ImGuiKey_T);  // not the theme's key while typing
  screen.type_text("変数");
  EXPECT_EQ(screen.session.experiment.get_source(), "// größe = größe + b;変数");
  EXPECT_EQ(screen.session.view.theme, "dark");
}

TEST(Editor, APasteWidensTheEditorAndShowsTheFaultyLine) {
  Screen screen;
  const std::string blank_lines(300, '\n');
  ImGui::SetClipboardText(
      (blank_lines + "__global__ void k(int* a) { a[0] = 1 +; }" + blank_lines).c_str());
  screen.click_control("editor");
  screen.press_key(ImGuiKey_A, ImGuiMod_Ctrl);
  screen.press_key(ImGuiKey_V, ImGuiMod_Ctrl);
  screen.wait_until_idle();
  EXPECT_GT(screen.session.controls.find_bounds("editor")->area.w, 640);
  EXPECT_TRUE(screen.display.render_svg(screen.session).contains(">301</text>"));
  screen.press_key(ImGuiKey_F8);
  const TextDocument& document = get_editor_state(screen.session).document;
  EXPECT_EQ(document.find_line_index(document.get_selection().cursor), 300);
}

const Experiment& get_scale_experiment() {
  static const Experiment kScale{
      .source = "__global__ void scale(float* a, int n) { a[threadIdx.x] *= n; }",
      .kernel = "scale",
      .grid = Dim3{3},
      .block = Dim3{64},
      .arguments = {{"a", "[64]"}, {"n", "7"}}};
  return kScale;
}

TEST(LaunchTracker, RetypingAnyCharacterRestoresTheLaunch) {
  const Experiment& original = get_scale_experiment();
  LaunchTracker tracker(original);
  for (std::size_t index = 0; index < original.source.size(); ++index) {
    tracker.apply_source(std::string(original.source).erase(index, 1), LaunchPolicy::same_kernel);
    EXPECT_EQ(tracker.apply_source(original.source, LaunchPolicy::same_kernel), original) << index;
  }
}

TEST(LaunchTracker, ARenamedKernelKeepsItsLaunchAndAnotherKernelDoesNot) {
  LaunchTracker tracker(get_scale_experiment());
  const auto apply_source = [&](const std::string& source) {
    return tracker.apply_source(source, LaunchPolicy::same_kernel);
  };
  const std::string renamed = replace_all(get_scale_experiment().source, "scale", "times");
  EXPECT_EQ(apply_source(renamed).kernel, "times");
  EXPECT_EQ(apply_source("// global f(x)\n" + replace_all(renamed, "*=", "+=")).grid, Dim3{3});
  const std::string other = "__global__ void other(float* a, int n) { a[n] = 0; }";
  EXPECT_EQ(apply_source(other), Experiment{.source = other});
  EXPECT_EQ(apply_source(other + renamed).arguments, get_scale_experiment().arguments);
  EXPECT_EQ(apply_source(replace_all(renamed, "void", "void __launch_bounds__(64)")).grid, Dim3{3});
}

// Replaces the editor's text, with one edit for each key.
void retype_source(Screen& screen, const std::string& source) {
  screen.click_control("editor");
  screen.press_key(ImGuiKey_A, ImGuiMod_Ctrl);
  screen.press_key(ImGuiKey_Backspace);
  bool is_line_start = true;  // the editor indents by itself
  for (const char character : source) {
    is_line_start = character == '\n' || (is_line_start && character == ' ');
    if (character == '\n') {
      screen.press_key(ImGuiKey_Enter);
    } else if (!is_line_start) {
      ImGui::GetIO().AddInputCharacter(character);
      screen.display.render_frame(screen.session, false);
    }
  }
  screen.wait_until_idle();
  ASSERT_EQ(replace_all(screen.session.experiment.get_source(), " ", ""),
            replace_all(source, " ", ""));
}

void expect_challenge_passes(Screen& screen) {
  screen.click_control("check");
  const ChallengeResult verdict =
      screen.session.player.challenge_result.value_or(ChallengeResult{});
  EXPECT_TRUE(verdict.passed) << screen.session.player.get_lesson()->id << ": " << verdict.message;
}

TEST(Editor, EveryChallengePassesWhenItsSolutionIsTypedKeyByKey) {
  Screen screen;
  int challenge_count = 0;
  for (const Lesson& lesson : get_course_lessons()) {
    for (int index = 0; index < std::ssize(lesson.steps); ++index) {
      const auto& challenge = lesson.steps[index].challenge;
      if (!challenge) continue;
      ++challenge_count;
      screen.session.player.start_lesson(lesson, index, true);
      retype_source(screen, challenge->solution.custom->source);
      expect_challenge_passes(screen);
    }
  }
  EXPECT_GE(challenge_count, std::ssize(get_course_lessons()));
}

TEST(Editor, AChallengeKeepsItsLaunchUnderAnotherKernelName) {
  Screen screen;
  const Lesson& lesson = get_course_lessons().front();
  screen.session.player.start_lesson(lesson, static_cast<int>(lesson.steps.size()) - 1, true);
  retype_source(
      screen, replace_all(lesson.steps.back().challenge->solution.custom->source, "twice", "mine"));
  expect_challenge_passes(screen);
}

}  // namespace
}  // namespace wg::test
