// The inputs of a launch that the user did not state: guessed, read from host text, or generated.
#pragma once

#include "analysis/prepared_launch.hpp"

namespace wg {

// Keys are those of Origins, and `kernel` for the template arguments.
struct Assumptions {
  std::set<std::string> keys;
  std::set<std::string> contents;  // names of arrays

  [[nodiscard]] bool empty() const { return keys.empty() && contents.empty(); }
};

// Every assumed value, and the assumed contents that an address, a branch or a printf depends on.
Assumptions list_assumptions(const PreparedLaunch& prepared);

// The assumptions under which `fault` occurs; empty if it occurs whatever their true values are.
Assumptions find_fault_assumptions(const PreparedLaunch& prepared, const Fault& fault,
                                   const Deadline& deadline);

// "'a', 'n' (guessed) and the block (read from host code that did not run)"
std::string format_assumptions(const PreparedLaunch& prepared, const Assumptions& assumptions);

// The arrays that the kernel reads and whose initial contents come from a generator.
std::vector<std::string> list_generated_inputs(const PreparedLaunch& prepared);

// Those of them that the output of printf may depend on.
std::vector<std::string> list_generated_print_inputs(const PreparedLaunch& prepared);

}  // namespace wg
