// Counts a launch and checks it for hazards at the same time.
#pragma once

#include "analysis/hazards/hazard_report.hpp"
#include "diagnostics/findings.hpp"

namespace wg {

struct CheckedLaunch {
  Totals totals;
  HazardReport hazards;
};

// The hazard check gets twice `budget.count_timeout`, or one more second once the count has given
// up. Returns nullopt if count_or_estimate does.
std::optional<CheckedLaunch> check_launch(const PreparedLaunch& prepared,
                                          const CountBudget& budget);

}  // namespace wg
