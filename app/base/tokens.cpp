#include "base/tokens.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace wg {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || static_cast<u8>(c) >= 128;
}

std::size_t find_end_of(std::string_view text, std::string_view delimiter, std::size_t from) {
  const auto index = text.find(delimiter, from);
  return index == std::string_view::npos ? text.size() : index + delimiter.size();
}

// The length to the end of the line; a backslash or an open comment continues the line.
std::size_t get_line_length(std::string_view text, bool has_comments) {
  std::size_t index = 1;
  while (index < text.size() && (text[index] != '\n' || text[index - 1] == '\\')) {
    const std::string_view pair = text.substr(index, 2);
    if (pair == "//") has_comments = false;
    index = has_comments && pair == "/*" ? find_end_of(text, "*/", index + 2) : index + 1;
  }
  return index;
}

std::size_t get_quoted_length(std::string_view text) {
  std::size_t index = 1;
  while (index < text.size() && text[index] != text[0] && text[index] != '\n')
    index += text[index] == '\\' ? 2 : 1;
  return std::min(text.size(), index < text.size() && text[index] == text[0] ? index + 1 : index);
}

std::size_t get_number_length(std::string_view text) {
  std::size_t index = 1;
  for (; index < text.size(); ++index) {
    const char c = text[index];
    const bool exponent =
        (c == '-' || c == '+') && (text[index - 1] == 'e' || text[index - 1] == 'E');
    if (!is_digit(c) && !is_letter(c) && c != '.' && c != '\'' && !exponent) break;
  }
  return index;
}

std::pair<Token::Kind, std::size_t> scan_token(std::string_view text, bool starts_line) {
  using enum Token::Kind;
  const char first = text[0];
  if (text.starts_with("//")) return {comment, get_line_length(text, false)};
  if (text.starts_with("/*")) return {comment, find_end_of(text, "*/", 2)};
  if (first == '#' && starts_line) return {directive, get_line_length(text, true)};
  if (text.starts_with("R\"")) {
    const std::size_t body_start = find_end_of(text, "(", 2);
    const std::string_view tag = text.substr(2, std::clamp<std::size_t>(body_start, 3, 19) - 3);
    return {literal, find_end_of(text, ")" + std::string(tag) + '"', body_start)};
  }
  if (first == '"' || first == '\'') return {literal, get_quoted_length(text)};
  if (is_digit(first) || (first == '.' && text.size() > 1 && is_digit(text[1]))) {
    return {number, get_number_length(text)};
  }
  if (is_letter(first)) {
    const auto* end =
        std::ranges::find_if(text, [](char c) { return !is_letter(c) && !is_digit(c); });
    return {word, end - text.begin()};
  }
  const char second = text.size() > 1 ? text[1] : ' ';
  const auto is_first_in = [&](std::string_view set) { return std::ranges::contains(set, first); };
  const bool is_two_characters = (second == '=' && is_first_in("<>=!+-*/%|&^")) ||
                                 (second == first && is_first_in("<>&|:+-")) ||
                                 (first == '-' && second == '>');
  return {symbol, is_two_characters ? 2 : 1};
}

}  // namespace

std::vector<Token> tokenize_source(std::string_view text, bool keep_comments) {
  std::vector<Token> tokens;
  tokens.reserve(text.size());  // untouched pages are free; reallocation is not
  int line = 1;
  int header_depth = 0;
  int header_line_count = 0;  // of the inlined headers that have ended
  int include_line = 0;       // where the outermost open header began
  bool starts_line = true;
  for (std::size_t index = 0; index < text.size();) {
    if (static_cast<u8>(text[index]) <= ' ') {
      if (text[index++] == '\n') {
        ++line;
        starts_line = true;
      }
      continue;
    }
    const auto [kind, length] = scan_token(text.substr(index), starts_line);
    const Token token{kind, text.substr(index, length), index,
                      header_depth > 0 ? kHeaderLineBase + line : line - header_line_count};
    if (keep_comments || kind != Token::Kind::comment) tokens.push_back(token);
    if (kind != Token::Kind::comment) starts_line = false;
    if (kind != Token::Kind::symbol) line += static_cast<int>(std::ranges::count(token.text, '\n'));
    if (kind == Token::Kind::directive) {
      if (token.text.starts_with(kHeaderBegin) && header_depth++ == 0) include_line = line;
      if (token == kHeaderEnd && header_depth > 0) {
        if (--header_depth == 0) header_line_count += line - include_line;
      }
    }
    index += length;
  }
  return tokens;
}

int get_nesting_delta(const Token& token) {
  const char c = token.text.size() == 1 ? token.text[0] : ' ';
  if (c == '(' || c == '[' || c == '{') return 1;
  return c == ')' || c == ']' || c == '}' ? -1 : 0;
}

std::size_t find_token(Tokens tokens, std::string_view text) {
  return std::ranges::find(tokens, text, &Token::text) - tokens.begin();
}

bool has_any_token(Tokens tokens, std::initializer_list<std::string_view> texts) {
  return std::ranges::any_of(tokens,
                             [&](const Token& token) { return is_one_of(token.text, texts); });
}

std::size_t find_closing_bracket(Tokens tokens, std::size_t open) {
  const bool is_angle = open < tokens.size() && tokens[open] == "<";
  int depth = 0;
  int angle_depth = 0;
  for (std::size_t index = open; index < tokens.size(); ++index) {
    depth += get_nesting_delta(tokens[index]);
    if (is_angle && depth <= 0) {
      if (tokens[index] == ";" || depth < 0) break;
      if (tokens[index] == "<") ++angle_depth;
      if (tokens[index] == ">" || tokens[index] == ">>")
        angle_depth -= static_cast<int>(tokens[index].text.size());
    }
    if (depth <= 0 && angle_depth <= 0) return index;
  }
  return tokens.size();
}

Tokens get_enclosed_tokens(Tokens tokens, std::size_t open) {
  const std::size_t close = find_closing_bracket(tokens, open);
  return close > open ? tokens.subspan(open + 1, close - open - 1) : Tokens();
}

std::vector<Tokens> split_at_commas(Tokens tokens) {
  std::vector<Tokens> parts;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    depth += get_nesting_delta(tokens[index]);
    if (depth != 0 || tokens[index] != ",") continue;
    parts.push_back(tokens.subspan(start, index - start));
    start = index + 1;
  }
  if (start < tokens.size()) parts.push_back(tokens.subspan(start));
  return parts;
}

std::string join_tokens(Tokens tokens) {
  std::string text;
  bool after_word = false;
  for (const Token& token : tokens) {
    const bool is_word = token.kind != Token::Kind::symbol;
    if (is_word && after_word) text += ' ';
    text += token.text;
    after_word = is_word;
  }
  return text;
}

void blank_token(std::string& text, const Token& token) {
  std::replace_if(
      &text[token.offset], &text[token.get_end_offset()], [](char c) { return c != '\n'; }, ' ');
}

}  // namespace wg
