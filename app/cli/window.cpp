// `warpglass` with no command: the window or, with no display, the analysis.
#include "ui/backend/window.hpp"

#include <print>

#include "base/text.hpp"
#include "cli/analyze.hpp"
#include "cli/gpu_options.hpp"
#include "formats/gpu_profile_file.hpp"
#include "platform/process.hpp"
#include "session/desktop_file_dialog.hpp"
#include "session/prediction_session.hpp"
#include "ui/file_operations.hpp"

namespace wg {
namespace {

struct WindowCommandOptions {
  SetupOptions experiment;
  GpuSelection gpu;
  std::string lesson;
  std::string gpu_profile;
  bool no_motion = false;
};

int run_window(const WindowCommandOptions& options) {
  // Invalid options are rejected before the window opens.
  const std::string& file = options.experiment.file;
  const bool is_lesson = to_lower(file).ends_with(".lesson");
  const Setup setup = is_lesson ? Setup{} : options.experiment.make_setup();
  const auto lesson =
      options.lesson.empty() ? std::nullopt : std::optional(find_lesson(options.lesson));
  const GpuProfile profile = load_gpu_profile(options.gpu_profile);

  std::optional<Window> window;
  if (const auto opened = try_invoke([&] { window.emplace(); }); !opened) {
    if (opened.error().kind != ErrorKind::no_display) throw Error(opened.error());
    const int status = run_analysis(setup.make_experiment(), {.experiment = options.experiment,
                                                              .gpu_profile = options.gpu_profile});
    std::println(
        "\nThat is the analysis alone, since {}. For an image: warpglass render -o image.png",
        opened.error().message);
    return status;
  }
  Session session(options.gpu, Window::request_redraw);
  if (!options.gpu_profile.empty()) session.experiment.get_predictions().select_profile(profile);
  const bool has_previous_state = session.restore_state();
  if (options.no_motion) session.view.has_motion = false;
  if (const std::string desktop = get_environment_variable("XDG_CURRENT_DESKTOP"); !desktop.empty())
    session.desktop_dialog = std::make_shared<DesktopFileDialog>(desktop, Window::request_redraw);
  if (!file.empty()) open_file(session, file);
  const bool has_catalogue_options =
      std::ranges::any_of(options.experiment.catalogue_settings,
                          [](const auto& option) { return !option.second.empty(); });
  // WindowCommandOptions given with a file modify its setup, without changing its trust or
  // file-watch state.
  if (has_catalogue_options || setup != Setup{}) session.experiment.set_setup(setup);
  if (lesson) session.player.start_lesson(*lesson, 0, !std::filesystem::exists(options.lesson));
  if (!has_previous_state && !lesson && file.empty() && !has_catalogue_options && setup == Setup{})
    session.dialog = {.kind = Dialog::Kind::welcome};
  window->run_event_loop(session);
  return kExitSuccess;
}

}  // namespace

void add_window_command(Command root) {
  const auto options = std::make_shared<WindowCommandOptions>();
  root.add_experiment_options(options->experiment);
  root.add_option("--lesson", options->lesson, "start a lesson, by its id or file");
  root.add_flag("--no-motion", options->no_motion, "do not animate changes; this is remembered");
  root.add_option("--gpu-profile", options->gpu_profile, kGpuProfileHelp);
  add_gpu_options(root, options->gpu);
  root.set_action([options] { return run_window(*options); });
}

}  // namespace wg
