#include "ui/editor/text_input.hpp"

#include <imgui.h>
#include <imgui_internal.h>

#include <cmath>

#include "session/editing/text/code_edits.hpp"
#include "ui/editor/editor_commands.hpp"

namespace wg {
namespace {

void move_cursor(EditorState& editor, int offset) {
  TextDocument& document = editor.document;
  document.set_selection(
      {ImGui::GetIO().KeyShift ? document.get_selection().anchor : offset, offset});
  editor.should_reveal_cursor = true;
  editor.follows_results = false;
}

void handle_horizontal_keys(EditorState& editor) {
  const ImGuiIO& io = ImGui::GetIO();
  const TextUnit arrow_unit = io.KeyCtrl ? TextUnit::word : TextUnit::character;
  const TextUnit edge_unit = io.KeyCtrl ? TextUnit::document_edge : TextUnit::line_edge;
  for (const auto& [key, unit, direction] : {std::tuple{ImGuiKey_LeftArrow, arrow_unit, -1},
                                             {ImGuiKey_RightArrow, arrow_unit, 1},
                                             {ImGuiKey_Home, edge_unit, -1},
                                             {ImGuiKey_End, edge_unit, 1}}) {
    if (!ImGui::IsKeyPressed(key)) continue;
    const TextSelection selection = editor.document.get_selection();
    const bool collapses = unit == TextUnit::character && !io.KeyShift && !selection.is_empty();
    move_cursor(editor, !collapses ? move_offset(editor.document, selection.cursor, unit, direction)
                        : direction > 0 ? selection.get_end()
                                        : selection.get_begin());
    editor.preferred_x.reset();
  }
}

// While presenting, Page Up and Page Down are the clicker's keys.
void handle_vertical_keys(Ui& ui, EditorState& editor, Rect area, const TextGeometry& geometry) {
  const float page_lines = std::max(std::floor(area.h / geometry.line_height) - 1, 1.F);
  for (const auto& [key, line_delta] : {std::pair{ImGuiKey_UpArrow, -1.F},
                                        {ImGuiKey_DownArrow, 1.F},
                                        {ImGuiKey_PageUp, -page_lines},
                                        {ImGuiKey_PageDown, page_lines}}) {
    if (!ImGui::IsKeyPressed(key)) continue;
    const bool is_page = key == ImGuiKey_PageUp || key == ImGuiKey_PageDown;
    if (is_page && ui.view.presenting && ui.session.player.get_step() != nullptr) {
      editor.has_focus = false;
      ui.session.player.advance_step(line_delta > 0 ? 1 : -1);
      return;
    }
    const Point position = geometry.get_position(editor.document.get_selection().cursor);
    editor.preferred_x = editor.preferred_x.value_or(position.x);
    move_cursor(editor,
                geometry.find_offset({*editor.preferred_x,
                                      position.y + (line_delta + 0.5F) * geometry.line_height}));
    if (is_page) editor.scroll.y += line_delta * geometry.line_height;
  }
}

// An input method delivers its composed text as characters too.
void handle_characters(Ui& ui, EditorState& editor) {
  const ImGuiIO& io = ImGui::GetIO();
  if (io.KeyCtrl && !io.KeyAlt) return;
  for (const ImWchar character : io.InputQueueCharacters) {
    if (character < ' ' || character == 0x7f) continue;
    std::array<char, 5> utf8{};
    ImTextCharToUtf8(utf8.data(), character);
    ui.session.run_showing_errors([&] { type_text(editor.document, utf8.data()); });
    editor.should_reveal_cursor = true;
    editor.follows_results = false;
    editor.preferred_x.reset();
  }
}

// One click selects by character, two by word, three by line.
TextSelection find_clicked_range(const TextDocument& document, int offset) {
  const int click_count = ImGui::GetIO().MouseClickedLastCount[ImGuiMouseButton_Left];
  if (click_count <= 1) return {offset, offset};
  return click_count == 2 ? find_word(document, offset)
                          : extend_to_lines(document, {offset, offset});
}

void handle_mouse(Ui& ui, EditorState& editor, Rect area, const TextGeometry& geometry) {
  const ImGuiIO& io = ImGui::GetIO();
  TextDocument& document = editor.document;
  const auto find_pointer_offset = [&] {
    // A drag beyond an edge scrolls by at most one line in each frame.
    const Rect reachable = area.shrink_by(-geometry.line_height, -geometry.line_height / 2);
    return geometry.find_offset(
        {std::clamp(io.MousePos.x, reachable.x, reachable.get_right()) - area.x + editor.scroll.x,
         std::clamp(io.MousePos.y, reachable.y, reachable.get_bottom()) - area.y +
             editor.scroll.y});
  };
  if (ui.is_hovered(area)) {
    ImGui::SetMouseCursor(ImGuiMouseCursor_TextInput);
    const float step = 3 * geometry.line_height;
    editor.scroll.x -= step * (io.MouseWheelH + (io.KeyShift ? io.MouseWheel : 0));
    editor.scroll.y -= step * (io.KeyShift ? 0 : io.MouseWheel);
  }
  if (ui.is_hovered(area) && ImGui::IsMouseClicked(ImGuiMouseButton_Right)) {
    const int offset = find_pointer_offset();
    if (offset < document.get_selection().get_begin() ||
        offset > document.get_selection().get_end())
      document.set_selection({offset, offset});
    editor.has_focus = true;
    ui.open_menu("editor", {io.MousePos.x, io.MousePos.y, 0, 0}, make_editor_menu(ui));
  }
  const bool is_click = ImGui::IsMouseClicked(ImGuiMouseButton_Left);
  if (!ui.handle_drag("editor", area)) {
    if (is_click && !ui.state.dragged_id.starts_with("editor")) editor.has_focus = false;
    return;
  }
  if (!ImGui::IsMouseDown(ImGuiMouseButton_Left)) return;
  const TextSelection range = find_clicked_range(document, find_pointer_offset());
  const int anchor = document.get_selection().anchor;
  if (is_click) editor.drag_origin = io.KeyShift ? TextSelection{anchor, anchor} : range;
  if (!is_click && io.MouseDragMaxDistanceSqr[ImGuiMouseButton_Left] < 4) return;
  document.set_selection(range.anchor < editor.drag_origin.anchor
                             ? TextSelection{editor.drag_origin.cursor, range.anchor}
                             : TextSelection{editor.drag_origin.anchor, range.cursor});
  editor.has_focus = true;
  editor.should_reveal_cursor = !is_click;
  editor.follows_results = false;
  editor.preferred_x.reset();
}

}  // namespace

void handle_text_input(Ui& ui, Rect area, const TextGeometry& geometry) {
  EditorState& editor = get_editor_state(ui.session);
  ui.register_control("editor", area);
  handle_mouse(ui, editor, area, geometry);
  if (editor.has_focus) {
    handle_characters(ui, editor);
    handle_horizontal_keys(editor);
    handle_vertical_keys(ui, editor, area, geometry);
  }
  run_editor_shortcuts(ui);
  if (std::exchange(ui.state.should_focus_editor, false)) {
    editor.has_focus = ui.view.is_editor_wide = true;
    editor.had_user_kernel = ui.experiment.has_user_kernel();
    editor.document.set_selection({editor.document.get_size(), 0});
  }
  if (ui.has_focus("editor") && ImGui::IsKeyPressed(ImGuiKey_Enter, false)) editor.has_focus = true;
  if (!editor.has_focus) return;
  ui.state.focused_id.clear();

  // This suspends the window's single-key bindings, and locates an input method's candidate list.
  const Point cursor = geometry.get_position(editor.document.get_selection().cursor);
  ImGuiPlatformImeData& input_method = ImGui::GetCurrentContext()->PlatformImeData;
  input_method.WantVisible = input_method.WantTextInput = true;
  input_method.InputPos = {area.x + cursor.x - editor.scroll.x,
                           area.y + cursor.y - editor.scroll.y};
  input_method.InputLineHeight = geometry.line_height;
}

}  // namespace wg
