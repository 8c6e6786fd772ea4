#include "exporter/device_only.hpp"

#include <algorithm>
#include <functional>

#include "base/expression.hpp"
#include "base/text.hpp"
#include "compiler/source/declarations.hpp"
#include "compiler/source/text_edits.hpp"

namespace wg {
namespace {

using DeclarationVisitor = std::function<void(const Declaration&, bool is_member)>;

void visit_declarations(Tokens code, const DeclarationVisitor& visit) {
  for (const Declaration& declaration : parse_declarations(code)) {
    visit(declaration, false);
    for (std::vector pending = parse_members(declaration); !pending.empty();) {
      const Declaration member = pending.back();
      pending.pop_back();
      visit(member, true);
      pending.append_range(parse_members(member));
    }
  }
}

std::vector<Token> tokenize_code(const std::string& source) {
  std::vector<Token> code = tokenize_source(source);
  std::erase_if(code, [](const Token& token) { return token.kind == Token::Kind::directive; });
  return code;
}

// Other attributes, such as `constructor` and `section`, can make the loader call a function.
bool is_safe_attribute(Tokens attribute) {
  for (std::size_t index = 0; index < attribute.size(); ++index) {
    if (!attribute[index].is_word()) continue;
    if (!is_one_of(replace_all(std::string(attribute[index].text), "__", ""),
                   {"attribute", "gnu", "aligned", "packed", "vector_size", "may_alias", "unused",
                    "always_inline", "noinline", "maybe_unused", "nodiscard", "no_unique_address"}))
      return false;
    if (index > 0 && index + 1 < attribute.size() && attribute[index + 1] == "(")
      index = find_closing_bracket(attribute, index + 1);
  }
  return true;
}

// Removes __host__, and the attributes, assembly and pragmas that the host compiler would act on.
std::string remove_host_annotations(const std::string& source) {
  const std::vector<Token> tokens = tokenize_code(source);
  const Tokens code = tokens;
  const std::vector<bool> is_in_body = find_function_bodies(code);
  TextEdits edits;
  for (std::size_t index = 0; index + 1 < code.size(); ++index) {
    const Token& token = code[index];
    if (token == "__host__") edits.add_replacement(token.offset, code[index + 1].offset, "");
    if (is_in_body[index]) continue;
    const bool is_keyword =
        is_one_of(token.text, {"__attribute__", "__attribute", "__declspec", "__annotate__",
                               "__location__", "asm", "__asm", "__asm__", "_Pragma"});
    if (!is_keyword && (token != "[" || code[index + 1] != "[")) continue;
    const std::size_t open = index + (is_keyword ? find_token(code.subspan(index), "(") : 0);
    const std::size_t close = std::min(find_closing_bracket(code, open), code.size() - 1);
    const Tokens annotation = code.subspan(index, close - index + 1);
    if (!is_safe_attribute(annotation)) edits.add_replacement(annotation, " ");
    index = close;
  }
  return edits.apply_replacements(source);
}

// Skips template heads, `extern "C"` and [[attributes]].
Tokens get_specifiers_onward(Tokens head) {
  while (head.size() > 2) {
    if (head[0] == "template") {
      head = head.subspan(head[1] == "<" ? skip_template_header(head) : 1);
    } else if (head[0] == "extern" && head[1].kind == Token::Kind::literal) {
      head = head.subspan(2);
    } else if (head[0] == "[" && head[1] == "[") {
      head = head.subspan(std::min(find_closing_bracket(head, 0) + 1, head.size()));
    } else {
      break;
    }
  }
  return head;
}

// Whether it declares no function and no variable.
bool declares_only_types(Tokens head) {
  if (is_one_of(head[0].text, {";", "typedef", "using", "static_assert", "concept"})) return true;
  if (head[0] == "namespace") return !has_any_token(head, {"{"});
  if (head.size() < 3 || !is_one_of(head[0].text, {"struct", "class", "union", "enum"}))
    return false;
  const std::size_t brace = find_token(head, "{");
  if (brace < head.size())
    return find_closing_bracket(head, brace) + 2 == head.size() && head[brace - 1] != "=";
  return head.size() == 3 || head[head.size() - 2] == ">" ||
         (head[0] == "enum" && !has_any_token(head, {"=", "("}));
}

// `const int kTile = 16;` needs no execution space, and its initialiser runs no code.
bool is_scalar_constant(Tokens head) {
  const std::size_t equals = find_token(head, "=");
  if (equals < 2 || equals == head.size()) return false;
  const Tokens specifiers = head.first(equals - 1);
  const bool is_scalar = std::ranges::all_of(specifiers, [](const Token& token) {
    return is_one_of(token.text, {"const", "constexpr", "static", "inline", "signed"}) ||
           (get_builtin_type_bytes(token.text) &&
            !contains_any(token.text.substr(token.text.size() - 1), {"1", "2", "3", "4"}) &&
            !contains_any(token.text, {"half", "Complex", "bfloat"}));
  });
  if (!is_scalar || has_any_token(specifiers, {"constexpr"})) return is_scalar;
  for (std::size_t index = equals + 1; index < head.size(); ++index) {
    const Token& previous = head[index - 1];
    const bool is_call = head[index] == "(" && previous != "sizeof" &&
                         (previous.is_word() || is_one_of(previous.text, {")", "]", ">"}));
    if (is_call || is_one_of(head[index].text, {"{", "[", "new", "throw"})) return false;
  }
  return has_any_token(specifiers, {"const"});
}

bool is_member_function(const Declaration& member) {
  const std::size_t list = find_parameter_list(member.head);
  return list < member.head.size() && !has_any_token(member.head.first(list), {"[", "{"}) &&
         !is_one_of(member.head[list - 1].text, {"sizeof", "alignof", "decltype"});
}

void add_execution_space(const Declaration& declaration, bool is_member, TextEdits& edits) {
  const Tokens head = get_specifiers_onward(declaration.head);
  if (head.empty() || (!declaration.is_function && declares_only_types(head))) return;
  const std::size_t list = find_parameter_list(head);
  if (!is_member && list > 0 && list < head.size() && head[list - 1] == "main") {
    edits.add_replacement(declaration.tokens, "");
    return;
  }
  const Tokens specifiers =
      head.first(std::min({list, find_token(head, "="), find_token(head, "{")}));
  if (has_any_token(specifiers,
                    {"__global__", "__device__", "__constant__", "__shared__", "__managed__"}))
    return;
  if (is_member && !declaration.is_function && !is_member_function(declaration)) {
    if (has_any_token(specifiers, {"inline", "__inline", "__inline__"}) &&
        !has_any_token(specifiers, {"constexpr", "constinit"}))
      edits.insert_before(head[0], "constinit ");
    return;
  }
  const bool is_defaulted =
      head.size() > 2 && is_one_of(head[head.size() - 2].text, {"default", "delete"});
  if (!is_defaulted && !is_scalar_constant(head)) edits.insert_before(head[0], "__device__ ");
}

}  // namespace

std::vector<bool> find_function_bodies(Tokens code) {
  std::vector<bool> is_in_body(code.size());
  visit_declarations(code, [&](const Declaration& declaration, bool /*is_member*/) {
    if (!declaration.is_function) return;
    const std::size_t start = declaration.tokens.data() - code.data();
    for (std::size_t index = declaration.head.size() + 1; index + 1 < declaration.tokens.size();
         ++index)
      is_in_body[start + index] = true;
  });
  return is_in_body;
}

std::string make_device_only(const std::string& source) {
  const std::string stripped = remove_host_annotations(source);
  const std::vector<Token> code = tokenize_code(stripped);
  TextEdits edits;
  visit_declarations(code, [&](const Declaration& declaration, bool is_member) {
    add_execution_space(declaration, is_member, edits);
  });
  return edits.apply_replacements(stripped);
}

}  // namespace wg
