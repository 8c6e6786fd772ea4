// The editor's text, selection and undo history. It knows nothing of ImGui, keys or pixels.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/numbers.hpp"

namespace wg {

// Byte offsets. Either may be the larger; they are equal if nothing is selected.
struct TextSelection {
  int anchor = 0;
  int cursor = 0;

  bool operator==(const TextSelection&) const = default;
  [[nodiscard]] int get_begin() const { return std::min(anchor, cursor); }
  [[nodiscard]] int get_end() const { return std::max(anchor, cursor); }
  [[nodiscard]] bool is_empty() const { return anchor == cursor; }
};

struct TextEdit {
  int offset = 0;
  int length = 0;
  std::string replacement;
  std::optional<TextSelection> selection;  // after the edit; by default the replacement's end
};

// Consecutive edits of kind `typing` or `deletion` form one undo step for each word.
enum class EditKind : u8 { typing, deletion, other };

class TextDocument {
 public:
  explicit TextDocument(std::string text = "");

  [[nodiscard]] const std::string& get_text() const { return text_; }
  [[nodiscard]] int get_size() const { return static_cast<int>(text_.size()); }
  [[nodiscard]] i64 get_version() const { return version_; }  // increases with every change

  // Lines are indexed from 0, and exclude their newline.
  [[nodiscard]] int get_line_count() const { return static_cast<int>(line_offsets_.size()); }
  [[nodiscard]] int find_line_index(int offset) const;
  [[nodiscard]] int get_line_begin(int line_index) const { return line_offsets_[line_index]; }
  [[nodiscard]] int get_line_end(int line_index) const;
  [[nodiscard]] std::string_view get_line(int line_index) const;

  [[nodiscard]] TextSelection get_selection() const { return selection_; }
  [[nodiscard]] std::string_view get_selected_text() const;
  void set_selection(TextSelection selection);  // clamped to the text; ends the undo step

  // Throws `limit`, and changes nothing, if the text would exceed limits::kMaxSourceBytes.
  void apply_edit(const TextEdit& edit, EditKind kind = EditKind::other);
  void replace_selection(std::string text, EditKind kind = EditKind::other);

  // Replaces the text from outside the editor. The history is dropped, and the cursor stays on its
  // line.
  void reset_text(std::string text);

  [[nodiscard]] bool can_undo() const { return !undo_stack_.empty(); }
  [[nodiscard]] bool can_redo() const { return !redo_stack_.empty(); }
  void undo_edit() { restore_step(undo_stack_, redo_stack_); }
  void redo_edit() { restore_step(redo_stack_, undo_stack_); }

 private:
  static constexpr std::size_t kMaxHistoryBytes = 64 << 20;

  // Applying `inverse` reverts the step.
  struct UndoStep {
    TextEdit inverse;
    TextSelection final_selection;
  };
  TextEdit splice_text(const TextEdit& edit);  // returns the inverse
  bool merge_undo_step(const TextEdit& inverse, EditKind kind);
  void restore_step(std::vector<UndoStep>& from, std::vector<UndoStep>& to);
  void index_lines();

  std::string text_;
  std::vector<int> line_offsets_;
  TextSelection selection_;
  i64 version_ = 0;
  std::vector<UndoStep> undo_stack_;
  std::vector<UndoStep> redo_stack_;
  EditKind open_step_kind_ = EditKind::other;
};

// Letters, digits, `_` and every byte of a non-ASCII character.
bool is_word_byte(char byte);

}  // namespace wg
