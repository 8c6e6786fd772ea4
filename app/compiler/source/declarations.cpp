#include "compiler/source/declarations.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

Tokens take_prefix(Tokens tokens, std::size_t count) {
  return tokens.first(std::min(tokens.size(), count));
}

bool is_attribute(const Token& token) {
  return is_one_of(token.text, {"__launch_bounds__", "__align__", "alignas", "__attribute__",
                                "__declspec", "__maxnreg__"});
}

Declaration parse_next_declaration(Tokens rest) {
  std::size_t search_start = 0;  // the tokens before an earlier { have no parameter list
  bool has_member_initialisers = false;
  for (std::size_t index = 0; index < rest.size(); ++index) {
    if (rest[index] == ":" && index > 0 && is_one_of(rest[index - 1].text, {")", "noexcept"}))
      has_member_initialisers = true;
    if (rest[index] == ";" || rest[index] == "}")
      return {rest.first(index + 1), rest.first(index + 1)};
    if (get_nesting_delta(rest[index]) <= 0) continue;
    const std::size_t close = std::min(find_closing_bracket(rest, index), rest.size() - 1);
    // The first { of `Point() : x{0} {}` does not open the body.
    if (rest[index] == "{" &&
        !(has_member_initialisers && (rest[index - 1].is_word() || rest[index - 1] == ">"))) {
      if (find_parameter_list(rest.subspan(search_start, index - search_start)) <
          index - search_start)
        return {rest.first(close + 1), rest.first(index), true};
      search_start = close + 1;
    }
    index = close;
  }
  return {rest, rest};
}

// The index of the { if a namespace or an `extern "C"` block opens here; otherwise 0.
std::size_t find_namespace_brace(Tokens tokens) {
  if (tokens.size() > 1 && tokens[0] == "inline" && tokens[1] == "namespace") {
    const std::size_t brace = find_namespace_brace(tokens.subspan(1));
    return brace > 0 ? brace + 1 : 0;
  }
  if (tokens[0] != "namespace" && tokens[0] != "extern") return 0;
  const Tokens start = take_prefix(tokens, 8);
  const std::size_t brace = find_token(start, "{");
  const bool is_block = brace < find_token(start, ";") && (tokens[0] == "namespace" || brace == 2);
  return is_block ? brace : 0;
}

}  // namespace

std::vector<Declaration> parse_declarations(Tokens tokens) {
  std::vector<Declaration> declarations;
  std::vector scopes{std::make_shared<const std::string>()};
  while (!tokens.empty()) {
    if (const std::size_t brace = find_namespace_brace(tokens); brace > 0) {
      const std::string name =
          tokens[0] != "namespace" ? "" : join_tokens(tokens.subspan(1, brace - 1));
      scopes.push_back(name.empty()
                           ? scopes.back()
                           : std::make_shared<const std::string>(*scopes.back() + name + "::"));
      if (std::ssize(*scopes.back()) > limits::kMaxNamespaceBytes) {
        throw Error(ErrorKind::limit, tokens[0].line,
                    std::format("a namespace's full name is limited to {} characters",
                                limits::kMaxNamespaceBytes));
      }
      tokens = tokens.subspan(brace + 1);
    } else if (tokens[0] == "}" && scopes.size() > 1) {
      scopes.pop_back();
      tokens = tokens.subspan(1);
    } else if (tokens[0] == "}") {  // the compiler reports an unmatched }
      tokens = tokens.subspan(1);
    } else {
      declarations.push_back(parse_next_declaration(tokens));
      declarations.back().scope = scopes.back();
      tokens = tokens.subspan(declarations.back().tokens.size());
    }
  }
  return declarations;
}

std::vector<Declaration> parse_members(const Declaration& declaration) {
  const Tokens tokens = declaration.tokens;
  const std::size_t open = find_token(tokens, "{");
  std::vector<Declaration> members;
  if (declaration.is_function || !has_any_token(tokens.first(open), {"struct", "class"}))
    return members;
  for (Tokens rest = get_enclosed_tokens(tokens, open); !rest.empty();) {
    if (rest.size() > 1 && is_one_of(rest[0].text, {"public", "private", "protected"})) {
      rest = rest.subspan(2);
      continue;
    }
    members.push_back(parse_next_declaration(rest));
    rest = rest.subspan(members.back().tokens.size());
  }
  return members;
}

std::size_t skip_template_header(Tokens head) {
  const std::size_t index = find_token(take_prefix(head, 3), "template");
  if (index + 1 >= head.size() || head[index] != "template" || head[index + 1] != "<") return 0;
  return std::min(find_closing_bracket(head, index + 1) + 1, head.size());
}

std::size_t find_parameter_list(Tokens head) {
  for (std::size_t index = skip_template_header(head); index < head.size(); ++index) {
    if (head[index] == "operator") return index + find_token(head.subspan(index), "(");
    if (head[index] == "=" || head[index] == "typedef") break;
    if (head[index] != "(" || index == 0) continue;
    if (index + 1 < head.size() && head[index + 1] == "*")
      break;  // a pointer to a function or an array
    if (!is_attribute(head[index - 1])) return index;
    index = find_closing_bracket(head, index);
  }
  return head.size();
}

std::vector<std::string_view> get_declared_names(const Declaration& declaration) {
  const Tokens head = declaration.head;
  if (declaration.is_function) return {head[find_parameter_list(head) - 1].text};
  std::vector<std::string_view> names;
  const bool is_enum = has_any_token(head, {"enum"});
  bool in_value = false;
  for (std::size_t index = skip_template_header(head); index + 1 < head.size(); ++index) {
    const std::string_view next = head[index + 1].text;
    if (head[index] == "=" || head[index] == ",") in_value = head[index] == "=";
    if (head[index].is_word() && !in_value &&
        !is_one_of(head[index].text, {"struct", "class", "union", "enum"}) &&
        is_one_of(next, {"=", ";", ",", "[", "{", "}", ":", "(", ")", "<"}))
      names.push_back(head[index].text);
    if (head[index] == "[" || (head[index] == "{" && !is_enum) ||
        (head[index] == "(" && next != "*"))
      index = find_closing_bracket(head, index);
  }
  return names;
}

}  // namespace wg
