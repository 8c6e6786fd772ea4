// Automatic fixes for races: barriers, and atomicAdd.
#pragma once

#include "diagnostics/fixes/candidates.hpp"

namespace wg {

// An edit after which the launch has no hazard and no fault, and no barrier depends on the thread's
// index. With `may_add_lines`, each barrier gets a line of its own.
std::optional<FixCandidate> find_race_fix(const KernelSource& source, bool may_add_lines,
                                          const PrepareFunction& prepare_launch,
                                          const Deadline& deadline);

}  // namespace wg
