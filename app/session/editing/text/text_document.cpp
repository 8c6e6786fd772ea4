#include "session/editing/text/text_document.hpp"

#include <cctype>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace wg {

bool is_word_byte(char byte) {
  return byte == '_' || static_cast<u8>(byte) >= 128 || std::isalnum(byte) != 0;
}

TextDocument::TextDocument(std::string text) : text_(std::move(text)) { index_lines(); }

void TextDocument::index_lines() {
  line_offsets_.assign(1, 0);
  for (std::size_t newline = text_.find('\n'); newline != std::string::npos;
       newline = text_.find('\n', newline + 1))
    line_offsets_.push_back(static_cast<int>(newline) + 1);
  ++version_;
}

int TextDocument::find_line_index(int offset) const {
  return static_cast<int>(std::ranges::upper_bound(line_offsets_, offset) - line_offsets_.begin()) -
         1;
}

int TextDocument::get_line_end(int line_index) const {
  return line_index + 1 < get_line_count() ? line_offsets_[line_index + 1] - 1 : get_size();
}

std::string_view TextDocument::get_line(int line_index) const {
  const int begin = get_line_begin(line_index);
  return std::string_view(text_).substr(begin, get_line_end(line_index) - begin);
}

std::string_view TextDocument::get_selected_text() const {
  return std::string_view(text_).substr(selection_.get_begin(),
                                        selection_.get_end() - selection_.get_begin());
}

void TextDocument::set_selection(TextSelection selection) {
  selection_ = {std::clamp(selection.anchor, 0, get_size()),
                std::clamp(selection.cursor, 0, get_size())};
  open_step_kind_ = EditKind::other;
}

TextEdit TextDocument::splice_text(const TextEdit& edit) {
  const auto inserted_bytes = static_cast<int>(edit.replacement.size());
  TextEdit inverse{edit.offset, inserted_bytes, text_.substr(edit.offset, edit.length), selection_};
  text_.replace(edit.offset, edit.length, edit.replacement);
  index_lines();
  const int end = edit.offset + inserted_bytes;
  set_selection(edit.selection.value_or(TextSelection{end, end}));
  return inverse;
}

// A step ends where a word starts: typing `a = b` takes two steps to undo, `b` and `a = `.
bool TextDocument::merge_undo_step(const TextEdit& inverse, EditKind kind) {
  TextEdit& open = undo_stack_.back().inverse;
  if (kind == EditKind::typing) {
    if (inverse.offset != open.offset + open.length || !inverse.replacement.empty() ||
        inverse.offset == 0 ||
        (is_word_byte(text_[inverse.offset]) && !is_word_byte(text_[inverse.offset - 1])))
      return false;
    open.length += inverse.length;
    return true;
  }
  if (inverse.replacement.empty() || open.replacement.empty()) return false;
  const bool is_forward = inverse.offset == open.offset;
  if (!is_forward && inverse.offset + std::ssize(inverse.replacement) != open.offset) return false;
  const char previous = is_forward ? open.replacement.back() : open.replacement.front();
  if (is_word_byte(previous) && !is_word_byte(inverse.replacement.front())) return false;
  open.replacement.insert(is_forward ? open.replacement.size() : 0, inverse.replacement);
  open.offset = inverse.offset;
  return true;
}

void TextDocument::apply_edit(const TextEdit& edit, EditKind kind) {
  if (std::string_view(text_).substr(edit.offset, edit.length) == edit.replacement) {
    const int end = edit.offset + edit.length;
    set_selection(edit.selection.value_or(TextSelection{end, end}));
    return;
  }
  const i64 growth_bytes = std::ssize(edit.replacement) - edit.length;
  if (growth_bytes > 0 && get_size() + growth_bytes > limits::kMaxSourceBytes)
    throw_error(ErrorKind::limit, "the edit is refused: a source may have at most {}",
                format_count(limits::kMaxSourceBytes, "byte"));
  const bool continues_step = kind != EditKind::other && kind == open_step_kind_;
  TextEdit inverse = splice_text(edit);
  if (!continues_step || !merge_undo_step(inverse, kind))
    undo_stack_.push_back({std::move(inverse)});
  undo_stack_.back().final_selection = selection_;
  redo_stack_.clear();
  open_step_kind_ = kind;

  // Keep the latest steps that fit in kMaxHistoryBytes.
  auto first_kept = undo_stack_.end();
  for (std::size_t bytes = 0; first_kept != undo_stack_.begin() && bytes < kMaxHistoryBytes;)
    bytes += sizeof(UndoStep) + (--first_kept)->inverse.replacement.size();
  undo_stack_.erase(undo_stack_.begin(), first_kept);
}

void TextDocument::replace_selection(std::string text, EditKind kind) {
  apply_edit(
      {selection_.get_begin(), selection_.get_end() - selection_.get_begin(), std::move(text)},
      kind);
}

void TextDocument::restore_step(std::vector<UndoStep>& from, std::vector<UndoStep>& to) {
  if (from.empty()) return;
  const UndoStep step = std::move(from.back());
  from.pop_back();
  selection_ = step.final_selection;
  to.push_back({splice_text(step.inverse)});
  to.back().final_selection = selection_;
}

void TextDocument::reset_text(std::string text) {
  const int line_index = find_line_index(selection_.cursor);
  text_ = std::move(text);
  index_lines();
  undo_stack_.clear();
  redo_stack_.clear();
  const int cursor = get_line_begin(std::min(line_index, get_line_count() - 1));
  set_selection({cursor, cursor});
}

}  // namespace wg
