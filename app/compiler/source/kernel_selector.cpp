#include "compiler/source/kernel_selector.hpp"

#include <algorithm>
#include <format>
#include <unordered_map>

#include "base/text.hpp"
#include "compiler/errors.hpp"
#include "compiler/source/kernel_selection.hpp"

namespace wg {
namespace {

bool is_qualifier(const Token& token) {
  return is_one_of(token.text,
                   {"const", "volatile", "__restrict__", "__restrict", "__grid_constant__"});
}

std::string format_parameter_type(Tokens parameter) {
  parameter = parameter.first(find_token(parameter, "="));
  const std::size_t name_index = find_parameter_name(parameter);
  const bool is_pointer = has_any_token(parameter, {"*", "[", "&"});
  std::vector<Token> type;
  for (std::size_t index = 0; index < parameter.size(); ++index) {
    const Token& token = parameter[index];
    const bool is_ignored = is_qualifier(token) && (!is_pointer || token.text.starts_with("__"));
    if (index != name_index && !is_ignored) type.push_back(token);
  }
  while (type.size() > 1 && is_qualifier(type.back()) && type[type.size() - 2] == "*")
    type.pop_back();
  if (type.size() > 2 && type[1] == "const") std::swap(type[0], type[1]);
  return join_tokens(type);
}

}  // namespace

KernelSelector parse_kernel_selector(std::string_view text) {
  KernelSelector selector;
  text = trim_whitespace(text);
  if (const auto mark = text.rfind('#');
      mark != std::string_view::npos && parse_integer(text.substr(mark + 1))) {
    selector.ordinal = std::format("#{}", trim_whitespace(text.substr(mark + 1)));
    text = trim_whitespace(text.substr(0, mark));
  }
  const std::vector<Token> tokens = tokenize_source(text);
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (tokens[index] != "(") continue;
    const std::size_t close = find_closing_bracket(tokens, index);
    if (close + 1 == tokens.size()) {
      selector.parameter_types =
          format_parameter_types(split_parameters(get_enclosed_tokens(tokens, index)));
      text = trim_whitespace(text.substr(0, tokens[index].offset));
    }
    index = close;
  }
  const std::size_t angle = std::min(text.find('<'), text.size());
  selector.name = trim_whitespace(text.substr(0, angle));
  selector.template_arguments = text.substr(angle);
  return selector;
}

std::string get_name_expression(std::string_view selector) {
  const KernelSelector parsed = parse_kernel_selector(selector);
  return parsed.name + parsed.template_arguments;
}

std::string get_declared_name(std::string_view selector) {
  KernelSelector parsed = parse_kernel_selector(selector);
  parsed.template_arguments.clear();
  return parsed.to_string();
}

bool matches_selector(const KernelSelector& requested, const KernelSelector& declared) {
  const auto is_compatible = [](const std::string& first, const std::string& second) {
    return first.empty() || second.empty() || first == second;
  };
  return (is_compatible(requested.name, declared.name) ||
          requested.name == get_unqualified_name(declared.name)) &&
         is_compatible(requested.parameter_types, declared.parameter_types) &&
         is_compatible(requested.ordinal, declared.ordinal.empty() ? "#1" : declared.ordinal);
}

void assign_ordinals(std::vector<KernelName>& kernels) {
  std::unordered_map<std::string, std::vector<KernelName*>> groups;
  for (KernelName& kernel : kernels)
    groups[kernel.name.substr(0, kernel.name.rfind('#'))].push_back(&kernel);
  for (const auto& [name, group] : groups) {
    for (std::size_t index = 0; group.size() > 1 && index < group.size(); ++index)
      group[index]->name = std::format("{}#{}", name, index + 1);
  }
}

void throw_unknown_kernel(std::string_view requested, const std::vector<KernelName>& kernels) {
  std::vector<std::string> names(kernels.size());
  std::ranges::transform(kernels, names.begin(), &KernelName::name);
  throw_invalid_input("there is no kernel '{}'; the source has {}", requested,
                      join_truncated(names, ", "));
}

std::vector<Tokens> split_parameters(Tokens list) {
  std::vector<Tokens> parameters;
  if (list.size() == 1 && list[0] == "void") return parameters;
  i64 angle_depth = 0;
  for (const Tokens part : split_at_commas(list)) {
    if (angle_depth > 0) {
      parameters.back() = Tokens(parameters.back().data(), part.data() + part.size());
    } else {
      parameters.push_back(part);
    }
    for (std::size_t index = 0; index < part.size() && part[index] != "="; ++index) {
      if (part[index] == "[") index = std::min(find_closing_bracket(part, index), part.size() - 1);
      if (part[index] == "<") ++angle_depth;
      if (part[index] == ">" || part[index] == ">>") angle_depth -= std::ssize(part[index].text);
    }
  }
  return parameters;
}

std::size_t find_parameter_name(Tokens parameter) {
  // In `float (*rows)[16]`, the name precedes the first closing parenthesis.
  const std::size_t end = std::min(
      {find_token(parameter, "="), find_token(parameter, "["), find_token(parameter, ")")});
  if (end < 2) return parameter.size();
  const Token& last = parameter[end - 1];
  const bool follows_type = std::ranges::any_of(parameter.first(end - 1), [](const Token& token) {
    return token.is_word() && !is_qualifier(token) &&
           !is_one_of(token.text, {"struct", "enum", "class", "typename"});
  });
  const bool is_name = last.is_word() && follows_type && parameter[end - 2] != "::" &&
                       !is_qualifier(last) &&
                       !is_one_of(last.text, {"char", "short", "int", "long", "double"});
  return is_name ? end - 1 : parameter.size();
}

std::string format_parameter_types(const std::vector<Tokens>& parameters) {
  std::vector<std::string> types(parameters.size());
  std::ranges::transform(parameters, types.begin(), format_parameter_type);
  return std::format("({})", join_strings(types, ", "));
}

std::string format_signature(std::string name_with_types,
                             const std::vector<TemplateParameter>& template_parameters) {
  for (const TemplateParameter& parameter : template_parameters)
    name_with_types += ' ' + (parameter.kind == "typename" ? "class" : parameter.kind);
  return name_with_types;
}

}  // namespace wg
