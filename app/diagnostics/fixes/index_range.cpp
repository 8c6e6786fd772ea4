#include "diagnostics/fixes/index_range.hpp"

#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "compiler/source/host/host_syntax.hpp"

namespace wg {
namespace {

using OptionalRange = std::optional<IndexRange>;

constexpr i64 kMaxMagnitude = std::numeric_limits<i32>::max();
constexpr int kMaxEvaluations = 1000;

// C's precedence of the binary operators that are modelled; 0 for any other token.
int get_precedence(const Token& token) {
  if (token == "|") return 1;
  if (token == "^") return 2;
  if (token == "&") return 3;
  if (is_one_of(token.text, {"<<", ">>"})) return 4;
  if (is_one_of(token.text, {"+", "-"})) return 5;
  return is_one_of(token.text, {"*", "/", "%"}) ? 6 : 0;
}

OptionalRange combine_ranges(std::string_view operation, OptionalRange left, OptionalRange right) {
  if (operation == "&" && right && right->low >= 0) return IndexRange{0, right->high};
  if (!left || !right) return std::nullopt;
  const IndexRange a = *left;
  const IndexRange b = *right;
  if (operation == "+") return IndexRange{a.low + b.low, a.high + b.high};
  if (operation == "-") return IndexRange{a.low - b.high, a.high - b.low};
  if (a.low < 0 || b.low < 0) return std::nullopt;
  if (operation == "*") return IndexRange{a.low * b.low, a.high * b.high};
  if (operation == "/" && b.low > 0) return IndexRange{a.low / b.high, a.high / b.low};
  if (operation == "%" && b.low > 0) return IndexRange{0, std::min(a.high, b.high - 1)};
  if (operation == "<<" && b.high < 31) return IndexRange{a.low << b.low, a.high << b.high};
  if (operation == ">>" && b.high < 31) return IndexRange{a.low >> b.high, a.high >> b.low};
  if (operation != "^" && operation != "|") return std::nullopt;
  return IndexRange{0, (i64{1} << std::bit_width(static_cast<u64>(a.high | b.high))) - 1};
}

// The index past the statement that starts at `index`.
std::size_t find_statement_end(Tokens tokens, std::size_t index) {
  for (; index < tokens.size(); ++index) {
    const bool is_last = tokens[index] == "{" || tokens[index] == ";";
    if (get_nesting_delta(tokens[index]) > 0) index = find_closing_bracket(tokens, index);
    if (is_last && (index + 1 >= tokens.size() || tokens[index + 1] != "else")) break;
  }
  return std::min(index + 1, tokens.size());
}

class RangeEvaluator {
 public:
  RangeEvaluator(const KernelSource& source, Tokens function, Dim3 block)
      : source_(source), function_(function), block_(block) {}

  OptionalRange evaluate_expression(Tokens expression) {
    if (expression.empty() || ++evaluation_count_ > kMaxEvaluations) return std::nullopt;
    std::size_t root = 0;  // the operator that is applied last
    for (std::size_t index = 0; index < expression.size(); ++index) {
      const Token& token = expression[index];
      if (get_nesting_delta(token) > 0) {
        index = find_closing_bracket(expression, index);
      } else if (get_precedence(token) > 0) {
        const bool is_binary = index > 0 && get_precedence(expression[index - 1]) == 0;
        if (is_binary && (root == 0 || get_precedence(token) <= get_precedence(expression[root])))
          root = index;
      } else if (token.kind == Token::Kind::symbol && token != ".") {
        return std::nullopt;
      }
    }
    const OptionalRange range =
        root == 0
            ? evaluate_operand(expression)
            : combine_ranges(expression[root].text, evaluate_expression(expression.first(root)),
                             evaluate_expression(expression.subspan(root + 1)));
    return range && range->low >= -kMaxMagnitude && range->high <= kMaxMagnitude ? range
                                                                                 : std::nullopt;
  }

 private:
  OptionalRange evaluate_operand(Tokens operand) {
    if (operand[0] == "(" && find_closing_bracket(operand, 0) + 1 == operand.size())
      return evaluate_expression(get_enclosed_tokens(operand, 0));
    if (operand[0] == "-")
      return combine_ranges("-", IndexRange{}, evaluate_expression(operand.subspan(1)));
    if (operand.size() == 3 && operand[1] == "." && is_one_of(operand[2].text, {"x", "y", "z"})) {
      const i64 extent = block_[operand[2].text[0] - 'x'];
      if (operand[0] == "threadIdx") return IndexRange{0, extent - 1};
      if (operand[0] == "blockDim") return IndexRange{extent, extent};
    }
    if (operand.size() != 1) return std::nullopt;
    if (operand[0] == "warpSize") return IndexRange{kWarpSize, kWarpSize};
    return operand[0].is_word() ? evaluate_variable(operand.data() - function_.data())
                                : evaluate_constant(operand);
  }

