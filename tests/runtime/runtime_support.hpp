// Runs one scenario of a program in tests/runtime/programs. The build is cached between runs.
#pragma once

#include "program/run_program.hpp"
#include "runtime/record.hpp"
#include "support/support.hpp"

namespace wg::test {

inline std::filesystem::path get_scenario_path(const std::string& file_name) {
  return get_data_path("runtime/programs/" + file_name);
}

inline ProgramResult run_scenario(const std::string& file_name, const std::string& scenario) {
  return run_program(read_program_source({get_scenario_path(file_name)}, {}),
                     {.arguments = {scenario}, .time_limit = std::chrono::minutes(2)});
}

inline std::string format_findings(const ProgramResult& result) {
  std::string text;
  for (const ProgramFinding& finding : result.findings)
    text += std::format("{}: {}: {}\n", finding.line, to_string(finding.kind),
                        finding.format_message());
  return text;
}

}  // namespace wg::test
