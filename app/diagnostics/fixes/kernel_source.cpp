#include "diagnostics/fixes/kernel_source.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "base/text.hpp"
#include "compiler/source/declarations.hpp"
#include "compiler/source/kernel_selection.hpp"
#include "compiler/source/kernel_selector.hpp"
#include "compiler/source/preprocess.hpp"

namespace wg {
namespace {

std::optional<SourceUnit> read_macro(const Token& directive) {
  std::vector<Token> words = tokenize_directive(directive);
  if (words.size() < 2 || words[0] != "define") return std::nullopt;
  for (Token& word : words) word.offset += directive.offset + 1;
  SourceUnit unit{.names = {words[1].text}, .is_macro = true};
  unit.tokens.assign(words.begin() + 2, words.end());
  if (words.size() > 2 && words[2] == "(" && words[2].offset == words[1].get_end_offset())
    unit.head.assign_range(get_enclosed_tokens(words, 2));
  return unit;
}

// Sets `flag` on every unit that `pending` names, transitively. Kernels are launched, not called,
// so a kernel's name leads nowhere.
void mark_named_units(std::vector<SourceUnit>& units, std::vector<Token> pending,
                      bool SourceUnit::* flag) {
  std::unordered_map<std::string_view, std::vector<SourceUnit*>> units_by_name;
  for (SourceUnit& unit : units) {
    if (unit.is_kernel) continue;
    for (const std::string_view name : unit.names) units_by_name[name].push_back(&unit);
  }
  while (!pending.empty()) {
    const auto entry = units_by_name.extract(pending.back().text);
    pending.pop_back();
    if (entry.empty()) continue;
    for (SourceUnit* unit : entry.mapped()) {
      if (!std::exchange(unit->*flag, true)) pending.append_range(unit->tokens);
    }
  }
}

bool has_hidden_code(const SourceUnit& unit, Tokens excluded) {
  if (unit.is_macro)
    return std::ranges::any_of(unit.tokens,
                               [](const Token& token) { return token.text[0] == '#'; });
  const bool has_body = has_any_token(unit.tokens, {"{"});
  return std::ranges::any_of(excluded, [&](const Token& token) {
    return (token.offset > unit.tokens.front().offset &&
            token.offset < unit.tokens.back().offset) ||
           (has_body && std::ranges::contains(unit.names, token.text));
  });
}

bool may_take_reference(const KernelSource& source, Tokens tokens, std::size_t callee) {
  const std::string_view name = tokens[callee].text;
  if (callee > 0 && is_one_of(tokens[callee - 1].text, {".", "->", "::"})) return true;
  bool is_declared = false;
  bool has_reference_member = false;
  for (const SourceUnit& unit : source.units) {
    const bool has_reference = has_any_token(unit.head, {"&", "&&"});
    if (std::ranges::contains(unit.names, name)) {
      if (unit.is_macro || has_reference) return true;
      is_declared = true;
    }
    if (unit.is_reachable && !unit.is_function && !unit.is_macro && has_reference)
      has_reference_member = true;
  }
  if (is_declared || get_builtin_type_bytes(name) || name.starts_with("__") ||
      name.starts_with("cuda") || name.starts_with("make_") || name.starts_with("atomic") ||
      is_one_of(name, {"if", "for", "while", "switch", "dim3", "printf", "malloc", "min", "max",
                       "abs", "fminf", "fmaxf", "fabsf", "fmaf", "sqrtf", "expf"}))
    return false;
  // A constructor, a function of a header, or a lambda.
  const auto is_assigned = [&](const Token& token, const Token& next) {
    return token == name && next == "=";
  };
  return has_reference_member || source.has_local_header ||
         std::ranges::adjacent_find(tokens, is_assigned) != tokens.end();
}

bool is_address_operator(Tokens tokens, std::size_t index) {
  if (tokens[index] != "&" || index == 0) return false;
  const Token& previous = tokens[index - 1];
  // A closing parenthesis may end a cast.
  return previous == "return" || (previous.kind == Token::Kind::symbol && previous != "]");
}

}  // namespace

KernelSource::KernelSource(const PreparedLaunch& from)
    : prepared(from),
      text(from.get_kernel().code.full_source),
      constants(text, from.experiment.defines) {
  const Kernel& kernel = prepared.get_kernel();
  const std::string qualified_name = parse_kernel_selector(kernel.name).name;
  name = get_unqualified_name(qualified_name);
  const PreprocessedSource preprocessed = preprocess_source(text, prepared.experiment.defines);
  for (const Token& directive : preprocessed.directives) {
    if (auto macro = read_macro(directive)) units.push_back(std::move(*macro));
    if (get_included_header(tokenize_directive(directive)) && directive.text.contains('"'))
      has_local_header = true;
  }
  const std::string name_expression = get_name_expression(kernel.name);
  const std::vector<Token> name_tokens = tokenize_source(name_expression);
  std::vector<Token> roots = name_tokens;
  int definition_count = 0;
  for (const Declaration& declaration : parse_declarations(preprocessed.code)) {
    SourceUnit& unit = units.emplace_back(get_declared_names(declaration));
    unit.tokens.assign_range(declaration.tokens);
    unit.head.assign_range(declaration.head);
    unit.is_function = declaration.is_function;
    unit.is_kernel =
        has_any_token(unit.head, {"__global__"}) ||
        std::ranges::contains(kernel.code.spans, unit.tokens[0].offset, &KernelSpan::offset);
    const std::size_t parameters = find_parameter_list(unit.head);
    if (!unit.is_kernel || parameters == unit.head.size() ||
        *declaration.scope + std::string(unit.head[parameters - 1].text) != qualified_name)
      continue;
    unit.is_selected = unit.is_reachable = true;
    is_template = is_template || skip_template_header(declaration.head) > 0;
    definition_count += unit.is_function ? 1 : 0;
    roots.append_range(unit.tokens);
  }
  mark_named_units(units, std::move(roots), &SourceUnit::is_reachable);
  std::vector<Token> other_roots = preprocessed.inactive;
  for (const SourceUnit& unit : units) {
    if (!unit.is_reachable && !unit.is_macro) other_roots.append_range(unit.tokens);
  }
  mark_named_units(units, std::move(other_roots), &SourceUnit::is_used_elsewhere);
  is_fully_visible = definition_count == 1 && std::ranges::none_of(units, [&](const auto& unit) {
                       return unit.is_reachable && has_hidden_code(unit, preprocessed.inactive);
                     });

  launches = find_launches(constants);
  std::erase_if(launches, [&](const HostLaunch& launch) { return launch.name != name; });
  const auto declared =
      std::ranges::find(kernel.code.kernels, get_declared_name(kernel.name), &KernelName::name);
  if (declared == kernel.code.kernels.end() || !has_any_token(name_tokens, {"<"})) return;
  const auto arguments =
      split_at_commas(get_enclosed_tokens(name_tokens, find_token(name_tokens, "<")));
  for (const auto& [parameter, argument] :
       std::views::zip(declared->template_parameters, arguments))
    constants.bind_name(parameter.name, join_tokens(argument));
}

std::size_t find_enclosing_bracket(Tokens tokens, std::size_t index) {
  for (int depth = 0; index-- > 0;) {
    depth += get_nesting_delta(tokens[index]);
    if (depth > 0) return index;
  }
  return tokens.size();
}

bool may_be_aliased(const KernelSource& source, Tokens tokens, std::size_t first, std::size_t end) {
  if (first < 3 || end >= tokens.size()) return true;
  const Token& previous = tokens[first - 1];
  if (is_address_operator(tokens, first - 1))
    return tokens[first - 2] != "(" || !tokens[first - 3].text.starts_with("atomic");
  if (previous == ")" && is_one_of(tokens[first - 2].text, {"&", "&&"})) return true;  // a cast
  // An operand of any other operator is converted to a value.
  if (!is_one_of(previous.text, {"(", "{", ",", "=", "?", ":", "return"}) ||
      !is_one_of(tokens[end].text, {")", "}", ",", ";", ":"}))
    return false;
  // The whole of `c ? a : b` may be an lvalue too.
  while (first > 3 && !is_one_of(tokens[first - 1].text, {"(", "[", "{", ",", "=", ";", "return"}))
    first = get_nesting_delta(tokens[first - 1]) < 0 ? find_enclosing_bracket(tokens, first - 1)
                                                     : first - 1;
  if (first < 3 || first >= tokens.size()) return true;
  if (tokens[first - 1] == "return") return true;
  if (tokens[first - 1] == "=") {
    return is_one_of(tokens[first - 3].text, {"&", "&&"}) ||
           (first >= 6 && tokens[first - 6] == "decltype");
  }
  const std::size_t open = find_enclosing_bracket(tokens, first);
  if (open < 2 || open == tokens.size()) return true;
  if (tokens[open] == "{") return tokens[open - 1] != ")";  // a braced initialiser, or a block
  if (tokens[open] == "[") return false;
  if (tokens[open - 1] == ">") {
    // A launch copies its arguments, and so does a cast to a built-in type.
    return tokens[open - 2] != ">>" && !get_builtin_type_bytes(tokens[open - 2].text);
  }
  if (tokens[open - 1].is_word() && tokens[open - 1] != "return")
    return tokens[open - 2] == "&" || may_take_reference(source, tokens, open - 1);
  return may_be_aliased(source, tokens, open, find_closing_bracket(tokens, open) + 1);
}

bool may_be_written(const KernelSource& source, Tokens tokens, std::size_t index) {
  std::size_t end = index + 1;
  while (end + 2 < tokens.size() && tokens[end] == ".") end += 2;
  if (index == 0 || end + 1 >= tokens.size()) return true;
  return is_one_of(tokens[end].text,
                   {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "++", "--"}) ||
         (is_one_of(tokens[end].text, {"<<", ">>"}) && tokens[end + 1] == "=") ||
         is_one_of(tokens[index - 1].text, {"++", "--", ">>"}) ||  // `std::cin >> n`
         may_be_aliased(source, tokens, index, end);
}

bool is_variable_use(Tokens tokens, std::size_t index, std::string_view name) {
  return tokens[index] == name && (index == 0 || !is_one_of(tokens[index - 1].text, {".", "->"}));
}

bool is_declarator(Tokens tokens, std::size_t index) {
  return index > 0 && tokens[index - 1].is_word() &&
         !is_one_of(tokens[index - 1].text, {"return", "else", "do", "case", "sizeof"});
}

}  // namespace wg
