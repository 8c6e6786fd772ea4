// Writing a lesson in the window, and the desktop's file dialog.
#include "base/text.hpp"
#include "session/desktop_file_dialog.hpp"
#include "support/screen_support.hpp"
#include "ui/file_operations.hpp"

namespace wg::test {
namespace {

TEST(Authoring, ATeacherMakesAChallengeWhoseStudentsCopyChecksItself) {
  const TemporaryDirectory directory;
  Screen screen;
  ExperimentSession& experiment = screen.session.experiment;
  experiment.apply_settings({{"mapping", "down-column"}, {"shape", "64x64"}});
  screen.press_key(ImGuiKey_A);
  experiment.apply_settings({{"mapping", "along-row"}});
  const wg::Setup solution = experiment.get_setup();
  screen.click_control("tab lessons");
  screen.click_control("draft 0 add challenge");
  screen.click_control("draft 0 add question");
  screen.fill_field("draft 0 question", "Is it {load.each.sectros}? {tmie}");
  screen.click_control("draft 0 answer 1");
  const std::string svg = screen.display.render_svg(screen.session);
  for (const char* text : {">load.each.sectors<", ">time<", ">passes,<"})
    EXPECT_TRUE(svg.contains(text)) << text;

  screen.click_control("student copy");
  screen.type_text(directory.get_path() / "copy");
  screen.press_key(ImGuiKey_Enter);
  screen.wait_until_idle();
  const std::string text = read_text_file(directory.get_path() / "copy.lesson", 1 << 20);
  EXPECT_FALSE(text.contains("along-row"));
  open_file(screen.session, directory.get_path() / "copy.lesson");
  screen.wait_until_idle();
  EXPECT_EQ(screen.session.player.get_step()->prediction->answer, 1);
  screen.click_control("choice 1");
  EXPECT_EQ(screen.session.controls.find_bounds("hint"), nullptr);
  screen.click_control("check");
  EXPECT_FALSE(screen.session.player.challenge_result.value().passed);
  experiment.set_setup(solution);
  screen.wait_until_idle();
  screen.click_control("check");
  EXPECT_TRUE(screen.session.player.challenge_result.value().passed);
}

TEST(Authoring, AStepIsReopenedAndReplacedAndTheOldOneCanBePutBack) {
  Screen screen;
  ExperimentSession& experiment = screen.session.experiment;
  experiment.apply_settings({{"shape", "64x64"}});
  screen.press_key(ImGuiKey_A);
  const std::vector<LessonStep>& steps = screen.session.draft.lesson.steps;
  experiment.apply_settings({{"layout", "pitched"}});
  screen.click_control("tab lessons");
  screen.click_control("draft 0 replace");
  EXPECT_EQ(steps.at(0).setup.selection.layout, "pitched");
  screen.click_control("put back");
  ASSERT_EQ(steps.size(), 2U);
  screen.click_control("draft 0 open");
  EXPECT_EQ(screen.session.view.page, "explore");
  EXPECT_EQ(experiment.get_setup().selection.layout, "flat");
}

TEST(Authoring, SaveUsesTheDesktopsDialogOrElseTheWindows) {
  const TemporaryDirectory directory;
  const std::filesystem::path zenity = directory.get_path() / "zenity";
  const std::filesystem::path saved = directory.get_path() / "a b.warpglass";
  Screen screen;
  screen.session.desktop_dialog = std::make_shared<DesktopFileDialog>("GNOME", [] {});
  const auto save_with_reply = [&](const std::string& script) {
    write_file_atomically(zenity, "#!/bin/sh\n" + script + "\n");
    std::filesystem::permissions(zenity, std::filesystem::perms::owner_all);
    screen.press_key(ImGuiKey_S, ImGuiMod_Ctrl);
    for (int frame = 0; frame < 5000 && screen.session.dialog.is_on_desktop; ++frame) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      screen.display.render_frame(screen.session, false);
    }
    return screen.session.dialog.kind;
  };
  const std::string path_variable = get_environment_variable("PATH");
  set_environment_variable("PATH", directory.get_path());
  EXPECT_EQ(save_with_reply("exit 1"), Dialog::Kind::none);
  write_file_atomically(saved, "the desktop has asked about this file");
  EXPECT_EQ(save_with_reply(std::format("echo '{}'", saved.string())), Dialog::Kind::none);
  EXPECT_EQ(load_saved_experiment(saved).setup, screen.session.experiment.get_setup());
  EXPECT_EQ(save_with_reply("exit 255"), Dialog::Kind::file);
  set_environment_variable("PATH", path_variable);
}

}  // namespace
}  // namespace wg::test
