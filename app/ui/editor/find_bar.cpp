#include "ui/editor/find_bar.hpp"

#include <imgui.h>

#include "base/text.hpp"
#include "session/editing/text/code_edits.hpp"

namespace wg {
namespace {

constexpr float kRowHeight = 24;
constexpr float kButtonsWidth = 156;

// Returns whether Enter was pressed in the field, which then keeps the focus.
bool draw_field(Ui& ui, const std::string& id, Rect area, std::string& text, const char* hint) {
  const bool is_edited = ui.is_enabled() && ui.state.edited_id == id;
  const auto input = ui.draw_text_field(id, area, text, {.hint = hint, .is_live = true});
  if (is_edited && ImGui::IsKeyPressed(ImGuiKey_Escape)) {
    get_editor_state(ui.session).has_focus = true;  // the editor's Escape closes the bar
    return false;
  }
  if (input) text = *input;
  if (!is_edited || !ImGui::IsKeyPressed(ImGuiKey_Enter)) return false;
  ui.state.start_editing(id, text);
  return true;
}

std::string format_match_position(EditorState& editor) {
  const std::vector<int>& matches = editor.get_matches();
  if (matches.empty()) return editor.find_bar.query.empty() ? "" : "no match";
  const auto current = std::ranges::find(matches, editor.document.get_selection().get_begin());
  return current == matches.end()
             ? std::format("{} found", matches.size())
             : std::format("{} of {}", current - matches.begin() + 1, matches.size());
}

void draw_find_row(Ui& ui, EditorState& editor, Rect row) {
  FindBar& bar = editor.find_bar;
  Rect buttons = row.cut_right(kButtonsWidth, 4);
  const std::string previous_query = bar.query;
  std::optional<int> direction;
  if (draw_field(ui, "find", row, bar.query, "Find")) direction = ImGui::GetIO().KeyShift ? -1 : 1;
  if (bar.query != previous_query) direction = 0;
  if (ui.draw_step_button("previous match", buttons.cut_left(kRowHeight, 2), false)) direction = -1;
  if (ui.draw_step_button("next match", buttons.cut_left(kRowHeight, 4), true)) direction = 1;
  if (ui.draw_button("close find", buttons.cut_right(kRowHeight, 2), "×", ButtonStyle::flat))
    bar.is_open = false;
  if (direction) select_match(editor.document, bar.query, *direction);
  ui.canvas.draw_label(buttons, format_match_position(editor), {ui.theme.dim, 12});
}

void draw_replace_row(Ui& ui, EditorState& editor, Rect row) {
  FindBar& bar = editor.find_bar;
  Rect buttons = row.cut_right(kButtonsWidth, 4);
  const bool is_submitted = draw_field(ui, "replacement", row, bar.replacement, "Replace with");
  if (ui.draw_button("replace", buttons.cut_left(68, 4), "Replace", ButtonStyle::plain, 13) ||
      is_submitted)
    ui.session.run_showing_errors(
        [&] { replace_match(editor.document, bar.query, bar.replacement); });
  if (ui.draw_button("replace all", buttons, "Replace all", ButtonStyle::plain, 13)) {
    ui.session.run_showing_errors(
        [&] { replace_all_matches(editor.document, bar.query, bar.replacement); });
  }
}

}  // namespace

void draw_find_bar(Ui& ui, Rect& area) {
  EditorState& editor = get_editor_state(ui.session);
  if (!editor.find_bar.is_open) return;
  const TextSelection selection = editor.document.get_selection();
  const bool was_finding = ui.state.edited_id == "find";
  draw_find_row(ui, editor, area.cut_top(kRowHeight, 3));
  draw_replace_row(ui, editor, area.cut_top(kRowHeight, 6));
  if (was_finding && ImGui::IsKeyPressed(ImGuiKey_Tab))
    ui.state.start_editing("replacement", editor.find_bar.replacement);
  if (editor.document.get_selection() == selection) return;
  editor.should_reveal_cursor = true;
  editor.follows_results = false;
}

}  // namespace wg
