// The `__shared__`, `__constant__` and `__device__` variables that a compiled kernel uses.
#pragma once

#include "compiler/kernel.hpp"
#include "compiler/source/host/constants.hpp"
#include "ptx/symbols.hpp"

namespace wg {

// `debug_variables` come from the debug information; `declared` is the kernel's source range, or
// null.
std::vector<Variable> collect_variables(const Kernel& kernel,
                                        const std::vector<Variable>& debug_variables,
                                        const Constants& constants, const KernelName* declared,
                                        ptx::Linkage linkage = ptx::Linkage::kernel);

// A symbol's name in the source, with its scopes and any parameters.
std::string demangle_symbol(const std::string& symbol);

}  // namespace wg
