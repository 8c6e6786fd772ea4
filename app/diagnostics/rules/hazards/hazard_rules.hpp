// One rule for each kind of hazard. Lines are those of the inlined text; see locate_finding.
#pragma once

#include "analysis/hazards/hazard_report.hpp"
#include "diagnostics/findings.hpp"

namespace wg {

Finding diagnose_race(const PreparedLaunch& prepared, const Race& race);
Finding diagnose_uninitialised_read(const PreparedLaunch& prepared, const UninitialisedRead& read);
Finding diagnose_unwritten_output(const PreparedLaunch& prepared, const UnwrittenOutput& output);

// "thread 3", "thread (3, 1) of block 7"
std::string format_thread(const Launch& launch, const ThreadAccess& access, bool names_block);
std::string_view get_access_verb(AccessKind kind);  // reads, writes or updates

}  // namespace wg
