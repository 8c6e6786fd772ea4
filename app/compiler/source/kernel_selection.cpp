#include "compiler/source/kernel_selection.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "compiler/source/kernel_selector.hpp"
#include "compiler/source/overloads.hpp"

namespace wg {
namespace {

KernelChoice find_kernel(const KernelSelector& requested, const DeviceCode& code,
                         const Constants& constants) {
  constexpr std::size_t kMaxOverloadsCompared = 64;
  KernelChoice choice;
  std::unordered_set<const KernelName*> matching;
  std::unordered_map<std::string, std::vector<const KernelName*>> overloads;
  for (const KernelName& kernel : code.kernels) {
    const KernelSelector declared = parse_kernel_selector(kernel.name);
    auto& candidates = overloads[std::string(get_unqualified_name(declared.name))];
    if (candidates.size() < kMaxOverloadsCompared) candidates.push_back(&kernel);
    if (!matches_selector(requested, declared)) continue;
    matching.insert(&kernel);
    if (choice.declared == nullptr) choice.declared = &kernel;
  }
  std::vector<HostLaunch> launches = find_launches(constants);
  // A launch from within a kernel comes last.
  std::ranges::stable_partition(launches, [&](const HostLaunch& launch) {
    const auto next =
        std::ranges::lower_bound(code.kernels, launch.line, {}, &KernelName::last_line);
    return next == code.kernels.end() || next->first_line > launch.line;
  });
  for (HostLaunch& launch : launches) {
    const auto candidates = overloads.find(launch.name);
    if (candidates == overloads.end()) continue;
    const KernelName* deduce_from_launch = resolve_overload(candidates->second, launch, constants);
    if (matching.contains(deduce_from_launch)) return {deduce_from_launch, std::move(launch)};
  }
  return choice;
}

const KernelSpan& find_definition(const DeviceCode& code, const KernelName& kernel) {
  const KernelSelector selector = parse_kernel_selector(kernel.name);
  const std::string signature =
      format_signature(selector.name + selector.parameter_types, kernel.template_parameters);
  const auto rank_span = [&](const KernelSpan& span) {
    return std::tuple{span.name.starts_with(selector.name + '('), span.name == signature,
                      code.full_source[span.end - 1] != ';'};
  };
  return *std::ranges::max_element(code.spans, {}, rank_span);
}

// Removes the other kernels from the text, so that they cost no time and their errors stop nothing.
void keep_only_kernel(DeviceCode& code, const KernelName& kernel) {
  const std::string name = get_name_expression(kernel.name);
  const KernelSpan& definition = find_definition(code, kernel);
  if (const i64 others = std::ssize(code.kernels) - 1; others > 0)
    code.notes.push_back(std::format("Left out {}.", format_count(others, "other kernel")));
  const bool is_overloaded = name != kernel.name;
  const bool is_template = !kernel.template_parameters.empty();
  for (const KernelSpan& span : code.spans) {
    // A prototype may spell its types differently from the definition.
    const bool belongs_to_kernel =
        span.name == name ? is_template : !is_overloaded && span.name.starts_with(name + '(');
    if (span.name == definition.name ||
        (belongs_to_kernel && span.full_source == definition.full_source))
      continue;
    for (Token token : tokenize_source(
             std::string_view(code.full_source).substr(span.offset, span.end - span.offset))) {
      token.offset += span.offset;
      if (token.kind != Token::Kind::directive) blank_token(code.text, token);
    }
  }
}

bool is_type(const TemplateParameter& parameter) {
  return parameter.kind == "typename" || parameter.kind == "class";
}

// Deduces the template arguments that the user did not specify.
class TemplateArgumentDeducer {
 public:
  TemplateArgumentDeducer(KernelChoice& choice, const DeviceCode& code, const Constants& constants)
      : choice_(choice),
        parameters_(choice.declared->template_parameters),
        constants_(constants),
        uses_y_index_(contains_any(code.text, {"threadIdx.y", "blockIdx.y"})) {
    for (const Token& token : tokenize_source(code.text)) {
      if (token.is_word()) identifiers_.insert(token.text);
    }
    for (const TemplateParameter& parameter : parameters_) identifiers_.erase(parameter.name);
  }

  std::vector<std::string> deduce_arguments() {
    std::vector<std::string> deduced;
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const bool is_explicit = choice_.launch && i < choice_.launch->template_arguments.size();
      if (const auto argument =
              choice_.launch ? deduce_from_launch(i, *choice_.launch) : std::nullopt) {
        deduced.push_back(*argument);
      } else if (parameters_[i].default_text.empty() || is_explicit) {
        deduced.push_back(guess_argument(parameters_[i]));
        choice_.name_guessed = true;
      } else if (std::ranges::contains(parameters_.subspan(i), std::string(),
                                       &TemplateParameter::default_text)) {
        deduced.push_back(parameters_[i].default_text);
      } else {
        break;
      }
    }
    return deduced;
  }

