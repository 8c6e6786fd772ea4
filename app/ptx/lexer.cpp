#include "ptx/lexer.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace wg::ptx {
namespace {

bool is_word_part(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '$' || c == '%' || c == '.';
}

}  // namespace

void Lexer::advance_token() {
  const auto find_end_of = [&](std::string_view delimiter, std::size_t from) {
    return std::min(text_.find(delimiter, from), text_.size() - delimiter.size()) +
           delimiter.size();
  };
  while (position_ < text_.size()) {
    if (static_cast<unsigned char>(text_[position_]) <= ' ') {
      ++position_;
    } else if (const auto pair = text_.substr(position_, 2); pair == "//" || pair == "/*") {
      position_ = find_end_of(pair == "//" ? "\n" : "*/", position_ + 2);
    } else {
      break;
    }
  }
  const std::size_t start = position_;
  if (position_ < text_.size() && text_[position_] == '"') {
    position_ = find_end_of("\"", position_ + 1);
  } else {
    while (position_ < text_.size() &&
           (is_word_part(text_[position_]) || text_.substr(position_, 2) == "::")) {
      position_ += text_[position_] == ':' ? 2 : 1;
    }
    if (position_ == start && position_ < text_.size()) ++position_;
  }
  token_ = text_.substr(start, position_ - start);
}

std::string_view Lexer::take_token() {
  const std::string_view token = token_;
  if (token.empty()) throw_unexpected("more text");
  advance_token();
  return token;
}

bool Lexer::accept_token(std::string_view token) {
  if (token_ != token) return false;
  advance_token();
  return true;
}

void Lexer::expect_token(std::string_view token) {
  if (!accept_token(token)) throw_unexpected(token);
}

void Lexer::skip_line() {
  position_ = std::min(text_.find('\n', get_offset()), text_.size());
  advance_token();
}

void Lexer::throw_unexpected(std::string_view expected) const {
  const auto line = std::ranges::count(text_.substr(0, get_offset()), '\n') + 1;
  throw_error(ErrorKind::unsupported,
              "cannot read the compiled code: PTX line {} has '{}' where {} should be", line,
              token_.substr(0, 40), expected);
}

}  // namespace wg::ptx
