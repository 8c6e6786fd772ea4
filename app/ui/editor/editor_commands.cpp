#include "ui/editor/editor_commands.hpp"

#include <imgui.h>

#include "session/editing/text/code_edits.hpp"
#include "ui/editor/editor_view.hpp"
#include "ui/editor/line_annotations.hpp"

namespace wg {
namespace {

constexpr int kCtrl = ImGuiMod_Ctrl;
constexpr int kShift = ImGuiMod_Shift;

// A paste of this many lines is other code to look at, not a snippet to continue typing after.
constexpr int kMinProgramLines = 8;

struct EditorCommand {
  std::string_view menu_label;  // empty if the context menu does not list it
  std::vector<ImGuiKeyChord> chords;
  void (*action)(Session&, EditorState&);
  bool needs_focus = true;
};

// With no selection, copying and cutting take the cursor's line.
TextSelection copy_to_clipboard(const TextDocument& document) {
  const TextSelection selection = document.get_selection();
  const TextSelection range =
      selection.is_empty() ? extend_to_lines(document, selection) : selection;
  ImGui::SetClipboardText(
      document.get_text().substr(range.get_begin(), range.get_end() - range.get_begin()).c_str());
  return range;
}

void cut_to_clipboard(Session& /*session*/, EditorState& editor) {
  const TextSelection range = copy_to_clipboard(editor.document);
  editor.document.apply_edit({range.get_begin(), range.get_end() - range.get_begin()});
}

void paste_clipboard(Session& session, EditorState& editor) {
  const char* clipboard = ImGui::GetClipboardText();
  if (clipboard == nullptr || *clipboard == '\0') return;
  const bool replaces_text =
      std::ssize(editor.document.get_selected_text()) == editor.document.get_size();
  paste_text(editor.document, clipboard);
  if (!replaces_text && std::ranges::count(std::string_view(clipboard), '\n') < kMinProgramLines)
    return;
  session.view.is_editor_wide = true;
  editor.follows_results = true;
  editor.revealed_fault_line = editor.revealed_request_line = 0;
}

// Before the first edit, these act on the experiment's history, so that they revert a fix.
void undo_edit(Session& session, EditorState& editor) {
  if (!editor.document.can_undo() && !editor.document.can_redo()) session.experiment.undo_change();
  editor.document.undo_edit();
}

void redo_edit(Session& session, EditorState& editor) {
  if (!editor.document.can_undo() && !editor.document.can_redo()) session.experiment.redo_change();
  editor.document.redo_edit();
}

void open_find_bar(Session& session, EditorState& editor) {
  FindBar& bar = editor.find_bar;
  if (const std::string_view selected = editor.document.get_selected_text();
      !selected.empty() && !selected.contains('\n'))
    bar.query = selected;
  bar.is_open = true;
  editor.has_focus = false;
  session.controls.start_editing("find", bar.query);
}

void go_to_partner_bracket(Session& /*session*/, EditorState& editor) {
  const std::map<int, int>& partners = editor.get_bracket_partners();
  const int cursor = editor.document.get_selection().cursor;
  const auto bracket = partners.find(partners.contains(cursor) ? cursor : cursor - 1);
  if (bracket != partners.end() && bracket->second >= 0)
    editor.document.set_selection({bracket->second, bracket->second});
}

const std::vector<EditorCommand>& get_editor_commands() {
  static const std::vector<EditorCommand> kCommands = {
      {"Undo (Ctrl+Z)", {kCtrl | ImGuiKey_Z}, undo_edit},
      {"Redo (Ctrl+Y)", {kCtrl | ImGuiKey_Y, kCtrl | kShift | ImGuiKey_Z}, redo_edit},
      {"Cut (Ctrl+X)", {kCtrl | ImGuiKey_X, kShift | ImGuiKey_Delete}, cut_to_clipboard},
      {"Copy (Ctrl+C)",
       {kCtrl | ImGuiKey_C, kCtrl | ImGuiKey_Insert},
       [](Session&, EditorState& editor) { copy_to_clipboard(editor.document); }},
      {"Paste (Ctrl+V)", {kCtrl | ImGuiKey_V, kShift | ImGuiKey_Insert}, paste_clipboard},
      {"Select all (Ctrl+A)",
       {kCtrl | ImGuiKey_A},
       [](Session&, EditorState& editor) {
         editor.document.set_selection({0, editor.document.get_size()});
         editor.should_reveal_cursor = false;
       }},
      {"Toggle comment (Ctrl+/)",
       {kCtrl | ImGuiKey_Slash, kCtrl | ImGuiKey_KeypadDivide},
       [](Session&, EditorState& editor) { toggle_comment(editor.document); }},
      {"Indent (Tab)",
       {ImGuiKey_Tab},
       [](Session&, EditorState& editor) { insert_indentation(editor.document); }},
      {"Outdent (Shift+Tab)",
       {kShift | ImGuiKey_Tab},
       [](Session&, EditorState& editor) { remove_indentation(editor.document); }},
      {"Matching bracket (Ctrl+M)", {kCtrl | ImGuiKey_M}, go_to_partner_bracket},
      {"Find and replace (Ctrl+F)", {kCtrl | ImGuiKey_F, kCtrl | ImGuiKey_H}, open_find_bar, false},
      {"",
       {ImGuiKey_F3},
       [](Session&, EditorState& editor) {
         select_match(editor.document, editor.find_bar.query, 1);
       },
       false},
      {"",
       {kShift | ImGuiKey_F3},
       [](Session&, EditorState& editor) {
         select_match(editor.document, editor.find_bar.query, -1);
       },
       false},
      {"",
       {ImGuiKey_Enter, ImGuiKey_KeypadEnter, kShift | ImGuiKey_Enter},
       [](Session&, EditorState& editor) { insert_newline(editor.document); }},
      {"",
       {ImGuiKey_Backspace, kShift | ImGuiKey_Backspace},
       [](Session&, EditorState& editor) {
         delete_text(editor.document, TextUnit::character, -1);
       }},
      {"",
       {ImGuiKey_Delete},
       [](Session&, EditorState& editor) { delete_text(editor.document, TextUnit::character, 1); }},
      {"",
       {kCtrl | ImGuiKey_Backspace},
       [](Session&, EditorState& editor) { delete_text(editor.document, TextUnit::word, -1); }},
      {"",
       {kCtrl | ImGuiKey_Delete},
       [](Session&, EditorState& editor) { delete_text(editor.document, TextUnit::word, 1); }},
      {"", {ImGuiKey_Escape}, [](Session&, EditorState& editor) {
         editor.has_focus = std::exchange(editor.find_bar.is_open, false);
         editor.should_reveal_cursor = false;
       }}};
  return kCommands;
}

void run_command(Session& session, const EditorCommand& command) {
  EditorState& editor = get_editor_state(session);
  editor.should_reveal_cursor = true;
  editor.follows_results = false;
  editor.preferred_x.reset();
  session.run_showing_errors([&] { command.action(session, editor); });
}

bool is_chord_pressed(ImGuiKeyChord chord) {
  return ImGui::GetIO().KeyMods == (chord & ImGuiMod_Mask_) &&
         ImGui::IsKeyPressed(static_cast<ImGuiKey>(chord & ~ImGuiMod_Mask_));
}

std::map<int, LineAnnotation> collect_finding_lines(const Ui& ui) {
  std::map<int, LineAnnotation> annotations = collect_line_annotations(ui);
  std::erase_if(annotations, [&](const auto& entry) {
    return entry.first < 1 || entry.second.color == ui.theme.good;
  });
  return annotations;
}

void go_to_finding(Ui& ui, int direction) {
  const std::map<int, LineAnnotation> findings = collect_finding_lines(ui);
  if (findings.empty()) {
    ui.experiment.notice = "No line has a finding.";
    return;
  }
  const TextDocument& document = get_editor_state(ui.session).document;
  const int line = document.find_line_index(document.get_selection().cursor) + 1;
  auto next = direction > 0 ? findings.upper_bound(line) : findings.lower_bound(line);
  if (direction > 0 && next == findings.end()) next = findings.begin();
  if (direction < 0) next = std::prev(next == findings.begin() ? findings.end() : next);
  go_to_editor_line(ui.session, next->first);
  ui.experiment.notice =
      std::format("Line {}, {}: {}", next->first, next->second.badge, next->second.detail);
}

}  // namespace

void run_editor_shortcuts(Ui& ui) {
  for (const EditorCommand& command : get_editor_commands()) {
    if ((!command.needs_focus || get_editor_state(ui.session).has_focus) &&
        std::ranges::any_of(command.chords, is_chord_pressed))
      run_command(ui.session, command);
  }
  if (is_chord_pressed(ImGuiKey_F8)) go_to_finding(ui, 1);
  if (is_chord_pressed(kShift | ImGuiKey_F8)) go_to_finding(ui, -1);
}

std::vector<MenuItem> make_editor_menu(Ui& ui) {
  Session& session = ui.session;
  std::vector<MenuItem> items;
  for (const EditorCommand& command : get_editor_commands()) {
    if (!command.menu_label.empty())
      items.push_back({std::string(command.menu_label),
                       [&session, &command] { run_command(session, command); }});
  }
  const std::map<int, LineAnnotation> findings = collect_finding_lines(ui);
  if (!findings.empty()) items.push_back({"GO TO A FINDING (F8)"});
  for (const auto& [line, annotation] : findings)
    items.push_back({std::format("Line {}: {}", line, annotation.badge),
                     [&session, line] { go_to_editor_line(session, line); }, false,
                     annotation.detail});
  return items;
}

}  // namespace wg
