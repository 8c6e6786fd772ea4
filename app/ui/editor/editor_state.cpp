#include "ui/editor/editor_state.hpp"

#include <cmath>

namespace wg {

const Listing& EditorState::get_listing() {
  if (listing_.version != document.get_version())
    listing_ = {document.get_version(), Listing(document.get_text())};
  return listing_.value;
}

const std::map<int, int>& EditorState::get_bracket_partners() {
  if (bracket_partners_.version != document.get_version())
    bracket_partners_ = {document.get_version(), match_brackets(document.get_text())};
  return bracket_partners_.value;
}

const std::vector<int>& EditorState::get_matches() {
  const std::string query = find_bar.is_open ? find_bar.query : "";
  if (std::exchange(matched_query_, query) != query || matches_.version != document.get_version())
    matches_ = {document.get_version(), find_matches(document.get_text(), query)};
  return matches_.value;
}

EditorState& get_editor_state(Session& session) {
  if (!session.editor_state) session.editor_state = std::make_shared<EditorState>();
  return *session.editor_state;
}

Point TextGeometry::get_position(int offset) const {
  const int line_index = document.find_line_index(offset);
  return {canvas.measure_text(
              document.get_line(line_index).substr(0, offset - document.get_line_begin(line_index)),
              style),
          to_float(line_index) * line_height};
}

int TextGeometry::find_offset(Point position) const {
  const auto line_index = static_cast<int>(std::clamp(std::floor(position.y / line_height), 0.F,
                                                      to_float(document.get_line_count() - 1)));
  const std::string_view text = document.get_text();
  int offset = document.get_line_begin(line_index);
  for (float x = 0; offset < document.get_line_end(line_index);) {
    const int next = std::min(move_offset(document, offset, TextUnit::character, 1),
                              document.get_line_end(line_index));
    const float width = canvas.measure_text(text.substr(offset, next - offset), style);
    if (x + width / 2 > position.x) break;
    x += width;
    offset = next;
  }
  return offset;
}

}  // namespace wg
