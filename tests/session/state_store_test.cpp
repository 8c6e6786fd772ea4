// What several windows, and several runs, leave in the state directory.
#include "session/state_store.hpp"

#include "support/screen_support.hpp"
#include "ui/file_operations.hpp"

namespace wg::test {
namespace {

std::string make_source(const std::string& name) {
  return std::format("__global__ void {}(float* a) {{ a[threadIdx.x] = 1; }}\n", name);
}

class SharedState : public testing::Test {
 protected:
  SharedState() { setenv("XDG_STATE_HOME", scratch_.get_path().c_str(), 1); }
  ~SharedState() override { setenv("XDG_STATE_HOME", original_home_.c_str(), 1); }

  static std::unique_ptr<Session> open_session() {
    auto session = std::make_unique<Session>(GpuSelection{.device = kNoDevice}, [] {});
    session->restore_state();
    return session;
  }

  static std::set<std::string> get_recent_sources() {
    std::set<std::string> sources;
    for (const auto& text : StateStore(get_state_directory()).list_texts())
      sources.insert(text.contents.setup.custom->source);
    return sources;
  }

  [[nodiscard]] std::filesystem::path write_source(const std::string& name) const {
    auto path = scratch_.get_path() / (name + ".cu");
    write_file_atomically(path, make_source(name));
    return path;
  }

 private:
  TemporaryDirectory scratch_;
  std::string original_home_ = get_environment_variable("XDG_STATE_HOME");
};

TEST_F(SharedState, ClosingASecondWindowKeepsTheDraftOfTheFirst) {
  auto first = open_session();
  auto second = open_session();
  first->add_step_to_draft();
  first.reset();
  second.reset();
  EXPECT_EQ(open_session()->draft.lesson.steps.size(), 1U);
}

TEST_F(SharedState, EachWindowHasItsOwnDraftAndTheFileMenuOffersTheOthers) {
  open_session()->add_step_to_draft();
  auto first = open_session();
  auto second = open_session();
  EXPECT_TRUE(second->draft.lesson.steps.empty());
  EXPECT_TRUE(second->get_state_store()->list_drafts().empty());
  second->add_step_to_draft();
  second->add_step_to_draft();
  first.reset();
  second.reset();

  Screen screen;
  screen.session.restore_state();
  EXPECT_EQ(screen.session.draft.lesson.steps.size(), 2U);
  screen.session.add_step_to_draft();
  screen.click_control("file");
  screen.click_control("menu 1. My lesson, 1 step, just now");
  EXPECT_EQ(screen.session.draft.lesson.steps.size(), 1U);
  EXPECT_EQ(screen.session.get_state_store()->list_drafts().at(0).contents.steps.size(), 3U);
}

TEST_F(SharedState, ProgressOfTwoWindowsIsMerged) {
  save_progress({{"pitch", {1, false}}, {"banks", {1, false}}});
  auto first = open_session();
  auto second = open_session();
  first->player.progress = {{"pitch", {5, true}}, {"banks", {4, false}}, {"threads", {2, false}}};
  second->player.progress["pitch"].step = 2;
  second->player.progress["sectors"].step = 3;
  first.reset();
  second.reset();
  const CourseProgress expected{{"pitch", {2, true}},
                                {"banks", {4, false}},
                                {"threads", {2, false}},
                                {"sectors", {3, false}}};
  EXPECT_EQ(load_progress(), expected);
}

TEST_F(SharedState, TypedTextIsUnderFileAfterAnotherRunOpensAFile) {
  open_session()->editor.set_source(make_source("typed"));
  open_file(*open_session(), write_source("other"));
  EXPECT_EQ(get_recent_sources(), std::set{make_source("typed")});
  Screen screen;
  screen.session.restore_state();
  EXPECT_EQ(screen.session.experiment.get_source(), make_source("other"));
  screen.click_control("file");
  screen.click_control("menu 1. typed, 1 line, just now");
  EXPECT_EQ(screen.session.experiment.get_source(), make_source("typed"));
  EXPECT_TRUE(screen.session.experiment.get_gpu_block_reason());
}

TEST_F(SharedState, EachTextIsKeptOnceInItsLatestVersionUntilItIsSaved) {
  auto first = open_session();
  auto second = open_session();
  first->editor.set_source("  " + make_source("a") + "  ");
  first->editor.set_source(make_source("a"));
  first->editor.set_source(make_source("ab"));
  first->editor.set_source("// pasted over it");
  open_file(*first, write_source("opened"));
  first->editor.set_source(make_source("edited"));
  std::filesystem::last_write_time(
      write_source("opened"),
      std::filesystem::file_time_type::clock::now() + std::chrono::seconds(2));
  first->update_state();
  EXPECT_EQ(first->experiment.get_source(), make_source("opened"));
  second->editor.set_source(make_source("second"));
  second->experiment.apply_settings({{"layout", "pitched"}});
  second->editor.set_source(make_source("saved"));
  second->update_state();
  second->editor.mark_saved();
  first.reset();
  second.reset();
  const std::set<std::string> expected{make_source("ab"), "// pasted over it",
                                       make_source("edited"), make_source("second")};
  EXPECT_EQ(get_recent_sources(), expected);
}

TEST_F(SharedState, TheOldestTextIsEvictedUnlessAWindowIsEditingIt) {
  const auto write_text = [](StateStore& store, i64 text_id) {
    store.enqueue({},
                  {{text_id, wg::Setup{.custom = Experiment{.source = std::to_string(text_id)}}}});
    store.flush();
  };
  StateStore idle(get_state_directory());
  StateStore busy(get_state_directory());
  write_text(idle, 100);
  for (i64 text_id = 1; text_id <= 21; ++text_id) write_text(busy, text_id);
  const auto sources = get_recent_sources();
  EXPECT_EQ(sources.size(), StateStore::kMaxRecentTexts + 1);
  EXPECT_TRUE(sources.contains("100"));
  EXPECT_FALSE(sources.contains("1"));
}

TEST_F(SharedState, TheFilesOfTheFirstReleaseAreFound) {
  std::filesystem::create_directories(get_state_directory());
  write_file_atomically(get_state_directory() / "last-kernel.warpglass",
                        "warpglass = 1\n[kernel]\nsource = '// old'\n");
  write_file_atomically(get_state_directory() / "last.warpglass",
                        "warpglass = 1\n[pickers]\nlayout = 'pitched'\n[view]\ntheme = 'light'\n");
  write_file_atomically(get_state_directory() / "progress.toml",
                        "progress = 1\n[[lesson]]\nid = 'pitch'\nstep = 3\nchallenge = 'passed'\n");
  std::filesystem::copy_file(get_data_path("formats/version-1.lesson"),
                             get_state_directory() / "my-lesson.lesson");
  auto session = open_session();
  EXPECT_EQ(session->experiment.notice, "");
  EXPECT_EQ(session->experiment.get_setup().selection.layout, "pitched");
  EXPECT_EQ(session->view.theme, "light");
  EXPECT_TRUE(session->experiment.has_user_kernel_in_history());
  EXPECT_EQ(session->draft.lesson.steps,
            load_lesson(get_data_path("formats/version-1.lesson")).steps);
  EXPECT_EQ(session->player.progress.at("pitch"), (LessonProgress{2, true}));
  session->editor.set_source("// new");
  session.reset();
  EXPECT_EQ(get_recent_sources(), (std::set<std::string>{"// old", "// new"}));
}

}  // namespace
}  // namespace wg::test
