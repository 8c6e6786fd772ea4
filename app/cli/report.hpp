// Prints an analysis, or the errors that prevented it.
#pragma once

#include "diagnostics/findings.hpp"

namespace wg {

// Each returns the exit status. `file` names the source in messages, and may be empty.
// `fallback_reason` says why a program's kernel is analysed alone.
int print_analysis(const PreparedLaunch& prepared, bool json, bool exact, const std::string& file,
                   const std::string& gpu_profile = "", const std::string& fallback_reason = "");
int run_reporting_errors(const std::function<int()>& action, bool json, const std::string& file);

}  // namespace wg
