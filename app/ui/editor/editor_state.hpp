// What the editor keeps between frames.
#pragma once

#include "session/editing/text/text_navigation.hpp"
#include "ui/panels/panels.hpp"

namespace wg {

struct FindBar {
  bool is_open = false;
  std::string query;
  std::string replacement;
};

struct EditorState {
  // Each is recomputed only after the text, or the find bar's query, has changed.
  const Listing& get_listing();
  const std::map<int, int>& get_bracket_partners();
  const std::vector<int>& get_matches();  // empty while the find bar is closed

  TextDocument document;
  i64 published_version = 0;  // of `document`, when it last equalled the session's source
  FindBar find_bar;

  bool had_user_kernel = false;  // in the last frame
  bool has_focus = false;
  int last_frame = 0;  // in which the editor was drawn
  Point scroll;
  std::optional<float> preferred_x;  // of the cursor, during vertical movement
  TextSelection drag_origin;         // the character, word or line that a mouse drag started on
  bool should_reveal_cursor = false;

  // While set, the view scrolls to a new fault or selected request. Editing by hand clears it.
  bool follows_results = true;
  int revealed_fault_line = 0;
  int revealed_request_line = 0;

 private:
  template <class Value>
  struct Cached {
    i64 version = 0;
    Value value;
  };
  Cached<Listing> listing_{0, Listing("")};
  Cached<std::map<int, int>> bracket_partners_;
  Cached<std::vector<int>> matches_;
  std::string matched_query_;
};

EditorState& get_editor_state(Session& session);

// Converts between byte offsets and positions, which are relative to the start of the text.
struct TextGeometry {
  const Canvas& canvas;
  const TextDocument& document;
  TextStyle style;
  float line_height = 0;

  [[nodiscard]] Point get_position(int offset) const;   // the top left corner of that character
  [[nodiscard]] int find_offset(Point position) const;  // the nearest character boundary
};

}  // namespace wg
