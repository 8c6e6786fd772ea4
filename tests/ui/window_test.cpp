// The real program in a real window, on a virtual display of its own.
#include "ui/backend/window.hpp"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include <csignal>
#include <fstream>
#include <reproc++/reproc.hpp>

#include "base/text.hpp"
#include "support/gpu_support.hpp"
#include "support/screen_support.hpp"

namespace wg::test {
namespace {

using namespace std::chrono_literals;

bool is_alive(i64 process) {
  std::string status;
  std::getline(std::ifstream(std::format("/proc/{}/stat", process)), status);
  return !status.empty() && !status.contains(") Z");
}

class Desktop {
 public:
  Desktop() {
    reproc::options options;
    options.stop = {{reproc::stop::terminate, reproc::milliseconds(5000)},
                    {reproc::stop::kill, reproc::infinite},
                    {}};
    options.redirect.err.type = reproc::redirect::discard;
    EXPECT_FALSE(server_.start(std::vector<std::string>{"Xvfb", "-displayfd", "1", "-noreset",
                                                        "-screen", "0", "1280x720x24"},
                               options));
    std::array<u8, 16> number{};
    server_.read(reproc::stream::out, number.data(), number.size() - 1);
    display_ = ":" + std::string(trim_whitespace(reinterpret_cast<const char*>(number.data())));
    // So deep that random clicks in a file dialog cannot climb out.
    directory_ = scratch_.get_path();
    for (int depth = 0; depth < 200; ++depth) directory_ /= "d";
    std::filesystem::create_directories(directory_);
  }

  // With an empty PATH, nothing typed into the remote-GPU dialog can run.
  void start_program() {
    reproc::options options;
    const Settings variables{{"DISPLAY", display_},
                             {"XDG_STATE_HOME", scratch_.get_path()},
                             {"PATH", directory_},
                             {"XDG_CURRENT_DESKTOP", ""},
                             {"CUDA_VISIBLE_DEVICES", ""}};
    options.working_directory = directory_.c_str();
    options.redirect.parent = true;
    options.stop = {{reproc::stop::kill, reproc::infinite}, {}, {}};
    program_ = {};
    ASSERT_FALSE(program_.start(prepend_environment({get_program_path()}, variables), options));
    ASSERT_TRUE(wait_until([&] {
      return !(window_ = trim_whitespace(run_xdotool("search --name warpglass"))).empty() &&
             get_title().contains(": ");
    }));
    run_xdotool("windowfocus --sync " + window_);
  }

  std::string run_xdotool(const std::string& text) {
    return run_process(split_string("xdotool " + text, ' '), {{"DISPLAY", display_}}).output;
  }
  std::string get_title() {
    std::this_thread::sleep_for(50ms);  // it is polled, so leave the CPU to the program
    return run_xdotool("getwindowname " + window_);
  }
  bool wait_for_title(const std::string& text) {
    return wait_until([&] { return !is_alive(get_process_id()) || get_title().contains(text); }) &&
           is_alive(get_process_id());
  }
  void click_at(Point position) {
    run_xdotool(std::format("mousemove --window {} {:.0f} {:.0f} click 1", window_, position.x,
                            position.y));
  }
  [[nodiscard]] i64 get_process_id() { return program_.pid().first; }
  [[nodiscard]] const std::string& get_display() const { return display_; }
  [[nodiscard]] const std::string& get_window() const { return window_; }
  [[nodiscard]] std::filesystem::path get_state_path() const {
    return scratch_.get_path() / "warpglass";
  }
  [[nodiscard]] const std::filesystem::path& get_directory() const { return directory_; }

  void kill_program() {
    EXPECT_FALSE(program_.kill());
    EXPECT_FALSE(program_.wait(reproc::infinite).second);
  }

  std::vector<i64> list_workers() {
    std::vector<i64> found;
    std::error_code error;
    for (const auto& thread : std::filesystem::directory_iterator(
             std::format("/proc/{}/task", get_process_id()), error)) {
      std::ifstream children(thread.path() / "children");
      for (i64 child = 0; children >> child;) found.push_back(child);
    }
    return found;
  }

  i64 get_resident_bytes() {
    i64 pages = 0;
    std::ifstream(std::format("/proc/{}/statm", get_process_id())) >> pages >> pages;
    return pages * 4096;
  }

