// Modal dialogs.
#include <imgui.h>

#include "base/line_diff.hpp"
#include "base/text.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "session/desktop_file_dialog.hpp"
#include "ui/editor/listing_view.hpp"
#include "ui/panels/panels.hpp"

namespace wg {
namespace fs = std::filesystem;
namespace {

struct DialogFrame {
  Rect body;
  bool accepted = false;
  bool closed = false;
};

DialogFrame draw_dialog_frame(Ui& ui, Rect screen, Point size, std::string_view title,
                              std::string_view accept_label,
                              std::string_view close_label = "Cancel") {
  ui.canvas.fill_rect(screen, Color{0, 0, 0, 160});
  Rect area = Rect{screen.get_centre().x, screen.get_centre().y, 0, 0}.grow_to(
      std::min(size.x, screen.w - 16), std::min(size.y, screen.h - 16));
  ui.canvas.fill_rect(area, ui.theme.panel, 9);
  ui.canvas.draw_outline(area, ui.theme.bar, 9, 1);
  area = area.shrink_by(20, 14);
  ui.canvas.draw_label(area.cut_top(30, 6), title, {ui.theme.text, 20, Font::bold});
  Rect buttons = area.cut_bottom(30, 10);
  DialogFrame frame{area};
  const bool is_enter_pressed =
      ui.is_enabled() && ui.state.focused_id.empty() && ImGui::IsKeyPressed(ImGuiKey_Enter, false);
  frame.accepted =
      !accept_label.empty() && (ui.draw_button("accept", ui.cut_button_rect(buttons, accept_label),
                                               accept_label, ButtonStyle::primary) ||
                                is_enter_pressed);
  frame.closed = ui.draw_button("close", ui.cut_button_rect(buttons, close_label), close_label) ||
                 (ui.is_enabled() && ImGui::IsKeyPressed(ImGuiKey_Escape, false));
  ui.canvas.draw_paragraph(buttons.shrink_by(0, -3), ui.session.dialog.error, {ui.theme.warn, 13});
  return frame;
}

void draw_directory_listing(Ui& ui, Rect area, Dialog& dialog) {
  std::error_code error;
  const fs::path input = dialog.text;
  const bool is_directory = fs::is_directory(input, error);
  const fs::path directory = is_directory              ? input
                             : input.has_parent_path() ? input.parent_path()
                                                       : ".";
  if (std::exchange(dialog.listed_directory, directory) != directory) {
    dialog.entry_names = {"../"};
    for (fs::directory_iterator entry(directory, error);
         !error && entry != fs::directory_iterator() && dialog.entry_names.size() < 2000;
         entry.increment(error)) {
      const std::string name = entry->path().filename();
      std::error_code status_error;
      if (!name.starts_with('.'))
        dialog.entry_names.push_back(name + (entry->is_directory(status_error) ? "/" : ""));
    }
    std::ranges::sort(dialog.entry_names, {}, [](const std::string& name) {
      return std::pair{!name.ends_with('/'), name};
    });
  }
  ui.draw_scroll_area("files", area, [&](Rect& list) {
    for (const std::string& name : dialog.entry_names) {
      const Rect row = list.cut_top(24);
      if (row.get_bottom() < area.y - 24 || row.y > area.get_bottom() + 24) continue;
      if (!ui.draw_list_row("file " + name, row,
                            {.label = name, .is_current = input.filename() == name}))
        continue;
      dialog.text =
          (directory / name /
           (name.ends_with('/') && dialog.is_save && !is_directory ? input.filename() : ""))
              .lexically_normal();
      if (!name.ends_with('/')) dialog.text = directory / name;
    }
  });
}

fs::path resolve_dialog_path(const Dialog& dialog) {
  fs::path path = dialog.text.starts_with("~/")
                      ? get_environment_variable("HOME") + dialog.text.substr(1)
                      : dialog.text;
  std::error_code error;
  if (dialog.is_save && !fs::is_directory(path, error) &&
      to_lower(path.extension().string()) != dialog.extension)
    path += dialog.extension;
  return path;
}

// Returns false if the user must first confirm that the file, as it is now, may be replaced.
bool write_dialog_file(Dialog& dialog, const fs::path& path) {
  if (!dialog.confirmed_path || dialog.confirmed_path->is_stale()) {
    const bool is_document = is_one_of(dialog.extension, {".warpglass", ".lesson"});
    const bool was_confirmed = std::exchange(dialog.confirmed_path, std::nullopt).has_value();
    OutputFile output(path, is_document ? OutputFile::Mode::update : OutputFile::Mode::replace);
    if (!output.exists()) {
      output.write_with(dialog.on_accept);
      return true;
    }
    dialog.error = path.filename().string() +
                   (was_confirmed || output.has_external_changes()
                        ? " was changed outside this window. Replace discards those changes."
                        : " is there already.");
    dialog.confirmed_path = std::move(output);
    return false;
  }
  dialog.confirmed_path->write_with(dialog.on_accept);
  return true;
}

// Returns whether the dialog is finished.
bool accept_dialog_path(Dialog& dialog, const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) return false;
  const auto result = try_invoke([&] {
    if (dialog.is_save) return write_dialog_file(dialog, path);
    dialog.on_accept(path);
    return true;
  });
  if (!result) dialog.error = result.error().message;
  return result.value_or(false);
}

// The window's own dialog takes over if the desktop's cannot be shown, or its file is refused.
bool wait_for_desktop_dialog(Ui& ui, Rect screen, Dialog& dialog) {
  const DialogFrame frame = draw_dialog_frame(ui, screen, {520, 140}, dialog.title, "");
  ui.canvas.draw_label(frame.body, "Choose the file in the dialog that has opened.",
                       {ui.theme.dim, 14});
  if (frame.closed) ui.session.desktop_dialog->close_dialog();
  const auto reply = ui.session.desktop_dialog->take_reply();
  if (!reply) return frame.closed;
  dialog.is_on_desktop = false;
  if (reply->was_shown) {
    if (reply->path.empty()) return true;
    dialog.text = reply->path;
    const fs::path path = resolve_dialog_path(dialog);
    if (accept_dialog_path(dialog, path)) return true;
    // The desktop has already asked whether to replace the file of exactly this name.
    if (dialog.confirmed_path && path == reply->path &&
        !dialog.confirmed_path->has_external_changes() && accept_dialog_path(dialog, path))
      return true;
  }
  ui.state.start_editing("path", dialog.text);
  ui.experiment.wake();
  return false;
}

bool draw_file_dialog(Ui& ui, Rect screen, Dialog& dialog) {
  if (dialog.is_on_desktop) return wait_for_desktop_dialog(ui, screen, dialog);
  const bool is_overwrite = dialog.confirmed_path.has_value();
  DialogFrame frame = draw_dialog_frame(ui, screen, {640, 460}, dialog.title,
                                        is_overwrite     ? "Replace"
                                        : dialog.is_save ? "Save"
                                                         : "Open");
  if (const auto input =
          ui.draw_text_field("path", frame.body.cut_top(29, 8), dialog.text, {.is_live = true}))
    dialog.text = *input;
  draw_directory_listing(ui, frame.body, dialog);
  const fs::path path = resolve_dialog_path(dialog);
  if (dialog.confirmed_path && dialog.confirmed_path->get_path() != path) {
    dialog.confirmed_path.reset();
    dialog.error.clear();
  }
  if (!frame.accepted) return frame.closed;
  return accept_dialog_path(dialog, path);
}

bool draw_export_dialog(Ui& ui, Rect screen) {
  Session& session = ui.session;
  ExportSettings& settings = session.export_settings;
  DialogFrame frame = draw_dialog_frame(ui, screen, {640, 290}, "Export", "Choose a file…");
  using Options = std::initializer_list<std::pair<const char*, const char*>>;
  const auto draw_options = [&](const char* label, std::string& value, Options entries) {
    Rect row = frame.body.cut_top(28, 10);
    ui.canvas.draw_label(row.cut_left(66), label, {ui.theme.dim, 14});
    for (const auto& [id, title] : entries) {
      if (ui.draw_button(std::format("{} {}", label, id), ui.cut_button_rect(row, title, false),
                         title, value == id ? ButtonStyle::selected : ButtonStyle::plain))
        value = id;
    }
    return row;
  };
  draw_options(
      "Format", settings.format,
      {{"png", "PNG"}, {"svg", "SVG"}, {"mp4", "MP4"}, {"gif", "GIF"}, {"cu", "CUDA program"}});
  const bool is_video = is_one_of(settings.format, {"mp4", "gif"});
  settings.is_full_lesson =
      settings.is_full_lesson && is_video && session.player.get_lesson() != nullptr;
  if (settings.format == "cu") {
    ui.canvas.draw_paragraph(
        frame.body,
        "A stand-alone program that allocates, launches, checks and times this "
        "kernel. Build it with nvcc on any machine with a GPU.",
        {ui.theme.dim, 14});
  } else {
    draw_options("View", settings.view,
                 {{"", "All"},
                  {"array", "Array"},
                  {"warp", "Warp"},
                  {"threads", "Threads"},
                  {"traffic", "Traffic"},
                  {"kernel", "Kernel"},
                  {"time", "Time"}});
    const Rect remaining_area = draw_options(
        "Size", settings.size, {{"1280x720", "720p"}, {"1920x1080", "1080p"}, {"3840x2160", "4K"}});
    if (const auto input =
            ui.draw_text_field("export size", remaining_area, settings.size, {.is_live = true}))
      settings.size = *input;
    if (is_video && session.player.get_lesson() != nullptr) {
      std::string scope = settings.is_full_lesson ? "lesson" : "warp";
      draw_options("Show", scope,
                   {{"warp", "The block's requests"}, {"lesson", "The whole lesson"}});
      settings.is_full_lesson = scope == "lesson";
    }
  }
  if (frame.accepted)
    show_file_dialog(session, "Export", "warpglass." + settings.format, true,
                     [&session](const fs::path& path) { export_to_file(session, path); });
  return frame.closed;
}

bool draw_fix_dialog(Ui& ui, Rect screen) {
  const auto fix = ui.experiment.get_suggested_fix();
  if (!fix || !fix->setup.custom) return true;
  DialogFrame frame = draw_dialog_frame(ui, screen, {1000, 440}, fix->label, "Apply");
  const Experiment& after = *fix->setup.custom;
  const Launch& launch = ui.experiment.analysis.get_current_snapshot()->get_launch();
  const bool is_swap =
      ui.experiment.analysis.get_current_snapshot()->headline.kind == FindingKind::swapped_xy;
  ui.canvas.draw_label(frame.body.cut_top(20, is_swap ? 0 : 8),
                       "The emulator ran both versions, and their output is the same, bit for bit.",
                       {ui.theme.dim, 14});
  if (is_swap) {
    const std::string advice =
        fix->includes_host_launches
            ? "The launches in this text match the edit. Change any launch in another file alike."
            : std::format(
                  "Your launch must exchange the two axes too: here, a grid of {} and "
                  "blocks of {}.",
                  format_dim3(after.grid.value_or(launch.grid), " × "),
                  format_dim3(after.block.value_or(launch.block), " × "));
    ui.canvas.draw_label(frame.body.cut_top(20, 8), advice, {ui.theme.text, 14});
  }
  const std::string before = ui.experiment.get_source();
  const LineDiff diff = diff_lines(before, after.source);
  draw_listing(ui, "before", frame.body.cut_left(frame.body.w / 2 - 10, 20),
               ui.get_listing("A", before), diff.removed, ui.theme.warn);
  draw_listing(ui, "after", frame.body, ui.get_listing("B", after.source), diff.added,
               ui.theme.good);
  if (frame.accepted) ui.experiment.apply_fix(*fix);
  if (!frame.accepted && !frame.closed) return false;
  for (const char* id : {"before", "after"}) ui.state.scroll_offsets.erase(id);
  return true;
}

bool draw_remote_dialog(Ui& ui, Rect screen, Dialog& dialog) {
  DialogFrame frame = draw_dialog_frame(ui, screen, {560, 220}, "Use a remote GPU", "Connect");
  if (const auto input = ui.draw_text_field("command", frame.body.cut_top(29, 8), dialog.text,
                                            {.hint = "ssh host", .is_live = true}))
    dialog.text = *input;
  ui.canvas.draw_paragraph(
      frame.body,
      "A command that runs another on the GPU's machine, such as `ssh host` or "
      "`srun --gpus=1`. The same release of warpglass must be on the PATH there.",
      {ui.theme.dim, 14});
  if (frame.accepted) ui.experiment.connect_device({std::string(trim_whitespace(dialog.text))});
  return frame.accepted || frame.closed;
}

void draw_prompt_dialog(Ui& ui, Rect screen) {
  std::string& reply = ui.session.prompt_reply;
  const std::string& prompt = ui.experiment.get_gpu_view().prompt;
  DialogFrame frame = draw_dialog_frame(ui, screen, {620, 280}, "The remote command asks", "Send");
  if (ui.state.edited_id.empty() && reply.empty()) ui.state.start_editing("reply", "");
  if (const auto input =
          ui.draw_text_field("reply", frame.body.cut_bottom(29, 8), reply,
                             {.is_live = true, .is_password = !prompt.contains("yes/no")}))
    reply = *input;
  ui.canvas.draw_paragraph(frame.body, prompt, {ui.theme.text, 14});
  if (frame.accepted) ui.experiment.gpu.answer_prompt(reply);
  if (frame.closed) ui.experiment.connect_device({});
  if (frame.accepted || frame.closed) reply = ui.state.edited_text = "";
}

bool draw_welcome_dialog(Ui& ui, Rect screen) {
  const DialogFrame frame = draw_dialog_frame(ui, screen, {520, 190}, "Welcome to warpglass",
                                              "Start the first lesson", "Explore on my own");
  ui.canvas.draw_paragraph(frame.body,
                           "See which bytes each warp of a CUDA kernel touches, why, and what that "
                           "costs. The first lesson takes a few minutes and needs no GPU.",
                           {ui.theme.dim, 15});
  if (frame.accepted) ui.session.player.start_lesson(get_course_lessons().front(), 0, true);
  return frame.accepted || frame.closed;
}

}  // namespace

void draw_dialog(Ui& ui, Rect screen) {
  if (!ui.experiment.get_gpu_view().prompt.empty()) {
    draw_prompt_dialog(ui, screen);
    return;
  }
  Dialog& dialog = ui.session.dialog;
  bool is_finished = true;
  switch (dialog.kind) {
    case Dialog::Kind::welcome: is_finished = draw_welcome_dialog(ui, screen); break;
    case Dialog::Kind::file: is_finished = draw_file_dialog(ui, screen, dialog); break;
    case Dialog::Kind::export_options: is_finished = draw_export_dialog(ui, screen); break;
    case Dialog::Kind::remote: is_finished = draw_remote_dialog(ui, screen, dialog); break;
    case Dialog::Kind::fix: is_finished = draw_fix_dialog(ui, screen); break;
    default: {
      const DialogFrame frame = draw_dialog_frame(ui, screen, {900, 500}, "Keys", "", "Close");
      draw_key_help(ui, frame.body);
      is_finished = frame.closed;
    }
  }
  if (!is_finished) return;
  dialog = {};
  ui.state.focused_id.clear();
  ui.state.should_grab_keyboard = false;
}

}  // namespace wg
