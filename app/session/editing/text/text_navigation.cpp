#include "session/editing/text/text_navigation.hpp"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "base/text.hpp"
#include "base/tokens.hpp"

namespace wg {
namespace {

enum class ByteClass : u8 { space, newline, word, symbol };

ByteClass classify_byte(char byte) {
  return byte == '\n'                  ? ByteClass::newline
         : byte == ' ' || byte == '\t' ? ByteClass::space
         : is_word_byte(byte)          ? ByteClass::word
                                       : ByteClass::symbol;
}

int skip_bytes(std::string_view text, int offset, int direction, ByteClass skipped) {
  for (int index = direction > 0 ? offset : offset - 1;
       index >= 0 && index < std::ssize(text) && classify_byte(text[index]) == skipped;
       index += direction)
    offset += direction;
  return offset;
}

bool starts_character(std::string_view text, int offset) {
  if (U8_IS_TRAIL(text[offset])) return false;
  UChar32 code_point = 0;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro
  U8_NEXT(text.data(), offset, static_cast<int>(text.size()), code_point);
  return code_point < 0 || (U_GET_GC_MASK(code_point) & U_GC_M_MASK) == 0;
}

}  // namespace

int move_offset(const TextDocument& document, int offset, TextUnit unit, int direction) {
  const std::string& text = document.get_text();
  const int limit = direction > 0 ? document.get_size() : 0;
  if (unit == TextUnit::line_edge) {
    const int line_index = document.find_line_index(offset);
    if (direction > 0) return document.get_line_end(line_index);
    const int begin = document.get_line_begin(line_index);
    const int indentation_end = skip_bytes(text, begin, 1, ByteClass::space);
    return offset == indentation_end ? begin : indentation_end;
  }
  if (unit == TextUnit::document_edge || offset == limit) return limit;
  if (unit == TextUnit::character) {
    for (offset += direction; offset != limit && !starts_character(text, offset);)
      offset += direction;
    return offset;
  }
  const int start = skip_bytes(text, offset, direction, ByteClass::space);
  if (start == limit) return limit;
  const ByteClass next = classify_byte(text[direction > 0 ? start : start - 1]);
  if (next == ByteClass::newline) return start != offset ? start : start + direction;
  return skip_bytes(text, start, direction, next);
}

TextSelection find_word(const TextDocument& document, int offset) {
  const std::string& text = document.get_text();
  const bool follows_word = offset > 0 && is_word_byte(text[offset - 1]);
  if (!follows_word && (offset == document.get_size() || text[offset] == '\n'))
    return {offset, offset};
  const ByteClass run = follows_word ? ByteClass::word : classify_byte(text[offset]);
  return {skip_bytes(text, offset, -1, run), skip_bytes(text, offset, 1, run)};
}

TextSelection extend_to_lines(const TextDocument& document, TextSelection selection) {
  // A selection that ends at the start of a line does not touch that line.
  const int last = std::max(selection.get_begin(), selection.get_end() - 1);
  return {document.get_line_begin(document.find_line_index(selection.get_begin())),
          std::min(document.get_line_end(document.find_line_index(last)) + 1, document.get_size())};
}

std::map<int, int> match_brackets(std::string_view text) {
  std::map<int, int> partners;
  std::vector<int> open_offsets;
  for (const Token& token : tokenize_source(text)) {
    const int delta = get_nesting_delta(token);
    if (delta == 0) continue;
    const auto offset = static_cast<int>(token.offset);
    int& partner = partners.emplace_hint(partners.end(), offset, -1)->second;
    if (delta > 0) {
      open_offsets.push_back(offset);
      continue;
    }
    // A brace also closes the unfinished parentheses within its block.
    while (token == "}" && !open_offsets.empty() && text[open_offsets.back()] != '{')
      open_offsets.pop_back();
    const char opening = "([{"[std::string_view(")]}").find(token.text)];
    if (open_offsets.empty() || text[open_offsets.back()] != opening) continue;
    partner = open_offsets.back();
    partners[partner] = offset;
    open_offsets.pop_back();
  }
  return partners;
}

std::vector<int> find_matches(std::string_view text, std::string_view query) {
  if (query.empty()) return {};
  const std::string searched = to_lower(query) == query ? to_lower(text) : std::string(text);
  std::vector<int> offsets;
  for (std::size_t offset = searched.find(query); offset != std::string::npos;
       offset = searched.find(query, offset + query.size()))
    offsets.push_back(static_cast<int>(offset));
  return offsets;
}

void select_match(TextDocument& document, std::string_view query, int direction) {
  const std::vector<int> offsets = find_matches(document.get_text(), query);
  if (offsets.empty()) return;
  const TextSelection selection = document.get_selection();
  const i64 next_index = std::ranges::lower_bound(
                             offsets, direction > 0 ? selection.get_end() : selection.get_begin()) -
                         offsets.begin();
  const int offset =
      offsets[(next_index + (direction < 0 ? std::ssize(offsets) - 1 : 0)) % std::ssize(offsets)];
  document.set_selection({offset, offset + static_cast<int>(query.size())});
}

}  // namespace wg
