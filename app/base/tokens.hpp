// Splits C++ text into tokens that keep their position. It accepts any bytes.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/numbers.hpp"

namespace wg {

struct Token {
  enum class Kind : u8 { word, number, literal, symbol, comment, directive };
  Kind kind = Kind::symbol;
  std::string_view text;
  std::size_t offset = 0;
  int line = 1;

  bool operator==(std::string_view other) const { return text == other; }
  [[nodiscard]] bool is_word() const { return kind == Kind::word; }
  [[nodiscard]] std::size_t get_end_offset() const { return offset + text.size(); }
};
using Tokens = std::span<const Token>;

// The directives around an inlined header. Its lines are numbered from kHeaderLineBase, which is
// above any line of a source, so that the source's own lines keep their numbers.
constexpr std::string_view kHeaderBegin = "#pragma warpglass_begin ";
constexpr std::string_view kHeaderEnd = "#pragma warpglass_end";
constexpr int kHeaderLineBase = 2'000'000;

// A preprocessor line is one token. The tokens point into `text`.
std::vector<Token> tokenize_source(std::string_view text, bool keep_comments = false);

// Returns 1 for (, [ and {, -1 for the closing brackets, and 0 for any other token.
int get_nesting_delta(const Token& token);

// The index of the first token equal to `text`; tokens.size() if there is none.
std::size_t find_token(Tokens tokens, std::string_view text);

bool has_any_token(Tokens tokens, std::initializer_list<std::string_view> texts);

// The index of the bracket that closes the (, [, { or < at `open`; tokens.size() if there is none.
std::size_t find_closing_bracket(Tokens tokens, std::size_t open);

// The tokens between the bracket at `open` and its matching bracket.
Tokens get_enclosed_tokens(Tokens tokens, std::size_t open);

// Splits at each comma that no bracket encloses.
std::vector<Tokens> split_at_commas(Tokens tokens);

// The tokens as text, with a space only between words.
std::string join_tokens(Tokens tokens);

// Overwrites the token's range in `text` with spaces, keeping its newlines.
void blank_token(std::string& text, const Token& token);

}  // namespace wg
