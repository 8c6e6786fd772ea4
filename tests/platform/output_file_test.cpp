// No command or dialog overwrites an input file, or a change that another program made.
#include "platform/output_file.hpp"

#include "support/gpu_support.hpp"
#include "support/screen_support.hpp"
#include "ui/panels/panels.hpp"

namespace wg::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSource =
    "__global__ void fill(float* a, int n) { if (threadIdx.x < n) a[threadIdx.x] = 1; }\n";

class OutputGuard : public testing::Test {
 protected:
  OutputGuard() { write_file_atomically(get_path("mine.cu"), kSource); }
  [[nodiscard]] fs::path get_path(const std::string& name) const {
    return scratch_.get_path() / name;
  }
  // Not through read_text_file, which would make the file an input.
  [[nodiscard]] std::string read_file(const std::string& name) const {
    return run_process({"cat", get_path(name)}).output;
  }
  void submit_path(Screen& screen, const std::string& name) const {
    screen.draw_frames();
    screen.type_text(get_path(name));
    screen.press_key(ImGuiKey_Enter);
  }

 private:
  TemporaryDirectory scratch_;
};

TEST_F(OutputGuard, NoCommandOverwritesItsSourceUnderAnyName) {
  fs::create_symlink("mine.cu", get_path("symbolic.svg"));
  fs::create_hard_link(get_path("mine.cu"), get_path("hard.mp4"));
  fs::create_directory_symlink(".", get_path("alias"));
  const std::vector<std::string> sweep{"sweep", "--over", "n", "--values", "10,20"};
  const std::vector<std::string> render{"render", "--no-gpu", "--size", "640x360"};
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {sweep, "mine.cu"},      {sweep, "alias/mine.cu"},     {sweep, "hard.mp4"},
      {{"export"}, "mine.cu"}, {{"export"}, "symbolic.svg"}, {render, "symbolic.svg"},
      {render, "hard.mp4"}};
  for (auto [arguments, output_name] : cases) {
    arguments.insert(arguments.end(), {get_path("mine.cu"), "-o", get_path(output_name)});
    const ProcessResult result = run_warpglass(arguments);
    EXPECT_EQ(result.status, 2) << arguments[0] << " " << output_name;
    EXPECT_MENTIONS(result.output, "would overwrite the input file");
    EXPECT_EQ(read_file(output_name), kSource);
  }
}

TEST_F(OutputGuard, RecordDoesNotOverwriteItsSource) {
  const ProcessResult result =
      run_warpglass({"record", get_path("mine.cu"), "--gpu-via", make_mock_worker_command(), "-o",
                     get_path("mine.cu")});
  EXPECT_EQ(result.status, 2) << result.output;
  EXPECT_EQ(read_file("mine.cu"), kSource);
}

TEST_F(OutputGuard, RenderDoesNotOverwriteItsLesson) {
  save_lesson(get_course_lessons().front(), get_path("a.lesson"));
  fs::create_symlink("a.lesson", get_path("a.gif"));
  EXPECT_MENTIONS(run_warpglass({"render", "--no-gpu", "--lesson", get_path("a.lesson"), "-o",
                                 get_path("a.gif")})
                      .output,
                  "would overwrite the input file");
}

TEST_F(OutputGuard, AnEarlierOutputIsReplaced) {
  write_file_atomically(get_path("out.cu"), "earlier");
  EXPECT_EQ(run_warpglass({"export", get_path("mine.cu"), "-o", get_path("out.cu")}).status, 0);
  EXPECT_MENTIONS(read_file("out.cu"), "int main");
}

TEST_F(OutputGuard, AFileThatChangesWhileItsContentsAreComputedIsKept) {
  OutputFile output(get_path("out.csv"));
  output.write("first");
  output.write("second");
  write_file_atomically(get_path("out.csv"), "external");
  EXPECT_MENTIONS(get_error_message([&] { output.write("third"); }), "another program changed");
  EXPECT_EQ(read_file("out.csv"), "external");
}

TEST_F(OutputGuard, NoDialogOverwritesTheOpenSource) {
  fs::create_symlink("mine.cu", get_path("link.warpglass"));
  Screen screen;
  open_file(screen.session, get_path("mine.cu"));
  screen.wait_until_idle();
  show_save_dialog(screen.session);
  submit_path(screen, "link.warpglass");
  screen.click_control("accept");
  EXPECT_MENTIONS(screen.session.dialog.error, "would overwrite the input file");
  screen.click_control("close");
  screen.click_control("export");
  screen.click_control("Format cu");
  screen.click_control("accept");
  submit_path(screen, "mine");
  screen.click_control("accept");
  EXPECT_MENTIONS(screen.session.dialog.error, "would overwrite the input file");
  EXPECT_EQ(read_file("mine.cu"), kSource);
}

TEST_F(OutputGuard, SavingNamesExternalChangesAndAsksAgainAfterEach) {
  save_experiment(SavedExperiment{}, get_path("a.warpglass"));
  Screen screen;
  open_file(screen.session, get_path("a.warpglass"));
  show_save_dialog(screen.session);
  submit_path(screen, "a.warpglass");
  EXPECT_MENTIONS(screen.session.dialog.error, "is there already");
  screen.click_control("accept");

  write_file_atomically(get_path("a.warpglass"), "external");
  show_save_dialog(screen.session);
  submit_path(screen, "a.warpglass");
  EXPECT_MENTIONS(screen.session.dialog.error, "changed outside");
  write_file_atomically(get_path("a.warpglass"), "external again");
  screen.click_control("accept");
  EXPECT_EQ(read_file("a.warpglass"), "external again");
  screen.click_control("accept");
  EXPECT_EQ(load_saved_experiment(get_path("a.warpglass")).setup,
            screen.session.experiment.get_setup());
}

}  // namespace
}  // namespace wg::test
