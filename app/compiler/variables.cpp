#include "compiler/variables.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "compiler/source/kernel_selection.hpp"
#include "ptx/expand.hpp"
#include "ptx/symbols.hpp"

namespace wg {
namespace {

struct SharedDeclaration {
  std::string_view type;
  std::vector<Tokens> sizes;
};

// By name: the kernel's own last declaration, or else the first anywhere.
std::unordered_map<std::string_view, SharedDeclaration> find_shared_declarations(
    Tokens tokens, const KernelName* kernel) {
  std::unordered_map<std::string_view, SharedDeclaration> declarations;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (tokens[index] != "__shared__") continue;
    const bool is_in_kernel = kernel != nullptr && tokens[index].line >= kernel->first_line &&
                              tokens[index].line <= kernel->last_line;
    std::string_view type;
    bool is_past_type = false;
    for (; index + 1 < tokens.size() && tokens[index] != ";"; ++index) {
      if (tokens[index] == "(") {
        index = find_closing_bracket(tokens, index);
      } else if (tokens[index].is_word() && is_one_of(tokens[index + 1].text, {"[", ",", ";"})) {
        const std::string_view name = tokens[index].text;
        SharedDeclaration declared{type};
        for (; index + 1 < tokens.size() && tokens[index + 1] == "[";
             index += declared.sizes.back().size() + 2)
          declared.sizes.push_back(get_enclosed_tokens(tokens, index + 1));
        if (is_in_kernel || !declarations.contains(name)) declarations[name] = std::move(declared);
        is_past_type = true;
      } else if (tokens[index].is_word() && !is_past_type && tokens[index] != "volatile") {
        type = tokens[index].text;
      }
    }
  }
  return declarations;
}

// Debug information omits the shapes of shared arrays, so they come from the declaration.
void set_shared_shape(Variable& variable, const SharedDeclaration& declared,
                      const Constants& constants) {
  variable.element_name = constants.get_bound_text(std::string(declared.type));
  i64 remaining_bytes = variable.bytes;
  for (const Tokens expression : declared.sizes) {
    const i64 size = constants.evaluate_number(expression).value_or(Number{}).integer;
    if (size < 1 || size > remaining_bytes) {
      variable.dimensions.clear();
      return;
    }
    variable.dimensions.push_back(size);
    remaining_bytes /= size;
  }
}

}  // namespace

std::vector<Variable> collect_variables(const Kernel& kernel,
                                        const std::vector<Variable>& debug_variables,
                                        const Constants& constants, const KernelName* declared,
                                        ptx::Linkage linkage) {
  const auto used = ptx::find_used_symbols(kernel.module, kernel.entry, linkage);
  const auto shared = find_shared_declarations(constants.get_tokens(), declared);
  std::vector<Variable> variables;
  i64 shared_bytes = 0;
  for (const ptx::Variable& ptx_variable : kernel.module.variables) {
    if (!used.contains(ptx_variable.name)) continue;
    if (std::ssize(variables) == limits::kMaxArrays)
      throw_invalid_input("a launch is limited to {} arrays, variables and strings",
                          limits::kMaxArrays);
    Variable variable{
        .name = std::string(get_unqualified_name(demangle_symbol(ptx_variable.name))),
        .symbol = ptx_variable.name,
        .space = ptx_variable.space == "shared"  ? Space::shared
                 : ptx_variable.space == "const" ? Space::constant
                                                 : Space::global,
        .bytes = ptx_variable.bytes,
        .alignment = ptx_variable.alignment,
        .internal = ptx_variable.name.starts_with('$') || ptx_variable.name.starts_with("__"),
        .initialiser = ptx_variable.initialiser,
        .addresses = ptx_variable.addresses};
    for (const auto& [offset, symbol] : ptx_variable.addresses) {
      const i64 address = ptx::get_function_address(kernel.module, symbol);
      if (address != 0 && offset + 8 <= std::ssize(variable.initialiser))
        std::memcpy(&variable.initialiser[offset], &address, 8);
    }
    const auto debug_variable =
        std::ranges::find(debug_variables, ptx_variable.name, &Variable::symbol);
    if (debug_variable != debug_variables.end()) variable.type = debug_variable->type;
    if (variable.space == Space::shared && !variable.internal) {
      shared_bytes += variable.bytes;
      if (shared.contains(variable.name))
        set_shared_shape(variable, shared.at(variable.name), constants);
    }
    variables.push_back(std::move(variable));
  }
  if (shared_bytes > limits::kMaxStaticSharedBytes) {
    throw Error(
        ErrorKind::compile_error, declared != nullptr ? declared->first_line : 0,
        std::format("the kernel declares {} bytes of __shared__ memory, and CUDA allows "
                    "{}; use smaller tiles",
                    format_integer(shared_bytes), format_integer(limits::kMaxStaticSharedBytes)));
  }
  return variables;
}

std::string demangle_symbol(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? replace_all(text.get(), "(anonymous namespace)::", "") : symbol;
}

}  // namespace wg
