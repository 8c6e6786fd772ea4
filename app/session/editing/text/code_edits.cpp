#include "session/editing/text/code_edits.hpp"

#include <functional>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

std::string_view get_indentation(std::string_view line) {
  return line.substr(0, line.find_first_not_of(" \t"));
}

bool is_blank(std::string_view line) { return get_indentation(line).size() == line.size(); }

// The indentation that the text adds after its first opening brace; by default two spaces.
std::string detect_indentation_level(const TextDocument& document) {
  for (int index = 0; index + 1 < document.get_line_count(); ++index) {
    const std::string_view line = document.get_line(index);
    if (!trim_whitespace(line).ends_with('{') || is_blank(document.get_line(index + 1))) continue;
    const std::string_view inner = get_indentation(document.get_line(index + 1));
    if (inner.starts_with('\t')) return "\t";
    // A continued parameter list is indented further than the body, so it is no reference.
    if (inner.size() > get_indentation(line).size())
      return std::string(inner.substr(get_indentation(line).size(), 8));
    if (!inner.empty() && inner.size() <= 4) return std::string(inner);
  }
  return document.get_text().starts_with('\t') ? "\t" : "  ";
}

std::vector<std::string> get_selected_lines(const TextDocument& document) {
  const TextSelection lines = extend_to_lines(document, document.get_selection());
  std::string_view text =
      std::string_view(document.get_text()).substr(lines.anchor, lines.cursor - lines.anchor);
  if (text.ends_with('\n')) text.remove_suffix(1);
  return split_string(text, '\n');
}

// Applies the edit that `edit_line` returns, with offsets within its line, to each selected line.
// The selection keeps covering the same text.
void edit_selected_lines(TextDocument& document,
                         const std::function<TextEdit(std::string_view)>& edit_line) {
  const TextSelection selection = document.get_selection();
  std::vector<std::string> lines = get_selected_lines(document);
  TextEdit edit{.offset = extend_to_lines(document, selection).anchor, .selection = selection};
  int line_offset = edit.offset;
  for (std::string& line : lines) {
    const TextEdit change = edit_line(line);
    const int position = line_offset + change.offset;
    const int growth = static_cast<int>(change.replacement.size()) - change.length;
    const auto get_shift = [&](int offset) {
      const bool follows = offset > position || (offset == position && selection.is_empty());
      return follows ? std::max(growth, position - offset) : 0;
    };
    edit.selection->anchor += get_shift(selection.anchor);
    edit.selection->cursor += get_shift(selection.cursor);
    line_offset += static_cast<int>(line.size()) + 1;
    line.replace(change.offset, change.length, change.replacement);
  }
  edit.length = std::max(line_offset - 1 - edit.offset, 0);
  edit.replacement = join_strings(lines, "\n");
  document.apply_edit(edit);
}

std::string_view get_text_before_selection(const TextDocument& document) {
  const int offset = document.get_selection().get_begin();
  const int line_index = document.find_line_index(offset);
  return document.get_line(line_index).substr(0, offset - document.get_line_begin(line_index));
}

}  // namespace

void type_text(TextDocument& document, const std::string& text) {
  const TextSelection selection = document.get_selection();
  const std::string_view before = get_text_before_selection(document);
  if (text == "}" && selection.is_empty() && is_blank(before)) {
    const auto partners = match_brackets(document.get_text().substr(0, selection.cursor) + text);
    if (const auto found = partners.find(selection.cursor);
        found != partners.end() && found->second >= 0) {
      // The statement starts on the line of its `(`, if its parameters or condition continue.
      int opening = found->second;
      if (const auto previous = partners.lower_bound(opening); previous != partners.begin()) {
        const auto [offset, partner] = *std::prev(previous);
        if (document.get_text()[offset] == ')' && partner >= 0 &&
            document.find_line_index(offset) == document.find_line_index(opening))
          opening = partner;
      }
      const auto length = static_cast<int>(before.size());
      const std::string indentation(
          get_indentation(document.get_line(document.find_line_index(opening))));
      document.apply_edit({selection.cursor - length, length, indentation + text});
      return;
    }
  }
  document.replace_selection(text, EditKind::typing);
}

void paste_text(TextDocument& document, std::string text) {
  document.replace_selection(replace_all(replace_all(std::move(text), "\r\n", "\n"), "\r", "\n"));
}

