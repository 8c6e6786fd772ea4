// Host statements that were pasted without the function around them.
#pragma once

#include "launch/experiment.hpp"

namespace wg {

int count_main_functions(std::string_view text, const Settings& defines);

// Moves the statements at file scope, and the variables that they declare, into a `main` at the
// end; `#line` keeps their numbers. Returns nullopt if none calls CUDA or launches a kernel.
std::optional<std::string> wrap_bare_statements(std::string_view text, const Settings& defines);

}  // namespace wg
