#include "ui/file_operations.hpp"

#include "base/text.hpp"
#include "session/desktop_file_dialog.hpp"

namespace wg {
namespace fs = std::filesystem;

void open_file(Session& session, const fs::path& path) {
  const std::string extension = to_lower(path.extension().string());
  if (extension == ".lesson") {
    session.player.start_lesson(load_lesson(path), 0, false);
    return;
  }
  if (extension == ".warpglass") {
    session.open_saved(load_saved_experiment(path));
  } else {
    session.experiment.open_source(path);
    session.view.page = "explore";
    session.view.side_view = "kernel";
    session.view.call = -1;
  }
  session.player.close_lesson();
}

void export_to_file(Session& session, const fs::path& path) {
  const ExportSettings& settings = session.export_settings;
  ExportRequest request{.output_path = path,
                        .experiment = session.make_saved_state(),
                        .size = settings.size,
                        .theme = session.view.theme,
                        .view = settings.view,
                        .has_motion = session.view.has_motion};
  if (settings.is_full_lesson && session.player.get_lesson() != nullptr)
    request.lesson = *session.player.get_lesson();
  if (const AnalysisSnapshot* snapshot = session.experiment.analysis.get_current_snapshot())
    request.experiment.setup.arch = snapshot->prepared->experiment.arch;
  session.export_job.start_export(std::move(request));
}

void show_file_dialog(Session& session, std::string title, const std::string& default_name,
                      bool is_save, std::function<void(const fs::path&)> on_accept) {
  std::error_code ignored;
  session.dialog = {.kind = Dialog::Kind::file,
                    .title = std::move(title),
                    .text = fs::current_path(ignored) / default_name,
                    .is_save = is_save,
                    .extension = fs::path(default_name).extension(),
                    .on_accept = std::move(on_accept)};
  session.controls.focused_id.clear();
  if (!session.desktop_dialog) {
    session.controls.start_editing("path", session.dialog.text);
    return;
  }
  session.dialog.is_on_desktop = true;
  session.desktop_dialog->open_dialog({session.dialog.title, session.dialog.text, is_save});
}

void show_open_dialog(Session& session) {
  show_file_dialog(session, "Open a kernel, an experiment or a lesson", "", false,
                   [&session](const auto& path) { open_file(session, path); });
}

void show_save_dialog(Session& session) {
  show_file_dialog(session, "Save this experiment", "experiment.warpglass", true,
                   [&session](const auto& path) {
                     save_experiment(session.make_saved_state(), path);
                     session.editor.mark_saved();
                     session.experiment.notice = std::format("Saved {}.", path.string());
                   });
}

}  // namespace wg
