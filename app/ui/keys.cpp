// Key bindings. The help overlay is drawn from the same table.
#include <imgui.h>

#include "ui/panels/panels.hpp"
#include "ui/program/program_screen.hpp"

namespace wg {
namespace {

struct KeyBinding {
  std::string_view keys;
  std::string_view description;
  std::vector<ImGuiKeyChord> chords;                    // empty if a panel handles them
  void (*action)(Session&, int chord_index) = nullptr;  // `chord_index` indexes `chords`
  bool is_active_while_typing = false;
};

void step_catalogue_entry(Session& session, Group group, int delta) {
  const auto& entries = get_entries(group);
  const CatalogueSelection& selection = session.experiment.get_setup().selection;
  i64 index = &find_entry(group, selection[group]) - entries.data();
  for (i64 attempt_count = 0; attempt_count < std::ssize(entries); ++attempt_count) {
    index = (index + delta + std::ssize(entries)) % std::ssize(entries);
    const Settings change{{std::string(get_group_name(group)), entries[index].id}};
    if (find_incompatibility(apply_selection_changes(selection, change))) continue;
    session.experiment.apply_settings(change);
    return;
  }
}

void handle_escape(Session& session, int /*chord_index*/) {
  ViewState& view = session.view;
  if (!session.controls.focused_id.empty()) {
    session.controls.focused_id.clear();
  } else if (!view.maximised.empty()) {
    view.maximised.clear();
  } else {
    view.presenting = view.spotlight = false;
  }
}

void toggle_flag(bool& flag) { flag = !flag; }

const std::vector<KeyBinding>& get_key_bindings() {
  constexpr int kCtrl = ImGuiMod_Ctrl;
  constexpr int kShift = ImGuiMod_Shift;
  static const std::vector<KeyBinding> kBindings = {
      {"← →",
       "previous or next request, or call",
       {ImGuiKey_LeftArrow, ImGuiKey_RightArrow},
       [](Session& session, int chord_index) {
         if (!session.controls.focused_id.empty()) return;
         get_program_view(session) == "memory"
             ? step_program_call(session, 2 * chord_index - 1)
             : session.experiment.analysis.step_request(2 * chord_index - 1);
       }},
      {"↑ ↓",
       "previous or next warp",
       {ImGuiKey_UpArrow, ImGuiKey_DownArrow},
       [](Session& session, int chord_index) {
         session.experiment.analysis.step_warp(2 * chord_index - 1);
       }},
      {"Space",
       "play or pause",
       {ImGuiKey_Space},
       [](Session& session, int) { toggle_flag(session.view.playing); }},
      {"L, Shift+L",
       "next or previous layout",
       {kShift | ImGuiKey_L, ImGuiKey_L},
       [](Session& session, int chord_index) {
         step_catalogue_entry(session, Group::layout, 2 * chord_index - 1);
       }},
      {"M, Shift+M",
       "next or previous mapping",
       {kShift | ImGuiKey_M, ImGuiKey_M},
       [](Session& session, int chord_index) {
         step_catalogue_entry(session, Group::mapping, 2 * chord_index - 1);
       }},
      {"F",
       "apply the headline's fix",
       {ImGuiKey_F},
       [](Session& session, int) { apply_suggested_fix(session); }},
      {"W",
       "whole array, or follow the warp",
       {ImGuiKey_W},
       [](Session& session, int) {
         session.view.camera = {session.view.camera.mode == Camera::Mode::follow
                                    ? Camera::Mode::fit
                                    : Camera::Mode::follow};
       }},
      {"+ −, Shift+arrows", "zoom and pan the array", {}},
      {"P",
       "pin this experiment as A",
       {ImGuiKey_P},
       [](Session& session, int) {
         session.experiment.pin_experiment();
         session.experiment.notice = "Pinned as A. Change something, then look under Compare.";
       }},
      {"Tab, Enter", "go to any control, and use it", {}},
      {"Tab, Shift+Tab", "in the editor: indent, outdent", {}},
      {"Ctrl+/, Ctrl+M", "in the editor: comment, matching bracket", {}},
      {"Ctrl+F, F3", "find and replace, next match", {}},
      {"F8, Shift+F8", "next or previous finding", {}},
      {"Ctrl+1 to 4",
       "Explore, Lessons, Compare, Sweep",
       {kCtrl | ImGuiKey_1, kCtrl | ImGuiKey_2, kCtrl | ImGuiKey_3, kCtrl | ImGuiKey_4},
       [](Session& session, int chord_index) { session.view.page = kPages[chord_index]; }},
      {"Ctrl+Z, Ctrl+Y",
       "undo, redo",
       {kCtrl | ImGuiKey_Z, kCtrl | ImGuiKey_Y},
       [](Session& session, int chord_index) {
         chord_index == 0 ? session.experiment.undo_change() : session.experiment.redo_change();
       }},
      {"Ctrl+O, Ctrl+S",
       "open, save",
       {kCtrl | ImGuiKey_O, kCtrl | ImGuiKey_S},
       [](Session& session, int chord_index) {
         (chord_index == 0 ? show_open_dialog : show_save_dialog)(session);
       },
       true},
      {"Ctrl+E",
       "export",
       {kCtrl | ImGuiKey_E},
       [](Session& session, int) { session.dialog = {.kind = Dialog::Kind::export_options}; },
       true},
      {"F5",
       "presenter mode",
       {ImGuiKey_F5, kShift | ImGuiKey_F5},
       [](Session& session, int) { toggle_flag(session.view.presenting); },
       true},
      {"Page Up, Page Down",
       "lesson step, or else request",
       {ImGuiKey_PageUp, ImGuiKey_PageDown},
       [](Session& session, int chord_index) {
         session.player.get_step() != nullptr
             ? session.player.advance_step(2 * chord_index - 1)
             : session.experiment.analysis.step_request(2 * chord_index - 1);
       }},
      {"1 2 3 4",
       "array, warp, kernel or time alone",
       {ImGuiKey_1, ImGuiKey_2, ImGuiKey_3, ImGuiKey_4},
       [](Session& session, int chord_index) {
         const char* name = std::array{"array", "warp", "kernel", "time"}[chord_index];
         session.view.maximised = session.view.maximised == name ? "" : name;
       }},
      {"S",
       "spotlight on the pointer",
       {ImGuiKey_S},
       [](Session& session, int) { toggle_flag(session.view.spotlight); }},
      {"H or .",
       "hide or reveal the times",
       {ImGuiKey_H, ImGuiKey_Period},
       [](Session& session, int) { toggle_flag(session.view.times_hidden); }},
      {"R",
       "freeze the times for a retake",
       {ImGuiKey_R},
       [](Session& session, int) { toggle_freeze(session); }},
      {"A",
       "add this screen to your lesson",
       {ImGuiKey_A},
       [](Session& session, int) { session.add_step_to_draft(); }},
      {"T",
       "light or dark theme",
       {ImGuiKey_T},
       [](Session& session, int) {
         session.view.theme = session.view.theme == "dark" ? "light" : "dark";
       }},
      {"Ctrl and + or −",
       "larger or smaller",
       {kCtrl | ImGuiKey_Minus, kCtrl | ImGuiKey_Equal},
       [](Session& session, int chord_index) {
         session.view.scale =
             std::clamp(session.view.scale + (chord_index == 0 ? -0.125F : 0.125F), 0.5F, 1.25F);
       }},
      {"Esc", "leave the editor, the view or the mode", {ImGuiKey_Escape}, handle_escape},
      {"F1",
       "this list",
       {ImGuiKey_F1, kShift | ImGuiKey_Slash},
       [](Session& session, int) { session.dialog = {.kind = Dialog::Kind::help}; }},
  };
  return kBindings;
}

}  // namespace

void handle_keys(Ui& ui) {
  const ImGuiIO& io = ImGui::GetIO();
  if (!ui.is_enabled()) return;
  for (const KeyBinding& binding : get_key_bindings()) {
    for (int chord_index = 0; chord_index < std::ssize(binding.chords) &&
                              (!io.WantTextInput || binding.is_active_while_typing);
         ++chord_index) {
      const ImGuiKeyChord chord = binding.chords[chord_index];
      if (io.KeyMods == (chord & ImGuiMod_Mask_) &&
          ImGui::IsKeyPressed(static_cast<ImGuiKey>(chord & ~ImGuiMod_Mask_)))
        binding.action(ui.session, chord_index);
    }
  }
}

void draw_key_help(Ui& ui, Rect area) {
  const i64 rows = ceil_div(std::ssize(get_key_bindings()), 2);
  for (i64 index = 0; index < std::ssize(get_key_bindings()); ++index) {
    Rect row{area.x + (index >= rows ? area.w / 2 : 0),
             area.y + to_float(index % rows) * area.h / to_float(rows), area.w / 2,
             area.h / to_float(rows)};
    ui.canvas.draw_label(row.cut_left(146, 8), get_key_bindings()[index].keys,
                         {ui.theme.accent, 14, Font::bold});
    ui.canvas.draw_label(row, get_key_bindings()[index].description, {ui.theme.text, 14});
  }
}

}  // namespace wg
