#include "exporter/host_types.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "base/expression.hpp"
#include "base/text.hpp"
#include "compiler/source/declarations.hpp"

namespace wg {
namespace {

bool contains_token(Tokens tokens, std::string_view word) {
  return std::ranges::contains(tokens, word, &Token::text);
}

// True if the struct has no constructor, base class, bit field or const member.
bool is_assignable_struct(Tokens body, std::string_view name) {
  bool is_constant = false;
  for (std::size_t index = 0; index < body.size(); ++index) {
    if (body[index] == "const" || body[index] == "*") is_constant = body[index] == "const";
    const bool is_constructor =
        body[index] == name && index + 1 < body.size() && body[index + 1] == "(";
    if (is_constructor || body[index] == ":" || (body[index] == ";" && is_constant)) return false;
  }
  return true;
}

}  // namespace

std::string get_scalar_type_name(Scalar scalar, i64 bytes) {
  switch (scalar) {
    case Scalar::floating: return bytes == 2 ? "__half" : bytes == 4 ? "float" : "double";
    case Scalar::bfloat: return "__nv_bfloat16";
    case Scalar::pointer: return "void*";
    case Scalar::sint: return std::format("int{}_t", 8 * bytes);
    default: return std::format("uint{}_t", 8 * bytes);
  }
}

HostTypes::HostTypes(const PreparedLaunch& prepared, std::string_view device_code,
                     std::string_view kernel_expression)
    : prepared_(prepared),
      used_names_{"i", "k", "row", "turn", "next", "launch", "mismatch_count", "wg", "std"} {
  for (const Token& token : tokenize_source(device_code)) {
    if (token.kind != Token::Kind::directive) {
      tokens_.push_back(token);
    } else if (const auto directive_tokens = tokenize_source(token.text.substr(1));
               directive_tokens.size() > 1 && directive_tokens[0] == "define") {
      used_names_.emplace(directive_tokens[1].text);
    }
  }
  for (const auto& [name, value] : prepared.experiment.defines) used_names_.insert(name);
  for (const Token& token : tokenize_source(kernel_expression)) used_names_.emplace(token.text);
  for (const Type& type : prepared.get_kernel().signature.types) used_names_.insert(type.name);
  for (const Variable& variable : prepared.get_kernel().signature.variables)
    used_names_.insert(variable.name);
}

bool HostTypes::has_copy_constructor_or_destructor() const {
  const Tokens tokens = tokens_;
  for (std::size_t index = 0; index + 4 < tokens.size(); ++index) {
    if (!tokens[index].is_word() || tokens[index + 1] != "(") continue;
    const Tokens parameter_start = tokens.subspan(index + 2, 2);
    if ((index > 0 && tokens[index - 1] == "~" && tokens[index + 2] == ")") ||
        (contains_token(parameter_start, tokens[index].text) &&
         has_any_token(get_enclosed_tokens(tokens, index + 1), {"&", "&&"})))
      return true;
  }
  return false;
}

bool HostTypes::is_builtin_alias(std::string_view name) const {
  for (std::size_t index = 2; index + 2 < tokens_.size(); ++index) {
    if (tokens_[index] != name) continue;
    return tokens_[index - 1] == "using"
               ? get_builtin_type_bytes(tokens_[index + 2].text).has_value()
               : tokens_[index - 2] == "typedef" && get_builtin_type_bytes(tokens_[index - 1].text);
  }
  return false;
}

// Constructing, copying and destroying such a struct runs none of the user's code.
bool HostTypes::has_plain_members(Tokens body, int depth) const {
  constexpr int kMaxNestingDepth = 3;
  if (has_any_token(body, {"virtual"})) return false;
  for (const Declaration& member : parse_declarations(body)) {
    const Tokens head = member.head;
    if (has_any_token(head, {"=", "{"})) return false;
    if (member.is_function) continue;
    for (std::size_t index = 0; index + 1 < head.size(); ++index) {
      const std::string_view word = head[index].text;
      const Token& next = head[index + 1];
      const bool is_value_type =
          head[index].is_word() &&
          (next.is_word() || next == "<" || (next == "*" && contains_token(head, ",")));
      if (is_value_type && !get_builtin_type_bytes(word) && !is_builtin_alias(word) &&
          !is_one_of(word, {"const", "volatile", "signed", "struct", "void", "__restrict__"}) &&
          (depth == kMaxNestingDepth || !is_plain_struct(word, depth + 1)))
        return false;
    }
  }
  return true;
}

bool HostTypes::is_plain_struct(std::string_view name, int depth) const {
  // Enum and non-public members cannot be assigned from a number, and may occur in any nested
  // struct.
  if (contains_token(tokens_, "enum") || contains_token(tokens_, "private") ||
      contains_token(tokens_, "protected"))
    return false;
  const Tokens tokens = tokens_;
  std::size_t start = 0;  // first token of the current declaration
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (tokens[index] == "{") {
      const std::size_t closing_index = find_closing_bracket(tokens, index);
      const Tokens head = tokens.subspan(start, index - start);
      const bool has_name =
          !head.empty() && (head.back() == name ||
                            (contains_token(head, "typedef") && closing_index + 1 < tokens.size() &&
                             tokens[closing_index + 1] == name));
      if (has_name && contains_token(head, "struct") && !contains_token(head, "template") &&
          !contains_token(head, ":"))
        return is_assignable_struct(get_enclosed_tokens(tokens, index), name) &&
               has_plain_members(get_enclosed_tokens(tokens, index), depth);
      index = closing_index;
    }
    if (index < tokens.size() && (tokens[index] == ";" || tokens[index] == "}")) start = index + 1;
  }
  return false;
}

