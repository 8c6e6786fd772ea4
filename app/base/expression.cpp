#include "base/expression.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <map>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

using Value = std::optional<Number>;

Value parse_literal(std::string_view spelling) {
  std::string text = to_lower(replace_all(std::string(spelling), "'", ""));
  const bool is_hex = text.starts_with("0x");
  const bool is_float = !is_hex && contains_any(text, {".", "e"});
  while (text.ends_with('u') || text.ends_with('l') || (is_float && text.ends_with('f')))
    text.pop_back();
  const char* end = text.data() + text.size();
  if (is_float) {
    double value = 0;
    const auto parsed = std::from_chars(text.data(), end, value);
    return parsed.ptr == end && parsed.ec == std::errc() ? Value(Number::from_float(value))
                                                         : std::nullopt;
  }
  u64 value = 0;
  const int base = is_hex ? 16 : text.starts_with("0b") ? 2 : text.starts_with('0') ? 8 : 10;
  const auto parsed =
      std::from_chars(text.data() + (is_hex || base == 2 ? 2 : 0), end, value, base);
  if (parsed.ptr != end || parsed.ec != std::errc()) return std::nullopt;
  return Number::from_integer(static_cast<i64>(value));
}

int get_precedence(std::string_view op) {
  static const std::map<std::string_view, int> kLevels = {
      {"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4},  {"&", 5},  {"==", 6},
      {"!=", 6}, {"<", 7},  {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8},
      {">>", 8}, {"+", 9},  {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}};
  const auto found = kLevels.find(op);
  return found == kLevels.end() ? 0 : found->second;
}

Value apply_integer_operator(std::string_view op, i64 a, i64 b) {
  __int128 wide = a;
  if ((op == "/" || op == "%") && b == 0) return std::nullopt;
  if ((op == "<<" || op == ">>") && (b < 0 || b > 62)) return std::nullopt;
  if (op == "+") wide += b;
  if (op == "-") wide -= b;
  if (op == "*") wide *= b;
  if (op == "/") wide /= b;
  if (op == "%") wide %= b;
  if (op == "<<") wide *= i64{1} << b;
  if (op == ">>") wide >>= b;
  if (op == "&") wide &= b;
  if (op == "|") wide |= b;
  if (op == "^") wide ^= b;
  if (wide != static_cast<i64>(wide)) return std::nullopt;
  return Number::from_integer(static_cast<i64>(wide));
}

Value apply_operator(std::string_view op, Number a, Number b) {
  const auto from_bool = [](bool condition) { return Number::from_integer(condition ? 1 : 0); };
  if (op == "||") return from_bool(a.floating != 0 || b.floating != 0);
  if (op == "&&") return from_bool(a.floating != 0 && b.floating != 0);
  if (op == "==") return from_bool(a.floating == b.floating);
  if (op == "!=") return from_bool(a.floating != b.floating);
  if (op == "<") return from_bool(a.floating < b.floating);
  if (op == ">") return from_bool(a.floating > b.floating);
  if (op == "<=") return from_bool(a.floating <= b.floating);
  if (op == ">=") return from_bool(a.floating >= b.floating);
  if (!a.is_float && !b.is_float) return apply_integer_operator(op, a.integer, b.integer);
  if (op == "+") return Number::from_float(a.floating + b.floating);
  if (op == "-") return Number::from_float(a.floating - b.floating);
  if (op == "*") return Number::from_float(a.floating * b.floating);
  if (op == "/" && b.floating != 0) return Number::from_float(a.floating / b.floating);
  return std::nullopt;
}

Value apply_cast(std::string_view type, Value value) {
  if (!value) return value;
  return contains_any(type, {"float", "double"}) ? Number::from_float(value->floating)
                                                 : Number::from_integer(value->integer);
}

class Evaluator {
 public:
  Evaluator(Tokens tokens, const Lookup& lookup, int depth)
      : tokens_(tokens), lookup_(lookup), depth_(depth) {}

  Value parse_expression() {
    const Value value = parse_conditional();
    return position_ == tokens_.size() ? value : std::nullopt;
  }

 private:
  static constexpr int kMaxDepth = 100;
  static constexpr std::size_t kMaxTypeTokens = 8;

  [[nodiscard]] std::string_view peek_token() const {
    return position_ < tokens_.size() ? tokens_[position_].text : "";
  }

  bool accept_token(std::string_view text) {
    if (peek_token() != text) return false;
    ++position_;
    return true;
  }

  // Advances past the bracket pair at the cursor and returns the enclosed tokens.
  std::optional<Tokens> consume_brackets() {
    const std::size_t close = find_closing_bracket(tokens_, position_);
    if (close >= tokens_.size()) return std::nullopt;
    const Tokens enclosed = tokens_.subspan(position_ + 1, close - position_ - 1);
    position_ = close + 1;
    return enclosed;
  }

  [[nodiscard]] Value evaluate_nested(Tokens tokens) const {
    return Evaluator(tokens, lookup_, depth_ + 1).parse_expression();
  }

  // conditional: binary ('?' conditional ':' conditional)?
  Value parse_conditional() {
    const Value condition = parse_binary(1);
    if (!condition || !accept_token("?")) return condition;
    if (++depth_ > kMaxDepth) return std::nullopt;
    const Value if_true = parse_conditional();
    if (!accept_token(":")) return std::nullopt;
    const Value if_false = parse_conditional();
    return condition->floating != 0 ? if_true : if_false;
  }

  // binary: unary (operator binary)*
  Value parse_binary(int min_precedence) {
    Value left = parse_unary();
    while (left && get_precedence(peek_token()) >= min_precedence) {
      const std::string_view op = tokens_[position_++].text;
      const Value right = parse_binary(get_precedence(op) + 1);
      left = right ? apply_operator(op, *left, *right) : std::nullopt;
    }
    return left;
  }

  Value parse_unary() {
    if (++depth_ > kMaxDepth || position_ >= tokens_.size()) return std::nullopt;
    const Value value = parse_operand();
    --depth_;
    return value;
  }

  // unary: ('-' | '+' | '!' | '~' | '(' type ')') unary | '(' conditional ')' | number | name
  Value parse_operand() {
    const Token& token = tokens_[position_];
    if (is_one_of(token.text, {"-", "+", "!", "~"})) {
      ++position_;
      const Value value = parse_unary();
      if (!value) return value;
      if (token == "~") return Number::from_integer(~value->integer);
      return apply_operator(token == "!" ? "==" : token.text, Number::from_integer(0), *value);
    }
    if (token == "(") {
      const auto enclosed = consume_brackets();
      if (!enclosed) return std::nullopt;
      const std::string type = enclosed->size() <= kMaxTypeTokens ? join_tokens(*enclosed) : "";
      return get_builtin_type_bytes(type) ? apply_cast(type, parse_unary())
                                          : evaluate_nested(*enclosed);
    }
    ++position_;
    if (token.kind == Token::Kind::number) return parse_literal(token.text);
    return token.is_word() ? parse_name(std::string(token.text)) : std::nullopt;
  }

  // name: word (('.' | '::') word)* ('<' type '>')? ('(' arguments ')')?
  Value parse_name(std::string name) {
    while (is_one_of(peek_token(), {".", "::"}) && position_ + 1 < tokens_.size()) {
      name += join_tokens(tokens_.subspan(position_, 2));
      position_ += 2;
    }
    if (name.starts_with("std::")) name.erase(0, 5);
    if (name == "true" || name == "false") return Number::from_integer(name == "true" ? 1 : 0);
    if (name == "static_cast" && peek_token() == "<")
      name = join_tokens(consume_brackets().value_or(Tokens()));
    if (peek_token() != "(") return lookup_ ? lookup_(name) : std::nullopt;
    const auto enclosed = consume_brackets();
    return enclosed ? evaluate_call(name, *enclosed) : std::nullopt;
  }

  [[nodiscard]] Value evaluate_call(const std::string& name, Tokens enclosed) const {
    if (name == "sizeof") {
      if (const auto bytes = get_builtin_type_bytes(join_tokens(enclosed)))
        return Number::from_integer(*bytes);
    }
    if (get_builtin_type_bytes(name)) return apply_cast(name, evaluate_nested(enclosed));
    if (!is_one_of(name, {"min", "max", "ceil_div", "ceil", "ceilf", "floor", "floorf", "sqrt"})) {
      return lookup_ ? lookup_(std::format("{}({})", name, join_tokens(enclosed))) : std::nullopt;
    }
    const std::vector<Tokens> parts = split_at_commas(enclosed);
    const bool is_binary = is_one_of(name, {"min", "max", "ceil_div"});
    if (parts.size() != (is_binary ? 2U : 1U)) return std::nullopt;
    const Value a = evaluate_nested(parts.front());
    const Value b = is_binary ? evaluate_nested(parts.back()) : a;
    if (!a || !b) return std::nullopt;
    if (name == "min") return a->floating < b->floating ? a : b;
    if (name == "max") return a->floating > b->floating ? a : b;
    if (name == "ceil_div") {
      if (b->integer <= 0) return std::nullopt;
      return Number::from_integer(a->integer / b->integer + (a->integer % b->integer > 0 ? 1 : 0));
    }
    if (name == "sqrt") return Number::from_float(std::sqrt(std::max(a->floating, 0.0)));
    return Number::from_float(name.starts_with("ceil") ? std::ceil(a->floating)
                                                       : std::floor(a->floating));
  }

  Tokens tokens_;
  const Lookup& lookup_;
  int depth_;
  std::size_t position_ = 0;
};

}  // namespace

