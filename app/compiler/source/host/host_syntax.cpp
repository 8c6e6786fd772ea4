#include "compiler/source/host/host_syntax.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace wg {

Tokens take_expression(Tokens rest) {
  std::size_t index = 0;
  for (; index < rest.size() && !is_one_of(rest[index].text, {",", ";", ")", "}"}); ++index) {
    if (get_nesting_delta(rest[index]) > 0) index = find_closing_bracket(rest, index);
  }
  return rest.first(std::min(index, rest.size()));
}

Tokens strip_wrappers(Tokens expression) {
  constexpr int kMaxWrappers = 16;
  if (std::ssize(expression) > limits::kMaxExpressionTokens) return expression;
  for (int wrapper = 0; wrapper < kMaxWrappers && expression.size() > 1; ++wrapper) {
    if (expression[0] == "&") {
      const bool first_element = expression.size() == 5 && join_tokens(expression.last(3)) == "[0]";
      expression = expression.subspan(1, first_element ? 1 : std::dynamic_extent);
    } else if (expression[0] == "(") {
      const std::size_t close = find_closing_bracket(expression, 0);
      expression = close + 1 >= expression.size() ? get_enclosed_tokens(expression, 0)
                                                  : expression.subspan(close + 1);
    } else if (expression[0] == "thrust" && expression.size() > 2) {
      expression = expression.subspan(2);
    } else if (expression[0].text.ends_with("_cast")) {
      expression = expression.subspan(
          expression[1] == "<"
              ? std::min(find_closing_bracket(expression, 1) + 1, expression.size())
              : 1);
    } else if (is_one_of(join_tokens(expression.subspan(1)), {".data()", ".data().get()"})) {
      expression = expression.first(1);
    } else {
      break;
    }
  }
  return expression;
}

}  // namespace wg