 private:
  TemporaryDirectory scratch_;
  std::filesystem::path directory_;
  reproc::process server_;
  reproc::process program_;
  std::string display_;
  std::string window_;
};

TEST(Window, ThatLosesItsContextIsReplacedAtTheSameSizeAndKeepsItsWork) {
  const Desktop desktop;
  setenv("DISPLAY", desktop.get_display().c_str(), 1);
  Window window;
  unsetenv("DISPLAY");
  Session session({.device = kNoDevice}, Window::request_redraw);
  session.experiment.apply_settings({{"layout", "pitched"}});
  glfwSetWindowSize(glfwGetCurrentContext(), 900, 500);
  window.draw_frame(session);
  EXPECT_EQ(session.experiment.notice, "");

  glfwMakeContextCurrent(nullptr);
  window.draw_frame(session);
  window.draw_frame(session);
  EXPECT_MENTIONS(session.experiment.notice, "was reset");
  EXPECT_EQ(session.experiment.get_setup().selection.layout, "pitched");
  ASSERT_NE(glfwGetCurrentContext(), nullptr);
  std::array<int, 2> size{};
  glfwGetWindowSize(glfwGetCurrentContext(), size.data(), &size[1]);
  EXPECT_EQ(size, (std::array{900, 500}));
}

TEST(Window, ClickingALayoutAndAMappingChangesTheResultWhichSurvivesACrash) {
  const Screen layout_screen;
  Desktop desktop;
  desktop.start_program();
  ASSERT_TRUE(
      desktop.wait_for_title("Flat, x along a row: This warp touches 5 sectors where 4 would do"));
  desktop.run_xdotool("key Escape");
  desktop.click_at(layout_screen.get_control_center("layout row-pointers"));
  ASSERT_TRUE(desktop.wait_for_title("Row pointers, x along a row: Two reads for each value"));
  desktop.click_at(layout_screen.get_control_center("mapping down-column"));
  ASSERT_TRUE(desktop.wait_for_title(
      "Row pointers, x down a column: This warp fetches 1,024 bytes to use 128"));
  desktop.run_xdotool("key ctrl+z");
  ASSERT_TRUE(desktop.wait_for_title("Row pointers, x along a row"));

  desktop.click_at(layout_screen.get_control_center("own kernel"));
  ASSERT_TRUE(desktop.wait_for_title("scale: Coalesced"));
  ASSERT_TRUE(wait_until([&] {
    return load_saved_experiment(desktop.get_state_path() / "last.warpglass")
        .setup.custom.has_value();
  }));
  const std::vector<i64> workers = desktop.list_workers();
  EXPECT_FALSE(workers.empty());
  desktop.kill_program();
  EXPECT_TRUE(wait_until([&] { return std::ranges::none_of(workers, is_alive); }));
  desktop.start_program();
  EXPECT_TRUE(desktop.wait_for_title("scale: Coalesced"));
}

std::string generate_event(u64 event_index, const std::string& window) {
  const auto pick_index = [&](u64 salt, u64 count) {
    return hash_index(salt, event_index) % count;
  };
  static const std::vector<std::string> kKeys = split_string(
      "Left Right Up Down space l L m M f w p equal minus Tab Return Escape Escape Escape ctrl+z "
      "ctrl+y ctrl+1 ctrl+1 ctrl+2 ctrl+3 "
      "ctrl+4 Next Prior 1 2 3 4 7 s h r t F1 BackSpace ctrl+a shift+Left ctrl+minus ctrl+equal "
      "semicolon",
      ' ');
  const u64 kind = pick_index(1, 100);
  const std::string move = std::format("mousemove {} {}", pick_index(2, 1280), pick_index(3, 720));
  if (kind < 45) return move + " click --delay 0 1";
  if (kind < 52) return std::format("{} click --delay 0 {}", move, 4 + pick_index(4, 2));
  if (kind < 56)
    return std::format("{} mousedown 1 mousemove {} {} mouseup 1", move, pick_index(5, 1280),
                       pick_index(6, 720));
  if (kind < 99) return "key --delay 0 " + kKeys[pick_index(7, kKeys.size())];
  return pick_index(8, 2) == 0 ? std::format("windowsize {} 1280 720", window)
                               : std::format("windowsize {} {} {}", window,
                                             320 + pick_index(9, 960), 180 + pick_index(10, 540));
}

TEST(Window, SurvivesTenThousandRandomEventsWhileItsWorkersAreKilled) {
  Desktop desktop;
  write_file_atomically(desktop.get_directory() / "known.warpglass",
                        serialize_saved_experiment({{apply_selection_changes(
                            {}, {{"mapping", "down-column"}, {"shape", "64x64"}})}}));
  desktop.start_program();
  // The known file must open and show its own result, whatever came before.
  const auto is_responsive = [&] {
    desktop.run_xdotool(std::format("windowsize {} 1280 720 key Escape Escape Escape Escape ctrl+o",
                                    desktop.get_window()));
    desktop.run_xdotool("type known.warpglass");
    desktop.run_xdotool("key Return");
    if (!desktop.wait_for_title("Flat, x down a column: This warp fetches 1,024 bytes to use 128"))
      return false;
    desktop.run_xdotool("key Escape m");
    return desktop.wait_for_title("Flat, 1D launch");
  };
  i64 early_bytes = 0;
  for (u64 iteration = 0; iteration < 20; ++iteration) {
    for (u64 batch = 0; batch < 5; ++batch) {
      std::string script;
      for (u64 event_index = 0; event_index < 100; ++event_index)
        script +=
            generate_event((iteration * 5 + batch) * 100 + event_index, desktop.get_window()) +
            "\n";
      write_file_atomically(desktop.get_directory() / ".events", script);
      desktop.run_xdotool(desktop.get_directory() / ".events");
      const std::vector<i64> workers = desktop.list_workers();
      if (batch == 2 && !workers.empty())
        kill(static_cast<pid_t>(workers[hash_index(0, iteration) % workers.size()]), SIGKILL);
    }
    ASSERT_TRUE(is_responsive()) << "round " << iteration << ": " << desktop.get_title();
    if (iteration == 4) early_bytes = desktop.get_resident_bytes();
  }
  RecordProperty("resident_mb",
                 std::format("{} then {}", early_bytes >> 20, desktop.get_resident_bytes() >> 20));
  EXPECT_LT(desktop.get_resident_bytes(), early_bytes + (300 << 20));
}

TEST(Window, WithNoDisplayTheAnalysisIsPrinted) {
  const ProcessResult result = run_warpglass({});
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(result.output.contains("[unaligned_start]") &&
              result.output.contains("warpglass render"))
      << result.output;
}

TEST(Window, AnOldOpenGlIsNamedByTheWindowAndByDoctor) {
  const Desktop desktop;
  Settings variables{{"DISPLAY", desktop.get_display()}};
  EXPECT_MENTIONS(run_warpglass({"doctor", "--device", "-1"}, variables).output,
                  "ok  display     X11");
  variables["MESA_GL_VERSION_OVERRIDE"] = "3.1";
  const ProcessResult result = run_warpglass({}, variables);
  EXPECT_EQ(result.status, 2);
  EXPECT_MENTIONS(result.output, "update the graphics driver");
  EXPECT_MENTIONS(run_warpglass({"doctor", "--device", "-1"}, variables).output, "no  display");
}

TEST(Render, WritesPicturesAndVideosWithSubtitles) {
  const TemporaryDirectory directory;
  const auto render_file = [&](const std::string& name, const Settings& variables = {}) {
    return run_warpglass({"render", "--no-gpu", "--shape", "64x2", "--block", "32x2", "--size",
                          "640x360", "-o", directory.get_path() / name},
                         variables);
  };
  const auto probe_video = [&](const std::string& name) {
    return run_process({"ffprobe", "-v", "error", "-count_frames", "-show_entries",
                        "stream=width,height,nb_read_frames", "-of", "csv=p=0",
                        directory.get_path() / name})
        .output;
  };
  ASSERT_EQ(render_file("a.png").status, 0);
  EXPECT_EQ(probe_video("a.png"), "640,360,1\n");
  // Two warps of two requests, a second each; the lanes move to the second warp's row.
  for (const char* name : {"a.mp4", "a.gif"}) {
    ASSERT_EQ(render_file(name).status, 0);
    const std::string stream = probe_video(name);
    EXPECT_TRUE(stream.starts_with("640,360,")) << stream;
    EXPECT_GT(std::stoi(stream.substr(8)), 12) << name;
    EXPECT_MENTIONS(read_text_file(directory.get_path() / "a.vtt", 1 << 20),
                    "00:00:00.000 --> 00:00:01.000\nCoalesced");
  }
  write_file_atomically(directory.get_path() / "c.vtt", "WEBVTT\n\nmy own");
  EXPECT_MENTIONS(render_file("c.mp4").output, "the subtitles would replace");
  EXPECT_TRUE(
      render_file("b.mp4", {{"PATH", directory.get_path()}}).output.contains("needs ffmpeg"));
  EXPECT_TRUE(render_file("b.png", {{"__EGL_VENDOR_LIBRARY_FILENAMES", "/nonexistent"}})
                  .output.contains("install Mesa"));
  EXPECT_TRUE(run_warpglass({"render", "--size", "9000x100", "-o", directory.get_path() / "b.png"})
                  .output.contains("8192"));
  EXPECT_FALSE(std::filesystem::exists(directory.get_path() / "b.png"));
}

}  // namespace
}  // namespace wg::test
