// A cursor over PTX tokens. A dotted word such as `ld.global.f32` or `%tid.x` is one token.
#pragma once

#include <string>
#include <string_view>

namespace wg::ptx {

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) { advance_token(); }

  [[nodiscard]] std::string_view peek_token() const { return token_; }  // empty at the end
  [[nodiscard]] std::size_t get_offset() const { return token_.data() - text_.data(); }
  std::string_view take_token();
  bool accept_token(std::string_view token);
  void expect_token(std::string_view token);
  void skip_line();
  [[noreturn]] void throw_unexpected(std::string_view expected) const;

 private:
  void advance_token();

  std::string_view text_;
  std::string_view token_;
  std::size_t position_ = 0;
};

}  // namespace wg::ptx
