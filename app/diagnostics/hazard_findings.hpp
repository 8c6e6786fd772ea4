// The findings of a hazard check, and its effect on the verdict.
#pragma once

#include "analysis/hazards/hazard_report.hpp"
#include "diagnostics/findings.hpp"

namespace wg {

// Faults first. A hazard that depends on an assumed input is a note that says so.
std::vector<Finding> diagnose_hazards(const PreparedLaunch& prepared, const HazardReport& report,
                                      const Deadline& deadline = {});

bool is_hazard(const Finding& finding);

// Adds `hazards`, from diagnose_hazards, to the result of collect_findings. They replace its
// verdict.
std::vector<Finding> merge_hazard_findings(std::vector<Finding> findings,
                                           const std::vector<Finding>& hazards);

// A verdict claims only what was checked: `checking` while `report` is null, and `partly_checked`
// if the check was cut short. Any other finding is returned unchanged.
Finding qualify_verdict(Finding finding, const Launch& launch, const HazardReport* report);

// collect_findings with the two steps above.
std::vector<Finding> collect_findings(const PreparedLaunch& prepared, const Totals& totals,
                                      const HazardReport& report, const Deadline& deadline = {});

// For a challenge: why the launch cannot be called free of races and uninitialised reads, as a
// message. Nullopt only if the whole launch was checked and has none. Runs on the calling thread.
std::optional<std::string> describe_first_hazard(const PreparedLaunch& prepared,
                                                 const Deadline& deadline = {});

// A noun phrase for what the check left out; empty if it is complete.
std::string describe_unchecked_hazards(const Launch& launch, const HazardReport& report);

// The race that `finding` reports; null if it reports none of `report`.
const Race* find_reported_race(const PreparedLaunch& prepared, const HazardReport& report,
                               const Finding& finding);

}  // namespace wg
