// Syntax highlighting for CUDA source: keywords, built-ins, numbers and comments.
#include "draw/listing.hpp"

#include <unordered_map>

#include "base/expression.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

Color Theme::* get_color_role(const Token& token) {
  using enum Token::Kind;
  if (token.kind == symbol) return &Theme::text;
  if (token.kind == comment) return &Theme::dim;
  if (token.kind == number || token.kind == literal) return &Theme::number;
  if (is_one_of(token.text, {"threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"}))
    return &Theme::builtin;
  const bool is_keyword =
      token.kind == directive || token.text.starts_with("__") ||
      (token.is_word() && get_builtin_type_bytes(token.text)) ||
      is_one_of(token.text, {"if",     "else",      "for",    "while",     "do",       "return",
                             "break",  "continue",  "switch", "case",      "void",     "auto",
                             "const",  "constexpr", "struct", "class",     "template", "typename",
                             "extern", "static",    "using",  "namespace", "sizeof"});
  return is_keyword ? &Theme::keyword : &Theme::text;
}

}  // namespace

Listing::Listing(std::string text) : text_(std::move(text)) {
  for (std::size_t first = 0; first <= text_.size();) {
    const std::size_t length = std::min(text_.find('\n', first), text_.size()) - first;
    lines_.push_back({first, length, {}});
    column_count_ = std::max(column_count_, length);
    first += length + 1;
  }
  // The editor lists its text again after each keystroke, and most words repeat.
  std::unordered_map<std::string_view, Color Theme::*> word_roles;
  for (const Token& token : tokenize_source(text_, true)) {
    Color Theme::* other_role = nullptr;
    Color Theme::*& role = token.is_word() ? word_roles[token.text] : other_role;
    if (role == nullptr) role = get_color_role(token);
    // A comment or a directive may run over several lines.
    for (std::size_t index = token.line - 1;
         index < lines_.size() && lines_[index].first < token.get_end_offset(); ++index) {
      Line& line = lines_[index];
      const std::size_t first = std::max(token.offset, line.first);
      const std::size_t end = std::min(token.get_end_offset(), line.first + line.length);
      if (line.spans.empty() || line.spans.back().role != role)
        line.spans.push_back({first, 0, role});
      line.spans.back().length = end - line.spans.back().first;
    }
  }
}

std::string_view Listing::get_line(int index) const {
  return std::string_view(text_).substr(lines_[index].first, lines_[index].length);
}

void Listing::draw_line(Canvas& canvas, const Theme& theme, Point left_middle, int index,
                        float size) const {
  const std::string_view source = text_;
  std::size_t offset = lines_[index].first;
  for (const Span& span : lines_[index].spans) {
    const TextStyle style{theme.*span.role, size, Font::mono};
    left_middle.x += canvas.measure_text(source.substr(offset, span.first - offset), style);
    left_middle.x += canvas.draw_text(left_middle, source.substr(span.first, span.length), style);
    offset = span.first + span.length;
  }
}

}  // namespace wg
