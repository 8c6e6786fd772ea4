// Decides from the program's structure what a race lacks, and which races to report.
#pragma once

#include "analysis/hazards/hazard_report.hpp"
#include "analysis/hazards/site_traits.hpp"

namespace wg {

// Keeps one race for each pair of lines and array, with its accesses in program order and its
// remedy.
std::vector<Race> summarize_races(const Program& program, const Launch& launch,
                                  const std::vector<SiteTraits>& sites, std::vector<Race> races);

}  // namespace wg