  [[nodiscard]] OptionalRange evaluate_constant(Tokens operand) const {
    const auto value = source_.constants.evaluate_number(operand);
    return value && !operand[0].text.contains('.') ? OptionalRange({value->integer, value->integer})
                                                   : std::nullopt;
  }

  OptionalRange evaluate_variable(std::size_t use) {
    const std::string_view name = function_[use].text;
    // A template parameter hides everything outside the function.
    if (source_.constants.get_bound_text(std::string(name)) != name)
      return evaluate_constant(function_.subspan(use, 1));
    for (std::size_t index = use; index-- > 1;) {
      if (function_[index] == "}") index = find_enclosing_bracket(function_, index);
      if (index >= use) return std::nullopt;
      const bool is_initialised = function_[index + 1] == "=";
      if (function_[index] != name ||
          !(is_declarator(function_, index) || (is_initialised && function_[index - 1] == ",")))
        continue;
      const std::size_t open = find_enclosing_bracket(function_, index);
      if (!is_initialised || open == 0 || open == function_.size()) return std::nullopt;
      const bool is_counter = function_[open - 1] == "for";
      if (!is_counter && function_[open] != "{") return std::nullopt;
      const std::size_t close = find_closing_bracket(function_, open);
      const std::size_t end = is_counter ? find_statement_end(function_, close + 1) : close;
      if (use >= end) continue;
      for (std::size_t other = (is_counter ? close : index) + 1; other < end; ++other) {
        if (is_variable_use(function_, other, name) &&
            (is_declarator(function_, other) || may_be_written(source_, function_, other)))
          return std::nullopt;
      }
      const OptionalRange initial =
          evaluate_expression(take_expression(function_.subspan(index + 2)));
      if (!is_counter || !initial) return initial;
      return use > close ? evaluate_counter(name, *initial, get_enclosed_tokens(function_, open))
                         : std::nullopt;
    }
    const auto is_constant = [&](const SourceUnit& unit) {
      return std::ranges::contains(unit.names, name) &&
             has_any_token(unit.head, {"const", "constexpr", "enum"}) &&
             !has_any_token(unit.head, {"__constant__", "__device__"});
    };
    return std::ranges::any_of(source_.units, is_constant)
               ? evaluate_constant(function_.subspan(use, 1))
               : std::nullopt;
  }

  // for (int name = initial; name < limit && ...; name += step)
  OptionalRange evaluate_counter(std::string_view name, IndexRange initial, Tokens header) {
    if (std::ranges::count(header, std::string_view(";"), &Token::text) != 2) return std::nullopt;
    const Tokens rest = header.subspan(find_token(header, ";") + 1);
    const Tokens condition = rest.first(find_token(rest, ";"));
    const Tokens increment = rest.subspan(condition.size() + 1);
    const Tokens comparison = condition.first(find_token(condition, "&&"));
    if (comparison.size() < 3 || comparison[0] != name ||
        !is_one_of(comparison[1].text, {"<", "<="}) ||
        has_any_token(condition, {"||", "?", ",", "=", "+=", "++"}) || increment.size() < 2)
      return std::nullopt;
    OptionalRange step;
    if (increment.size() == 2 && has_any_token(increment, {"++"}) &&
        has_any_token(increment, {name}))
      step = IndexRange{1, 1};
    if (increment[0] == name && increment[1] == "+=")
      step = evaluate_expression(increment.subspan(2));
    const OptionalRange limit = evaluate_expression(comparison.subspan(2));
    if (!step || !limit || step->low < 1) return std::nullopt;
    i64 high = std::max(limit->high - (comparison[1] == "<" ? 1 : 0), initial.low);
    if (initial.low == initial.high && step->low == step->high)
      high -= (high - initial.low) % step->low;
    return IndexRange{initial.low, high};
  }

  const KernelSource& source_;
  Tokens function_;
  Dim3 block_;
  int evaluation_count_ = 0;
};

}  // namespace

std::optional<IndexRange> compute_index_range(const KernelSource& source, Tokens function,
                                              Tokens expression, Dim3 block) {
  return RangeEvaluator(source, function, block).evaluate_expression(expression);
}

}  // namespace wg
