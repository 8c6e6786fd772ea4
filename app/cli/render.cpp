// `warpglass render`: the screen or one view as PNG, SVG, MP4 or GIF, with no display.
#include <fstream>
#include <print>

#include "base/text.hpp"
#include "cli/gpu_options.hpp"
#include "platform/output_file.hpp"
#include "platform/terminal.hpp"
#include "session/program/program_session.hpp"
#include "ui/backend/offscreen.hpp"
#include "ui/backend/subtitles.hpp"
#include "ui/backend/video_encoder.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;

// The value of --view for a screenshot, which has the window's controls.
constexpr std::string_view kWindowView = "window";

struct RenderCommandOptions {
  SetupOptions experiment;
  GpuSelection gpu;
  std::string output;
  std::string size = "1920x1080";
  std::string view;
  std::string theme = "dark";
  std::string lesson;
  int step = 0;
  int seconds = 3;
  std::vector<std::string> view_settings;
  bool no_gpu = false;
  bool trust = false;
  bool no_motion = false;
  bool present = false;
};

void configure_session(Session& session, const RenderCommandOptions& options) {
  if (!options.lesson.empty()) {
    const Lesson lesson = find_lesson(options.lesson);
    if (options.step < 0 || options.step > std::ssize(lesson.steps))
      throw_invalid_input("this lesson has steps 1 to {}", lesson.steps.size());
    session.player.start_lesson(lesson, options.step - 1,
                                options.trust || !std::filesystem::exists(options.lesson));
    return;
  }
  const bool is_saved = to_lower(options.experiment.file).ends_with(".warpglass");
  SavedExperiment saved =
      is_saved ? load_saved_experiment(options.experiment.file) : SavedExperiment{};
  if (const Setup setup = options.experiment.make_setup();
      std::exchange(saved.setup, setup) != setup)
    saved.measurements.clear();
  parse_assignments(options.view_settings, "--show", saved.view);
  session.open_saved(saved);
  // A .cu file named on the command line is trusted.
  if (!is_saved || options.trust) session.experiment.mark_trusted();
}

// The text that is on screen, with its placeholders.
std::string compose_narration(const LessonPlayer& player) {
  const LessonStep& step = *player.get_step();
  if (player.is_question_pending()) {
    std::string text = step.prediction->question;
    for (const auto& [index, choice] : std::views::enumerate(step.prediction->choices))
      text += std::format(" {}: {}.", static_cast<char>('A' + index % 26), choice);
    return text;
  }
  if (player.host_line > 0) return step.host[player.host_line].note;
  const std::string answer =
      step.prediction
          ? std::format("The answer is {}. ", static_cast<char>('A' + step.prediction->answer % 26))
          : "";
  return answer + step.text + (step.challenge ? " " + step.challenge->goal : "");
}

// The user did not name this file, so only an earlier export may be replaced.
OutputFile open_subtitle_file(const std::filesystem::path& video_path) {
  OutputFile file(std::filesystem::path(video_path).replace_extension(".vtt"));
  std::string header;
  std::getline(std::ifstream(file.get_path()), header);
  if (file.exists() && header + '\n' != kSubtitleHeader)
    throw_invalid_input("the subtitles would replace {}; move it, or name the video otherwise",
                        file.get_path().string());
  return file;
}

class ScreenCapture {
 public:
  ScreenCapture(const RenderCommandOptions& options, Dim3 size, bool is_video)
      : options_(options),
        screen_(static_cast<int>(size.x), static_cast<int>(size.y), options.view != kWindowView),
        session_(
            options.no_gpu ? GpuSelection{.device = kNoDevice} : options.gpu, [] {},
            PromptMode::on_terminal) {
    session_.view.theme = options.theme;
    session_.view.presenting =
        options.present || (options.view != kWindowView && (is_video || !options.lesson.empty()));
    configure_session(session_, options);
    ProgramSession& program = session_.experiment.get_program();
    if (options.trust) program.allow_run_without_landlock();
    if (!program.is_active() && is_one_of(options.view, {"memory", "calls", "output"}))
      throw_invalid_input("the view '{}' needs a whole program, with a main function",
                          options.view);
  }

  Offscreen& render_still(int seconds = 0) {
    if (!options_.view.empty() && options_.view != kWindowView)
      maximise_view(session_.view, options_.view);
    // A program has time limits of its own.
    while (session_.experiment.get_program().get_state() == ProgramSession::State::running)
      screen_.render_until_idle(session_, 1s);
    // A count that exceeds this timeout is stopped, and its estimate is shown.
    if (!screen_.render_until_idle(session_, 20s)) session_.experiment.analysis.stop_counting();
    if (const auto diagnostics = session_.experiment.get_diagnostics(); !diagnostics.empty())
      throw Error(diagnostics[0]);
    if (const std::string notice = std::exchange(session_.experiment.notice, {});
        !notice.empty() && session_.player.get_step() != nullptr)
      std::println(stderr, "warpglass: step {}: {}", session_.player.get_step_index() + 1, notice);
    if (seconds > 0 && session_.experiment.get_gpu_view().state == GpuView::State::ready) {
      std::this_thread::sleep_for(std::chrono::seconds(seconds));
      screen_.render_until_idle(session_, 1s);
    }
    return screen_;
  }

  std::string render_image(bool as_svg) {
    if (session_.player.get_step() != nullptr) {
      session_.player.answer = -1;
      session_.player.host_line =
          std::max(static_cast<int>(session_.player.get_step()->host.size()) - 1, 0);
    }
    Offscreen& screen = render_still(options_.seconds);
    return as_svg ? screen.render_svg(session_) : screen.encode_png();
  }

