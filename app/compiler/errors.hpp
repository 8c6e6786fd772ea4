// Converts the compiler's log into diagnostics that a learner can act on.
#pragma once

#include "base/error.hpp"
#include "compiler/source/device_code.hpp"

namespace wg {

// Never empty. Errors caused by an earlier error are omitted.
std::vector<Diagnostic> parse_compile_errors(const std::string& log, const DeviceCode& code);

// Joins `names` for a message; a long list is truncated and ends with "and 90 more".
std::string join_truncated(std::vector<std::string> names, std::string_view separator);

}  // namespace wg
