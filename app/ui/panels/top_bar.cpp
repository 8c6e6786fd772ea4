// The top bar: page tabs, GPU status and the file menu.
#include "base/text.hpp"
#include "ui/panels/panels.hpp"
#include "ui/panels/recent_menu.hpp"

namespace wg {
namespace {

std::vector<MenuItem> make_gpu_menu(Session& session) {
  ExperimentSession& experiment = session.experiment;
  std::vector<MenuItem> items;
  const auto& devices = experiment.get_gpu_view().devices;
  items.reserve(devices.size());
  for (int device = 0; device < std::ssize(devices); ++device) {
    items.push_back({std::format("{}: {}", device, devices[device]),
                     [&experiment, device] {
                       experiment.connect_device(
                           {experiment.get_gpu_selection().remote_command, device});
                     },
                     device == experiment.get_gpu_selection().device});
  }
  items.push_back({"Reconnect",
                   [&experiment] { experiment.connect_device(experiment.get_gpu_selection()); },
                   false, experiment.get_gpu_view().message});
  if (!experiment.get_gpu_selection().remote_command.empty())
    items.push_back({"Use this machine", [&experiment] { experiment.connect_device({}); }});
  items.push_back({"Use a remote GPU…", [&session] {
                     session.dialog = {
                         .kind = Dialog::Kind::remote,
                         .text = session.experiment.get_gpu_selection().remote_command};
                     session.controls.start_editing("command", session.dialog.text);
                   }});
  return items;
}

std::vector<MenuItem> make_file_menu(Session& session) {
  std::vector<MenuItem> items{
      {"Open… (Ctrl+O)", [&session] { show_open_dialog(session); }},
      {"Save… (Ctrl+S)", [&session] { show_save_dialog(session); }},
      {"Undo (Ctrl+Z)", [&session] { session.experiment.undo_change(); }, false, "",
       !session.experiment.can_undo()},
      {"Redo (Ctrl+Y)", [&session] { session.experiment.redo_change(); }},
      {"Add this screen to my lesson (A)", [&session] { session.add_step_to_draft(); }},
      {session.view.theme == "dark" ? "Light theme (T)" : "Dark theme (T)",
       [&session] { session.view.theme = session.view.theme == "dark" ? "light" : "dark"; }},
      {session.view.has_motion ? "Turn motion off" : "Turn motion on",
       [&session] { session.view.has_motion = !session.view.has_motion; }}};
  items.append_range(make_recent_menu(session));
  return items;
}

}  // namespace

void draw_top_bar(Ui& ui, Rect area) {
  const Theme& theme = ui.theme;
  ui.canvas.fill_rect(area, theme.panel);
  area = area.shrink_by(10, 0);
  ui.canvas.draw_label(
      area.cut_left(std::min(ui.view.pickers_width + 10, area.w * 0.17F)).shrink_by(6, 0),
      "warpglass", {theme.text, 17, Font::bold});
  ui.draw_tabs(area, kPages,
               std::array<std::string_view, 4>{"Explore", "Lessons", "Compare", "Sweep"},
               ui.view.page, 15);

  area = area.shrink_by(0, 7);
  if (ui.draw_button("help", area.cut_right(28, 6), "?"))
    ui.session.dialog = {.kind = Dialog::Kind::help};
  if (ui.draw_button("export", ui.cut_button_rect(area, "Export"), "Export"))
    ui.session.dialog = {.kind = Dialog::Kind::export_options};
  if (ui.draw_button("present", ui.cut_button_rect(area, "Present"), "Present"))
    ui.view.presenting = true;
  ui.draw_dropdown("file", area.cut_right(58, 6), "File",
                   [&] { return make_file_menu(ui.session); });

  const GpuView& gpu = ui.experiment.get_gpu_view();
  using enum GpuView::State;
  const std::string status_text =
      gpu.state == ready ? std::format("{}, {}", gpu.name, ui.experiment.paused ? "paused" : "live")
      : gpu.state == connecting ? "Looking for a GPU…"
      : gpu.state == lost       ? "GPU lost"
                                : "No GPU";
  Rect status_area = area.cut_right(std::min(ui.canvas.measure_text(status_text, {}) + 36, area.w));
  if (ui.draw_button("gpu", status_area, "", ButtonStyle::flat))
    ui.open_menu("gpu", status_area, make_gpu_menu(ui.session));
  if (!gpu.message.empty()) ui.show_tooltip(status_area, status_text, gpu.message);
  ui.canvas.fill_rect(Rect{status_area.x + 13, status_area.get_centre().y, 0, 0}.grow_to(9, 9),
                      gpu.state == ready  ? theme.good
                      : gpu.state == lost ? theme.fault
                                          : theme.faint,
                      4.5F);
  status_area.cut_left(24);
  ui.canvas.draw_label(status_area, status_text, {theme.text, 14});
}

}  // namespace wg