  // Adds one frame per request, for the first requests of the block's first warps.
  void encode_requests(VideoEncoder& video) {
    render_still(options_.seconds);
    AnalysisSession& analysis = session_.experiment.analysis;
    if (analysis.get_current_snapshot() == nullptr)
      throw_invalid_input("a video needs a launch, and the program made none that can be shown");
    const auto trace = analysis.get_snapshot()->trace;
    const auto warp_count = static_cast<int>(std::min<i64>(
        std::ssize(trace->warps), std::max<i64>(48 / std::max<i64>(trace->warps[0].count, 1), 1)));
    for (int warp = 0; warp < warp_count; ++warp) {
      for (i64 request = 0; request < std::clamp<i64>(trace->warps[warp].count, 1, 48); ++request) {
        analysis.select_request(trace->block, warp, request);
        encode_scene(video, 1, [&] { return analysis.get_snapshot()->headline.headline; });
      }
      print_progress(std::format("warp {} of {}", warp + 1, warp_count));
    }
  }

  // Each frame's duration is proportional to the length of its text.
  void encode_lesson(VideoEncoder& video) {
    LessonPlayer& player = session_.player;
    for (int only_step = options_.step > 0 ? player.get_step_index() : -1;
         player.get_step() != nullptr && (only_step < 0 || player.get_step_index() == only_step);
         player.advance_step(1)) {
      print_progress(std::format("step {} of {}", player.get_step_index() + 1,
                                 player.get_lesson()->steps.size()));
      const std::string text = compose_narration(player);
      encode_scene(video, 2 + std::floor(std::min<double>(text.size(), 900) / 15),
                   [&] { return player.expand_text(text); });
    }
  }

  Subtitles subtitles;

 private:
  // Adds the transition to the session's current state, and then holds that for `hold_s`. The
  // clock stands still while the results are computed, and `get_subtitle` is called after that.
  void encode_scene(VideoEncoder& video, double hold_s,
                    std::function_ref<std::string()> get_subtitle) {
    const auto update_clock = [&] {
      // The first scene has nothing to move from.
      if (!options_.no_motion && video.get_time_s() > 0)
        session_.animator.set_time(video.get_time_s());
    };
    const double start_s = video.get_time_s();
    update_clock();
    render_still();
    while (session_.animator.is_moving()) {
      video.add_frame(screen_.read_pixels(), video.get_motion_frame_s());
      update_clock();
      screen_.render_frame(session_);
    }
    video.add_frame(screen_.read_pixels(), hold_s);
    subtitles.add_text(get_subtitle(), start_s, video.get_time_s());
  }

  const RenderCommandOptions& options_;
  Offscreen screen_;
  Session session_;
};

}  // namespace

void add_render_command(Command root) {
  const auto options = std::make_shared<RenderCommandOptions>();
  Command command =
      root.add_subcommand("render", "Draw the screen or one view into a file, with no display");
  command.add_experiment_options(options->experiment);
  command.add_option("-o,--output", options->output, "the file to write: .png, .svg, .mp4 or .gif");
  command.add_option("--size", options->size, "WIDTHxHEIGHT in pixels (1920x1080)");
  command.add_option("--view", options->view,
                     "one view alone: array, warp, threads, traffic, kernel, launch, host, "
                     "findings or time; for a program, memory, calls or output; or window, for a "
                     "screenshot with the controls");
  command.add_option("--show", options->view_settings,
                     "KEY=VALUE, as in a saved file's view: warp=3, colouring=waste, zoom=whole");
  command.add_option("--theme", options->theme, "dark or light");
  command.add_option("--lesson", options->lesson, "a lesson's id or file");
  command.add_option("--step", options->step, "one step of it, from 1");
  command.add_option("--seconds", options->seconds, "how long a GPU is sampled first (3)");
  command.add_flag("--no-gpu", options->no_gpu, "use recorded times even if there is a GPU");
  command.add_flag(
      "--trust", options->trust,
      "let a saved file's or a lesson's own kernel run on the GPU, and a program without Landlock");
  command.add_flag("--present", options->present,
                   "use the presenter layout, as lessons and videos do");
  command.add_flag("--no-motion", options->no_motion,
                   "cut between a video's scenes, with no animation");
  add_gpu_options(command, options->gpu);
  command.set_action([options]() -> int {
    const std::string extension =
        to_lower(std::filesystem::path(options->output).extension().string());
    if (!is_one_of(extension, {".png", ".svg", ".mp4", ".gif"}))
      throw_invalid_input("give -o a file that ends in .png, .svg, .mp4 or .gif");
    const Dim3 size = parse_dim3(options->size, "size");
    const bool is_video = is_one_of(extension, {".mp4", ".gif"});
    ScreenCapture capture(*options, size, is_video);
    OutputFile output(options->output);
    if (!is_video) {
      output.write(capture.render_image(extension == ".svg"));
      return kExitSuccess;
    }
    OutputFile subtitle_file = open_subtitle_file(options->output);
    VideoEncoder video(extension == ".gif", static_cast<int>(size.x), static_cast<int>(size.y));
    options->lesson.empty() ? capture.encode_requests(video) : capture.encode_lesson(video);
    output.write(video.finish_encoding());
    subtitle_file.write(capture.subtitles.get_document());
    std::println(stderr, "");
    return kExitSuccess;
  });
}

}  // namespace wg