 private:
  // The host's own template parameters and local aliases are not visible to NVRTC.
  [[nodiscard]] bool is_known_type(const std::string& type) const {
    return get_builtin_type_bytes(type) || identifiers_.contains(type) ||
           tokenize_source(type).size() > 1;
  }

  // The launch's explicit template argument at `index`, or the one deduced from its arguments.
  [[nodiscard]] std::optional<std::string> deduce_from_launch(std::size_t index,
                                                              const HostLaunch& launch) const {
    const TemplateParameter& parameter = parameters_[index];
    const Tokens explicit_argument =
        index < launch.template_arguments.size() ? launch.template_arguments[index] : Tokens();
    if (!is_type(parameter)) {
      const auto value = constants_.evaluate_number(explicit_argument);
      if (!value) return std::nullopt;
      return parameter.kind == "bool" ? (value->integer != 0 ? "true" : "false")
                                      : value->to_string();
    }
    if (is_known_type(join_tokens(explicit_argument))) return join_tokens(explicit_argument);
    if (parameter.deduced_from < 0 || parameter.deduced_from >= std::ssize(launch.arguments))
      return std::nullopt;
    const auto type = find_declared_type(constants_, launch.arguments[parameter.deduced_from]);
    return type && is_known_type(*type) ? type : std::nullopt;
  }

  [[nodiscard]] std::string guess_argument(const TemplateParameter& parameter) const {
    if (is_type(parameter)) return "float";
    if (parameter.kind == "bool") return "false";
    const std::string name = to_lower(parameter.name);
    if (name.contains("pad")) return "1";
    if (contains_any(name, {"tile", "dim"})) return "16";
    if (!contains_any(name, {"block", "thread"})) return "4";
    return uses_y_index_ ? "32" : "256";
  }

  KernelChoice& choice_;
  std::span<const TemplateParameter> parameters_;
  const Constants& constants_;
  bool uses_y_index_;
  std::unordered_set<std::string_view> identifiers_;
};

// Parses a list such as `<float, 16>`.
std::vector<std::string> parse_template_arguments(std::string_view list) {
  const std::vector<Token> tokens = tokenize_source(list);
  const std::vector<Tokens> parts = split_at_commas(get_enclosed_tokens(tokens, 0));
  std::vector<std::string> arguments(parts.size());
  std::ranges::transform(parts, arguments.begin(), join_tokens);
  return arguments;
}

}  // namespace

KernelChoice choose_kernel(const std::string& selector_text, DeviceCode& code,
                           Constants& constants) {
  const KernelSelector requested = parse_kernel_selector(selector_text);
  KernelChoice choice = find_kernel(requested, code, constants);
  choice.name = selector_text;
  if (choice.declared == nullptr) {
    const bool may_come_from_macro =
        requested.parameter_types.empty() && requested.ordinal.empty() &&
        code.full_source.contains(get_unqualified_name(requested.name));
    if (code.kernels.empty() || may_come_from_macro) return choice;
    throw_unknown_kernel(selector_text, code.kernels);
  }
  if (!find_definition(code, *choice.declared).name.contains(requested.parameter_types))
    throw_unknown_kernel(selector_text, code.kernels);
  const auto& parameters = choice.declared->template_parameters;
  if (std::ssize(parameters) > limits::kMaxTemplateParameters) {
    throw Error(ErrorKind::limit, choice.declared->first_line,
                std::format("a kernel is limited to {} template parameters",
                            limits::kMaxTemplateParameters));
  }
  keep_only_kernel(code, *choice.declared);
  choice.name = choice.declared->name;
  if (parameters.empty() && requested.template_arguments.empty()) return choice;

  const std::vector<std::string> arguments =
      requested.template_arguments.empty()
          ? TemplateArgumentDeducer(choice, code, constants).deduce_arguments()
          : parse_template_arguments(requested.template_arguments);
  for (std::size_t i = 0; i < std::min(parameters.size(), arguments.size()); ++i) {
    if (arguments[i] != parameters[i].default_text || is_type(parameters[i]))
      constants.bind_name(parameters[i].name, arguments[i]);
  }
  KernelSelector selector = parse_kernel_selector(choice.name);
  if (!parameters.empty() || !arguments.empty())
    selector.template_arguments = std::format("<{}>", join_strings(arguments, ", "));
  choice.name = selector.to_string();
  return choice;
}

std::string_view get_unqualified_name(std::string_view qualified) {
  const auto scope = qualified.rfind("::");
  return scope == std::string_view::npos ? qualified : qualified.substr(scope + 2);
}

}  // namespace wg
