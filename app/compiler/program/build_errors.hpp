// Converts the logs of nvcc, GCC, ptxas and the linker into diagnostics.
#pragma once

#include "base/error.hpp"
#include "compiler/program/program_source.hpp"

namespace wg {

// Never empty. Lines are those of the first file; an error in any other has line 0, and its message
// names the file and line. `source_directory` held the first file during the build.
std::vector<Diagnostic> parse_build_errors(const std::string& log, const ProgramSource& source,
                                           const std::filesystem::path& source_directory);

}  // namespace wg
