#include "compiler/source/overloads.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "compiler/source/kernel_selector.hpp"

namespace wg {
namespace {

// The type without pointers and qualifiers, spelled as find_declared_type() spells it.
std::string get_base_type(Tokens type) {
  std::string base;
  for (const Token& token : type) {
    if (is_one_of(token.text, {"*", "[", "(", "<"})) break;
    if (token.is_word() && !is_one_of(token.text, {"const", "volatile"})) base = token.text;
  }
  if (base == "unsigned" || base == "uint") return "unsigned int";
  return has_any_token(type, {"unsigned"}) ? "unsigned " + base : base;
}

// Empty if the host code does not declare it.
std::string get_argument_type(Tokens argument, const Constants& constants) {
  if (argument.size() == 2 && argument[0] == "-") argument = argument.subspan(1);
  if (argument.empty()) return "";
  if (argument.size() == 1 && argument[0].kind == Token::Kind::number) {
    const std::string literal = to_lower(argument[0].text);
    if (!literal.starts_with("0x") && contains_any(literal, {".", "e"}))
      return literal.ends_with('f') ? "float" : "double";
    return std::string(literal.contains('u') ? "unsigned " : "") +
           (literal.contains('l') ? "long" : "int");
  }
  if (argument.size() > 2 && argument[0].text.ends_with("_cast"))
    return get_base_type(get_enclosed_tokens(argument, 1));
  if (argument[0] == "(" && find_closing_bracket(argument, 0) + 1 < argument.size() &&
      get_builtin_type_bytes(get_base_type(get_enclosed_tokens(argument, 0))))
    return get_base_type(get_enclosed_tokens(argument, 0));
  if (argument.size() > 2 && argument[1] == "+") argument = argument.first(1);
  const std::string declared = find_declared_type(constants, argument).value_or("");
  return get_base_type(tokenize_source(declared));
}

// `outer::` of `outer::name<<<...>>>`.
std::string get_qualifier(const HostLaunch& launch, const Constants& constants) {
  if (launch.configuration.empty()) return "";
  const Tokens preceding =
      constants.get_tokens().first(constants.get_token_index(launch.configuration[0]));
  std::size_t name_end = preceding.size();
  while (name_end > 0 && preceding[name_end - 1] != launch.name) --name_end;
  return name_end > 2 && preceding[name_end - 2] == "::" && preceding[name_end - 3].is_word()
             ? std::string(preceding[name_end - 3].text) + "::"
             : "";
}

}  // namespace

const KernelName* resolve_overload(std::span<const KernelName* const> candidates,
                                   const HostLaunch& launch, const Constants& constants) {
  if (candidates.size() == 1) return candidates[0];
  std::vector<std::string> argument_types(launch.arguments.size());
  std::ranges::transform(launch.arguments, argument_types.begin(),
                         [&](Tokens argument) { return get_argument_type(argument, constants); });
  const std::string qualified_name = get_qualifier(launch, constants) + launch.name;

  // Compared lexicographically; higher is better.
  const auto rank_candidate = [&](const KernelName* kernel) {
    const KernelSelector selector = parse_kernel_selector(kernel->name);
    const std::vector<Token> list = tokenize_source(selector.parameter_types);
    const std::vector<Tokens> parameters = split_parameters(get_enclosed_tokens(list, 0));
    int type_score = 0;
    for (std::size_t index = 0; index < std::min(parameters.size(), argument_types.size());
         ++index) {
      const std::string type = get_base_type(parameters[index]);
      const bool is_deduced =
          std::ranges::contains(kernel->template_parameters, type, &TemplateParameter::name);
      // A scalar converts to another type, and a pointer does not.
      const int weight = has_any_token(parameters[index], {"*", "["}) ? 100 : 1;
      if (is_deduced || type == argument_types[index]) type_score += weight;
    }
    const bool is_template = !kernel->template_parameters.empty();
    const bool has_value_arguments = !launch.template_arguments.empty() &&
                                     constants.evaluate_number(launch.template_arguments[0]);
    const bool takes_values =
        is_template && !is_one_of(kernel->template_parameters[0].kind, {"typename", "class"});
    return std::tuple{qualified_name == launch.name || selector.name.ends_with(qualified_name),
                      is_template || launch.template_arguments.empty(),
                      parameters.size() >= argument_types.size(),
                      parameters.size() == argument_types.size(),
                      type_score,
                      takes_values == has_value_arguments,
                      !is_template,
                      selector.name == qualified_name};
  };
  std::vector<decltype(rank_candidate(nullptr))> ranks(candidates.size());
  std::ranges::transform(candidates, ranks.begin(), rank_candidate);
  return candidates[std::ranges::max_element(ranks) - ranks.begin()];
}

}  // namespace wg