Number Number::from_float(double value) {
  return {std::abs(value) < 9e18 ? static_cast<i64>(value) : 0, value, true};
}

std::string Number::to_string() const {
  return is_float ? std::format("{}", floating) : std::to_string(integer);
}

std::optional<Number> evaluate_expression(Tokens tokens, const Lookup& lookup) {
  if (std::ssize(tokens) > limits::kMaxExpressionTokens) return std::nullopt;
  return Evaluator(tokens, lookup, 0).parse_expression();
}

std::optional<Number> evaluate_expression(std::string_view text, const Lookup& lookup) {
  return evaluate_expression(tokenize_source(text), lookup);
}

std::optional<i64> get_builtin_type_bytes(std::string_view name) {
  static const std::map<std::string_view, i64> kBytes = {{"bool", 1},
                                                         {"char", 1},
                                                         {"uchar", 1},
                                                         {"int8_t", 1},
                                                         {"uint8_t", 1},
                                                         {"short", 2},
                                                         {"ushort", 2},
                                                         {"int16_t", 2},
                                                         {"uint16_t", 2},
                                                         {"half", 2},
                                                         {"__half", 2},
                                                         {"int", 4},
                                                         {"uint", 4},
                                                         {"unsigned", 4},
                                                         {"int32_t", 4},
                                                         {"uint32_t", 4},
                                                         {"float", 4},
                                                         {"long", 8},
                                                         {"ulong", 8},
                                                         {"long long", 8},
                                                         {"long int", 8},
                                                         {"size_t", 8},
                                                         {"int64_t", 8},
                                                         {"long long int", 8},
                                                         {"uint64_t", 8},
                                                         {"double", 8},
                                                         {"cuComplex", 8},
                                                         {"cuFloatComplex", 8},
                                                         {"cuDoubleComplex", 16}};
  if (name.ends_with('*')) return 8;
  for (const std::string_view prefix : {"const ", "std::", "unsigned ", "signed "}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  i64 count = 1;
  if (!name.empty() && name.back() >= '2' && name.back() <= '4') {
    count = name.back() - '0';
    name.remove_suffix(1);
  }
  const auto found = kBytes.find(name);
  return found == kBytes.end() ? std::nullopt : std::optional(found->second * count);
}

}  // namespace wg
