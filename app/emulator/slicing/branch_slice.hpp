// The state on which the path through a set of operations depends: a backward slice from their
// guards. A counter that only forms addresses, or that is tested after the loop, is not part of it.
#pragma once

#include <map>

#include "emulator/slicing/plan.hpp"

namespace wg {

// By index in Plan::ops: the allocations in which the operation moved data, if any.
using ExecutedOps = std::map<int, AllocationSet>;

struct BranchSlice {
  std::vector<Register> registers;
  AllocationSet memory;
};

BranchSlice find_branch_slice(const std::vector<Op>& ops, const ExecutedOps& executed_ops);

}  // namespace wg