HostType HostTypes::get_element_type(const Element& element) const {
  const std::string& name = element.name;
  if (name == "half" || name == "bfloat16")
    return {get_scalar_type_name(element.fields[0].scalar, 2), true};
  // std::vector<bool> is bit-packed, and `uchar` is valid only in `as=`.
  const bool is_builtin = get_builtin_type_bytes(name) == element.bytes && !name.ends_with('*') &&
                          !is_one_of(name, {"bool", "uchar"});
  if (is_builtin || is_plain_struct(name)) return {name, true};
  const std::vector<Field>& fields = element.fields;
  if (fields.size() == 1 && fields[0].name.empty() && fields[0].bytes == element.bytes) {
    return {get_scalar_type_name(fields[0].scalar, element.bytes), false};
  }
  return {std::format("wg::Bytes<{}>", element.bytes), false};
}

HostType HostTypes::get_array_element_type(int array) const {
  const std::vector<Array>& arrays = prepared_.launch.arrays;
  const Element& element = arrays[array].element;
  if (!element.is_pointer() || !element.fields[0].name.empty()) return get_element_type(element);
  const int target = element.fields[0].target;
  if (target <= array) return get_element_type(element);
  const HostType pointee = get_array_element_type(target);
  return {pointee.name + "*",
          pointee.is_kernel_type && element.name == arrays[target].element.name + "*"};
}

bool HostTypes::accepts_non_const_table(const std::string& parameter) const {
  for (std::size_t index = 0; index < tokens_.size(); ++index) {
    if (tokens_[index] != parameter) continue;
    int pointer_depth = 0;
    int const_count = 0;
    for (const Token& token : Tokens(tokens_).first(index) | std::views::reverse) {
      if (!token.is_word() && token != "*") break;
      pointer_depth += token == "*" ? 1 : 0;
      const_count += token == "const" && pointer_depth > 0 ? 1 : 0;
    }
    if (const_count > 0 && const_count < std::max(pointer_depth, 2)) return false;
  }
  return true;
}

bool HostTypes::is_at_file_scope(const std::string& name) const {
  for (std::size_t index = 0; index < tokens_.size(); ++index) {
    if (tokens_[index] == name) return true;
    if (tokens_[index] == "{" || tokens_[index] == "(")
      index = find_closing_bracket(tokens_, index);
  }
  return false;
}

std::string HostTypes::make_unique_name(std::string_view preferred_name) {
  std::string name;
  for (const char c : preferred_name) {
    const bool is_alphanumeric = std::isalnum(static_cast<u8>(c)) != 0;
    if (is_alphanumeric || !name.ends_with('_')) name += is_alphanumeric ? c : '_';
  }
  while (!used_names_.insert(name).second) name += '2';
  return name;
}

}  // namespace wg
