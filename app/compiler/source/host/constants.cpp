#include "compiler/source/host/constants.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "compiler/source/host/host_syntax.hpp"
#include "compiler/source/preprocess.hpp"

namespace wg {
namespace {

constexpr i64 kTokenBudget = 5'000'000;
constexpr int kMaxDepth = 24;

bool is_expression_keyword(const Token& token) {
  return is_one_of(token.text, {"return", "else", "new", "sizeof", "case"});
}

}  // namespace

Constants::Constants(std::string_view text, const Settings& defines)
    : tokens_(expand_macros(preprocess_source(text, defines))), budget_(kTokenBudget) {}

// Splitting or joining a token costs more than skipping it.
Tokens Constants::charge_budget(Tokens scanned) const {
  budget_ -= 8 * std::ssize(scanned);
  return scanned;
}

// A result computed after the budget ran out may have missed an assignment, so it is discarded.
template <class Evaluate>
auto Constants::evaluate_within_budget(Tokens expression, const Evaluate& compute) const
    -> decltype(compute()) {
  if (charge_budget(expression).empty() || depth_ > kMaxDepth || budget_ <= 0) return std::nullopt;
  ++depth_;
  const auto result = compute();
  --depth_;
  return budget_ > 0 ? result : std::nullopt;
}

// The index of the bracket that is open at `index`, or of the end of the previous statement.
std::size_t Constants::find_enclosing_start(std::size_t index) const {
  for (int closed_count = 0; index-- > 1 && --budget_ > 0;) {
    if (is_one_of(tokens_[index].text, {";", "{", "}"}) ||
        (tokens_[index] == "(" && closed_count-- == 0))
      return index;
    if (tokens_[index] == ")") ++closed_count;
  }
  return 0;
}

// The first caller's expression for the function parameter whose name is at `parameter`.
Constants::Definition Constants::find_caller_argument(std::size_t parameter) const {
  const std::size_t open = find_enclosing_start(parameter);
  if (open < 1) return {};
  const std::size_t position =
      split_at_commas(get_tokens().subspan(open + 1, parameter - open)).size() - 1;
  for (std::size_t index = 1; index + 1 < tokens_.size() && --budget_ > 0; ++index) {
    const bool is_declaration =
        tokens_[index - 1].is_word() && !is_expression_keyword(tokens_[index - 1]);
    if (tokens_[index].text != tokens_[open - 1].text || tokens_[index + 1] != "(" ||
        is_declaration || index + 1 == open)
      continue;
    const std::vector<Tokens> arguments =
        split_at_commas(charge_budget(get_enclosed_tokens(tokens_, index + 1)));
    if (position < arguments.size()) return {.value = arguments[position], .is_parameter = true};
  }
  return {};
}

// The nearest assignment to `name` before index `before`, skipping closed blocks. Assumes that the
// program runs with no command-line arguments.
Constants::Definition Constants::find_definition(std::string_view name, std::size_t before) const {
  const Tokens source_tokens = tokens_;
  int closed_count = 0;
  bool in_enum = false;
  bool same_function = true;
  for (std::size_t index = before; index-- > 1 && --budget_ > 0;) {
    if (source_tokens[index] == "}" && closed_count++ == 0) {
      const std::size_t open = std::max<std::size_t>(find_enclosing_start(index), 1);
      in_enum =
          source_tokens[open - 1] == "enum" || (open > 1 && source_tokens[open - 2] == "enum");
    }
    if (source_tokens[index] == "{" && closed_count == 0) same_function = false;
    if (source_tokens[index] == "{" && closed_count > 0) --closed_count;
    if (source_tokens[index] != name || index + 2 >= source_tokens.size() ||
        is_one_of(source_tokens[index - 1].text, {".", "->"}))
      continue;
    const Token& previous = source_tokens[index - 1];
    const Token& next = source_tokens[index + 1];
    const Tokens assigned =
        next == "=" ? charge_budget(take_expression(source_tokens.subspan(index + 2))) : Tokens();
    const bool has_type = (previous.is_word() && !is_expression_keyword(previous)) ||
                          (previous == ">" && (next == "(" || next == "{"));
    const bool in_branch =
        is_one_of(previous.text, {")", "else"}) ||
        (closed_count > 0 && same_function && is_one_of(previous.text, {";", "{"}));
    if (in_branch && next == "=") {
      if (has_any_token(assigned, {"argv"})) continue;
      return {};
    }
    if (closed_count > 0 && !in_enum) continue;
    if (next == "=") return {.value = assigned};
    if (is_one_of(next.text, {"++", "--", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^="}) ||
        is_one_of(previous.text, {"++", "--"}) ||
        (is_one_of(next.text, {"<<", ">>"}) && source_tokens[index + 2] == "=")) {
      // A loop counter has its initial value at the first launch.
      const std::size_t start =
          find_enclosing_start(find_enclosing_start(find_enclosing_start(index)));
      if (start > 0 && source_tokens[start - 1] == "for" && start + 3 < index &&
          source_tokens[start + 2] == name && source_tokens[start + 3] == "=")
        continue;
      return {};
    }
    if (!has_type && !is_one_of(previous.text, {",", "*", "&", ">>"})) continue;
    const std::size_t open = find_enclosing_start(index);
    const bool in_list = source_tokens[open] == "(";
    if (previous == ">>" && has_any_token(source_tokens.subspan(open, index - open), {"cin"}))
      return {};
    // `scanf("%d", &n)` and the like.
    const bool address_taken = previous == "&" && index > 1 &&
                               is_one_of(source_tokens[index - 2].text, {"(", ",", ")"}) &&
                               in_list && open > 0;
    if (address_taken && !source_tokens[open - 1].text.starts_with("cudaMemcpy")) return {};
    if ((has_type || previous == ",") && (next == "(" || next == "{"))
      return {.value = charge_budget(get_enclosed_tokens(source_tokens, index + 1)),
              .is_constructed = true};
    const bool is_pointer =
        index > 1 &&
        ((previous == "*" && (source_tokens[index - 2] == "*" ||
                              get_builtin_type_bytes(source_tokens[index - 2].text))) ||
         (previous == "&" && source_tokens[index - 2].is_word()));
    if (in_list && (has_type || is_pointer) && (next == "," || next == ")"))
      return find_caller_argument(index);
    if (!in_list && (has_type || previous == ",") && (next == ";" || next == ","))
      return {.is_constructed = true};
  }
  return {};
}

// Whether a `struct`, a `class` or a typedef declares `word` as a type.
bool Constants::is_user_type(std::string_view word, std::size_t before) const {
  for (std::size_t index = 1; index < before && --budget_ > 0; ++index) {
    if (tokens_[index] == word && (tokens_[index + 1] == ";" || tokens_[index - 1] == "struct" ||
                                   tokens_[index - 1] == "class"))
      return true;
  }
  return false;
}

Tokens Constants::get_statement_prefix(std::size_t name) const {
  std::size_t start = name;
  while (start > 0 && !is_one_of(tokens_[start - 1].text, {";", "{", "}"})) --start;
  return charge_budget(get_tokens().subspan(start, std::min(name + 2, tokens_.size()) - start));
}

std::optional<Constants::VariableDeclaration> Constants::find_declaration(
    std::string_view name, std::size_t before) const {
  const Tokens source_tokens = tokens_;
  for (std::size_t index = before; index-- > 2 && --budget_ > 0;) {
    if (source_tokens[index] != name) continue;
    std::size_t type = index - 1;
    while (type > 1 && is_one_of(source_tokens[type].text, {"*", "const", "__restrict__"})) --type;
    // A later name of `float *a, *b;` takes the first one's type.
    if (const std::size_t start = find_enclosing_start(index);
        source_tokens[type] == "," && source_tokens[start] != "(") {
      type = start + 1;
      while (type + 2 < index &&
             !is_one_of(source_tokens[type + 1].text, {"*", ">", ",", "=", "(", "["}))
        ++type;
      if (type >= index || !is_one_of(source_tokens[type + 1].text, {"*", ">"})) --type;
    }
    if (type > 0 && source_tokens[type] == ">") --type;
    const std::string word(source_tokens[type].text);
    const bool is_type_start =
        type > 0 && (source_tokens[type - 1].is_word() ||
                     is_one_of(source_tokens[type - 1].text, {";", "{", "}", "<", "(", ","}));
    if (!source_tokens[type].is_word() || !is_type_start) continue;
    if (get_builtin_type_bytes(word))
      return VariableDeclaration{get_statement_prefix(index),
                                 source_tokens[type - 1] == "unsigned" ? "unsigned " + word : word};
    const bool is_value =
        source_tokens[find_enclosing_start(index)] == "(" || source_tokens[type - 1].is_word();
    if (!is_value && is_user_type(word, type))
      return VariableDeclaration{get_statement_prefix(index), word};
  }
  return std::nullopt;
}

std::optional<Number> Constants::evaluate_sizeof(std::string type, std::size_t before) const {
  if (type.starts_with('*') || type.ends_with("[0]")) {
    type = find_declaration(
               type.starts_with('*') ? type.substr(1) : type.substr(0, type.size() - 3), before)
               .value_or(VariableDeclaration{})
               .type;
  }
  type = get_bound_text(type.starts_with("struct ") ? type.substr(7) : type);
  for (std::size_t index = 1; index + 1 < tokens_.size() && --budget_ > 0; ++index) {
    if (tokens_[index] != type) continue;
    if (tokens_[index - 1] == "using" && index + 2 < tokens_.size()) type = tokens_[index + 2].text;
    if (tokens_[index + 1] == ";" && tokens_[index - 1].is_word() &&
        tokens_[find_enclosing_start(index) + (find_enclosing_start(index) > 0 ? 1 : 0)] ==
            "typedef")
      type = tokens_[index - 1].text;
    break;
  }
  auto bytes = get_builtin_type_bytes(type);
  if (!bytes && type_bytes_.contains(type)) bytes = type_bytes_.at(type);
  return bytes ? std::optional(Number::from_integer(*bytes)) : std::nullopt;
}

std::optional<Number> Constants::evaluate_named_member(std::string_view variable,
                                                       const std::string& name,
                                                       std::size_t before) const {
  for (std::size_t index = before; index-- > 1 && --budget_ > 0;) {
    if (tokens_[index] != variable || index + 4 >= tokens_.size()) continue;
    if (tokens_[index - 1].is_word()) break;
    if (tokens_[index + 1] == "." && tokens_[index + 2] == name && tokens_[index + 3] == "=")
      return evaluate_number(take_expression(get_tokens().subspan(index + 4)));
  }
  const Definition resolved = find_definition(variable, before);
  if (resolved.is_parameter) return evaluate_member(resolved.value, name);
  const bool is_extent = resolved.value.size() > 1 && resolved.value[0] == "make_cudaExtent";
  const std::vector<Tokens> parts =
      split_at_commas(is_extent ? get_enclosed_tokens(resolved.value, 1) : resolved.value);
  if (name == "size()" && resolved.is_constructed && !parts.empty())
    return evaluate_number(parts[0]);
  const std::size_t position = name == "width" ? 0 : name == "height" ? 1 : 2;
  return is_extent && parts.size() == 3 ? evaluate_number(parts[position]) : std::nullopt;
}

std::optional<Number> Constants::evaluate_member(Tokens variable, const std::string& name) const {
  if (variable.size() != 1) return std::nullopt;
  return evaluate_within_budget(variable, [&] {
    return evaluate_named_member(variable[0].text, name, get_token_index(variable));
  });
}

Tokens Constants::find_initialiser(Tokens variable) const {
  return variable.size() == 1 ? find_definition(variable[0].text, get_token_index(variable)).value
                              : Tokens();
}

std::optional<Number> Constants::evaluate_name(const std::string& name, std::size_t before) const {
  if (bindings_.contains(name))
    return evaluate_expression(charge_budget(tokenize_source(bindings_.at(name))), {});
  if (name == "argc") return Number::from_integer(1);
  if (name.starts_with("sizeof(")) return evaluate_sizeof(name.substr(7, name.size() - 8), before);
  if (const auto dot = name.find('.'); dot != std::string::npos) {
    const std::string_view variable = std::string_view(name).substr(0, dot);
    if (!is_one_of(name.substr(dot), {".x", ".y", ".z"}))
      return evaluate_named_member(variable, name.substr(dot + 1), before);
    const auto size = evaluate_named_dim3(variable, before);
    return size ? std::optional(Number::from_integer((*size)[name.back() - 'x'])) : std::nullopt;
  }
  const auto scope = name.rfind("::");
  const Definition resolved =
      find_definition(scope == std::string::npos ? name : name.substr(scope + 2), before);
  const auto result = evaluate_number(resolved.value);
  if (!result || resolved.is_parameter) return result;
  // `int blocks = ceil(n / 256.0)` is an integer.
  const std::size_t type = get_token_index(resolved.value) - 3;
  const bool is_integer = type < tokens_.size() &&
                          contains_any(tokens_[type].text, {"int", "size_t", "long", "unsigned"});
  return is_integer ? Number::from_integer(result->integer) : result;
}

std::optional<Number> Constants::evaluate_number(Tokens expression) const {
  return evaluate_within_budget(expression, [&] {
    return evaluate_expression(expression, [&](const std::string& name) {
      return evaluate_name(name, get_token_index(expression));
    });
  });
}

std::optional<Dim3> Constants::evaluate_dim3_list(Tokens list) const {
  const std::vector<Tokens> parts = split_at_commas(list);
  if (parts.size() > 3) return std::nullopt;
  if (parts.size() == 1) return evaluate_dim3(parts[0]);
  Dim3 size;
  for (int axis = 0; axis < std::ssize(parts); ++axis) {
    const auto part = evaluate_number(parts[axis]);
    if (!part) return std::nullopt;
    size[axis] = part->integer;
  }
  return size;
}

std::optional<Dim3> Constants::evaluate_named_dim3(std::string_view name,
                                                   std::size_t before) const {
  const Definition resolved = find_definition(name, before);
  auto size =
      resolved.is_constructed ? evaluate_dim3_list(resolved.value) : evaluate_dim3(resolved.value);
  // Then `block.x = 16;`, back to the declaration.
  std::array<bool, 3> assigned{};
  for (std::size_t index = before; size && index-- > 1 && --budget_ > 0;) {
    if (tokens_[index] != name || index + 4 >= tokens_.size()) continue;
    if (tokens_[index - 1] == "dim3" ||
        (tokens_[index - 1] == "," && tokens_[find_enclosing_start(index) + 1] == "dim3"))
      break;
    const int axis = tokens_[index + 2].text[0] - 'x';
    if (tokens_[index + 1] != "." || tokens_[index + 3] != "=" || axis < 0 || axis > 2 ||
        assigned[axis])
      continue;
    const Tokens expression = charge_budget(take_expression(get_tokens().subspan(index + 4)));
    if (get_token_index(expression) + expression.size() > before) continue;
    const auto part = evaluate_number(expression);
    if (!part) return std::nullopt;
    assigned[axis] = true;
    (*size)[axis] = part->integer;
  }
  return size;
}

std::optional<Dim3> Constants::evaluate_dim3(Tokens expression) const {
  return evaluate_within_budget(expression, [&]() -> std::optional<Dim3> {
    if (expression[0] == "{" || (expression[0] == "dim3" && expression.size() > 1))
      return evaluate_dim3_list(get_enclosed_tokens(expression, expression[0] == "{" ? 0 : 1));
    if (expression.size() == 1 && expression[0].is_word())
      return evaluate_named_dim3(expression[0].text, get_token_index(expression));
    const auto number = evaluate_number(expression);
    return number ? std::optional(Dim3{number->integer}) : std::nullopt;
  });
}

Tokens Constants::resolve_alias(Tokens expression) const {
  for (int step = 0; step < kMaxDepth && expression.size() == 1; ++step) {
    const Definition resolved = find_definition(expression[0].text, get_token_index(expression));
    const Tokens source = strip_wrappers(resolved.value);
    const bool is_copy = !resolved.is_constructed && source.size() == 1 && source[0].is_word() &&
                         !is_one_of(source[0].text, {"NULL", "nullptr"});
    if (!resolved.is_parameter && !is_copy) break;
    expression = source;
  }
  return expression;
}

}  // namespace wg
