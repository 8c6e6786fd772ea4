#include "session/editing/launch_tracker.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/tokens.hpp"
#include "compiler/program/program_source.hpp"
#include "compiler/source/kernel_selection.hpp"
#include "compiler/source/kernel_selector.hpp"

namespace wg {
namespace {

// The source need not compile. Pasted Markdown may have lost the underscores of __global__.
std::vector<KernelDeclaration> find_declarations(std::string_view source) {
  constexpr std::size_t kMaxDeclarations = 64;
  const std::vector<Token> tokens = tokenize_source(source);
  std::vector<KernelDeclaration> declarations;
  bool is_in_declaration = false;
  for (std::size_t index = 0; index < tokens.size() && declarations.size() < kMaxDeclarations;
       ++index) {
    if (is_one_of(tokens[index].text, {"__global__", "_global_", "global"})) {
      is_in_declaration = true;
    } else if (is_one_of(tokens[index].text, {";", "{"})) {
      is_in_declaration = false;
    } else if (is_in_declaration && tokens[index] == "(") {
      const std::string_view name = tokens[index - 1].text;
      if (name.starts_with("__") && name.ends_with("__")) {  // __launch_bounds__(256)
        index = find_closing_bracket(tokens, index);
        continue;
      }
      KernelDeclaration& declaration = declarations.emplace_back(
          std::string(name), std::set<std::string>(),
          std::hash<std::string_view>()(source.substr(tokens[index].offset)));
      for (const Token& token : get_enclosed_tokens(tokens, index))
        declaration.parameter_words.emplace(token.text);
      is_in_declaration = false;
    }
  }
  // A kernel that a macro declares has no name here, and so always matches itself.
  if (declarations.empty()) declarations.emplace_back();
  return declarations;
}

// `scale` of `ns::scale<float>`.
std::string get_kernel_base_name(const std::string& kernel) {
  return std::string(get_unqualified_name(parse_kernel_selector(kernel).name));
}

}  // namespace

LaunchTracker::LaunchTracker(Experiment original)
    : original_(std::move(original)), was_program_(is_program(original_.source)) {
  const auto declarations = find_declarations(std::exchange(original_.source, {}));
  const auto selected = std::ranges::find(declarations, get_kernel_base_name(original_.kernel),
                                          &KernelDeclaration::name);
  original_kernel_ = selected != declarations.end() ? *selected : declarations.front();
  latest_kernel_ = original_kernel_;
}

Experiment LaunchTracker::apply_source(const std::string& source, LaunchPolicy policy) {
  Experiment result = original_;
  result.source = source;
  std::vector<KernelDeclaration> declarations = find_declarations(source);
  if (original_.kernel.empty()) declarations.resize(1);  // the first kernel is the default
  auto match = std::ranges::find_if(declarations, [&](const KernelDeclaration& declaration) {
    return declaration.name == original_kernel_.name || declaration.name == latest_kernel_.name ||
           declaration.suffix_hash == latest_kernel_.suffix_hash;
  });
  if (match == declarations.end() && policy == LaunchPolicy::always) match = declarations.begin();
  // A program makes its own launches, so a kernel's launch does not carry over to one.
  const bool has_become_program =
      policy != LaunchPolicy::always && !was_program_ && is_program(source);
  if (match == declarations.end() || has_become_program) {
    result.kernel.clear();
    if (match == declarations.end()) result.defines.clear();
    result.grid = result.block = std::nullopt;
    result.shared_bytes.reset();
    result.arguments.clear();
    return result;
  }
  latest_kernel_ = *match;
  if (match->name != original_kernel_.name && !result.kernel.empty())
    result.kernel.replace(0, result.kernel.find_first_of("<(#"), match->name);
  std::erase_if(result.arguments, [&](const auto& argument) {
    const std::string name = split_string(argument.first, '.')[0];
    return original_kernel_.parameter_words.contains(name) &&
           !match->parameter_words.contains(name);
  });
  return result;
}

}  // namespace wg