void insert_newline(TextDocument& document) {
  const TextSelection selection = document.get_selection();
  const std::string& text = document.get_text();
  const std::string_view before = get_text_before_selection(document);
  const std::string_view code = trim_whitespace(before);
  std::string indentation(get_indentation(before));
  // After the last line of a continued `(...)`, return to the indentation of its first line.
  if (std::ranges::count(code, ')') > std::ranges::count(code, '(')) {
    const int line_begin = selection.get_begin() - static_cast<int>(before.size());
    const auto partners = match_brackets(std::string_view(text).substr(0, selection.get_begin()));
    for (const auto& [offset, partner] :
         std::ranges::subrange(partners.lower_bound(line_begin), partners.end())) {
      if (text[offset] == ')' && partner >= 0 && partner < line_begin)
        indentation = get_indentation(document.get_line(document.find_line_index(partner)));
    }
  }
  const bool opens_block = !code.empty() && std::string_view("{([").contains(code.back());
  std::string inserted = "\n" + indentation;
  if (opens_block) inserted += detect_indentation_level(document);
  // The spaces on both sides of the break are dropped.
  const int begin = selection.get_begin() -
                    static_cast<int>(before.size() - (before.find_last_not_of(" \t") + 1));
  const auto end =
      static_cast<int>(std::min(text.find_first_not_of(" \t", selection.get_end()), text.size()));
  const int cursor = begin + static_cast<int>(inserted.size());
  if (code.ends_with('{') && text[end] == '}') inserted += "\n" + indentation;
  document.apply_edit({begin, end - begin, inserted, TextSelection{cursor, cursor}});
}

void delete_text(TextDocument& document, TextUnit unit, int direction) {
  TextSelection range = document.get_selection();
  const EditKind kind =
      range.is_empty() && unit == TextUnit::character ? EditKind::deletion : EditKind::other;
  if (range.is_empty()) range.cursor = move_offset(document, range.cursor, unit, direction);
  document.apply_edit({range.get_begin(), range.get_end() - range.get_begin()}, kind);
}

void insert_indentation(TextDocument& document) {
  const std::string level = detect_indentation_level(document);
  if (document.get_selection().is_empty()) {
    document.replace_selection(
        level.substr(get_text_before_selection(document).size() % level.size()), EditKind::typing);
    return;
  }
  edit_selected_lines(
      document, [&](std::string_view line) { return TextEdit{0, 0, line.empty() ? "" : level}; });
}

void remove_indentation(TextDocument& document) {
  const std::string level = detect_indentation_level(document);
  edit_selected_lines(document, [&](std::string_view line) {
    const std::size_t space_count = std::min(line.find_first_not_of(' '), line.size());
    return TextEdit{
        0, line.starts_with('\t') ? 1 : static_cast<int>(std::min(space_count, level.size()))};
  });
}

void toggle_comment(TextDocument& document) {
  std::vector<std::string> lines = get_selected_lines(document);
  std::erase_if(lines, is_blank);
  if (lines.empty()) return;
  const bool are_comments = std::ranges::all_of(
      lines, [](const std::string& line) { return trim_whitespace(line).starts_with("//"); });
  const auto count_indentation = [](std::string_view line) {
    return static_cast<int>(get_indentation(line).size());
  };
  const int column = std::ranges::min(lines | std::views::transform(count_indentation));
  edit_selected_lines(document, [&](std::string_view line) {
    if (is_blank(line)) return TextEdit{};
    if (!are_comments) return TextEdit{column, 0, "// "};
    const int offset = count_indentation(line);
    return TextEdit{offset, line.substr(offset).starts_with("// ") ? 3 : 2};
  });
}

void replace_match(TextDocument& document, std::string_view query, const std::string& replacement) {
  const std::string_view selected = document.get_selected_text();
  if (selected.size() == query.size() && !find_matches(selected, query).empty())
    document.replace_selection(replacement);
  select_match(document, query, 1);
}

int replace_all_matches(TextDocument& document, std::string_view query,
                        std::string_view replacement) {
  const std::vector<int> offsets = find_matches(document.get_text(), query);
  if (offsets.empty()) return 0;
  TextEdit edit{.offset = offsets.front()};
  for (const int offset : offsets) {
    // apply_edit refuses the result once it is past the limit.
    if (std::ssize(edit.replacement) > limits::kMaxSourceBytes) break;
    const int copied_end = edit.offset + edit.length;
    edit.replacement.append(document.get_text(), copied_end, offset - copied_end)
        .append(replacement);
    edit.length = offset + static_cast<int>(query.size()) - edit.offset;
  }
  document.apply_edit(edit);
  return static_cast<int>(offsets.size());
}

}  // namespace wg
