// Runs the two accesses of a race in both orders, with every value computed.
#pragma once

#include "analysis/hazards/hazard_report.hpp"
#include "base/deadline.hpp"

namespace wg {

// Sets Race::orders. Only the blocks of the two threads run, on the launch's initial memory, so an
// order stays unset if it needs other blocks, a reordering by the hardware, or more time.
void replay_races(HazardReport& report, const Launch& launch, const Deadline& deadline = {});

}  // namespace wg
