// Which of a launch's assumed inputs a hazard depends on.
#pragma once

#include "analysis/hazards/hazard_report.hpp"
#include "analysis/inference/assumptions.hpp"

namespace wg {

// An assumed input counts if the accesses depend on it, and another plausible value of it makes
// some blocks run with no hazard. The result is empty if the hazard occurs whatever the true
// values.
Assumptions find_hazard_assumptions(const PreparedLaunch& prepared, const HazardReport& report,
                                    const Race& race, const Deadline& deadline);
Assumptions find_hazard_assumptions(const PreparedLaunch& prepared, const HazardReport& report,
                                    const UninitialisedRead& read, const Deadline& deadline);

// Whether the grid, the block, a scalar or the size of the array is assumed.
Assumptions find_hazard_assumptions(const PreparedLaunch& prepared, const UnwrittenOutput& output);

}  // namespace wg
