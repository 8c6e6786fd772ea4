// Alias analysis: which allocations each memory access may touch.
#pragma once

#include "emulator/slicing/plan.hpp"

namespace wg {

// By index into `program.ops`; empty for an operation that is no access.
std::vector<AllocationSet> find_access_targets(const Program& program, const Launch& launch);

}  // namespace wg
