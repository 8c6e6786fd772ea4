// Automatic fixes to the user's own text: swapping two axes, padding a tile, and removing a race.
#pragma once

#include "diagnostics/findings.hpp"

namespace wg {

struct AutomaticFix {
  std::string label;
  Experiment experiment;                // without a grid and a block where its host code gives them
  bool includes_host_launches = false;  // the text launches the kernel, as the edit requires
};

using PrepareFunction = std::function<std::shared_ptr<const PreparedLaunch>(const Experiment&)>;

// An edit that keeps the kernel's results for every input by construction. As a second check, the
// emulator has run both versions whole, found the same output bit for bit, and counted less waste.
// For a race, see hazard_fix.hpp.
std::optional<AutomaticFix> find_verified_fix(const PreparedLaunch& prepared, const Totals& totals,
                                              const Finding& finding,
                                              const PrepareFunction& prepare_launch,
                                              const Deadline& deadline);

}  // namespace wg
