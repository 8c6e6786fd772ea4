// The text that selects one kernel of a source: `name<template arguments>(parameter types)#2`.
#pragma once

#include "base/tokens.hpp"
#include "compiler/source/device_code.hpp"

namespace wg {

// Each part keeps its delimiters, and is empty if it is absent.
struct KernelSelector {
  std::string name;                // `outer::copy`
  std::string template_arguments;  // `<float, 16>`
  std::string parameter_types;     // `(T*, int)`; needed for overloads only
  std::string ordinal;             // `#2`; needed if even the parameter types are ambiguous

  [[nodiscard]] std::string to_string() const {
    return name + template_arguments + parameter_types + ordinal;
  }
};

KernelSelector parse_kernel_selector(std::string_view text);

// `copy<float>`: how C++ names the kernel once its overloads are removed.
std::string get_name_expression(std::string_view selector);

// The selector without template arguments, as in KernelName::name.
std::string get_declared_name(std::string_view selector);

// Whether `requested` can mean the kernel `declared`. Namespaces and absent parts match anything.
bool matches_selector(const KernelSelector& requested, const KernelSelector& declared);

// Numbers the kernels whose names are equal apart from their ordinals.
void assign_ordinals(std::vector<KernelName>& kernels);

// Throws the input error for a `requested` selector that matches none of `kernels`.
[[noreturn]] void throw_unknown_kernel(std::string_view requested,
                                       const std::vector<KernelName>& kernels);

// Splits at the commas that neither brackets nor template arguments enclose. `void` gives none.
std::vector<Tokens> split_parameters(Tokens list);

// The index of the name that `parameter` declares; its size if it has none.
std::size_t find_parameter_name(Tokens parameter);

// `(const float*, int)`: without names, defaults and the qualifiers that overloading ignores.
std::string format_parameter_types(const std::vector<Tokens>& parameters);

// `k(T*) class int`: equal for all declarations of one overload, and different between overloads.
std::string format_signature(std::string name_with_types,
                             const std::vector<TemplateParameter>& template_parameters);

}  // namespace wg
