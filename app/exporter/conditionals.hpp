// Resolves #if and its relatives as NVRTC does, since nvcc predefines other macros.
#pragma once

#include "compiler/kernel.hpp"

namespace wg {

// `source` without its conditional directives and without the branches that NVRTC skips for
// `arch`. Calls `compile` once if there is any conditional.
std::string resolve_conditionals(const std::string& source, const std::string& arch,
                                 const KernelCompiler::Backend& compile);

}  // namespace wg
