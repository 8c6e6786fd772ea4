// Backward slicing of the decoded program: which inputs of a launch can influence a fault.
#pragma once

#include <set>

#include "emulator/fault.hpp"
#include "emulator/slicing/plan.hpp"

namespace wg {

// A superset of the inputs that a value or a branch depends on.
struct Dependencies {
  std::set<std::string> arguments;
  std::set<SpecialRegister::Kind> specials;
  AllocationSet memory;        // the allocations whose contents are read
  bool other_threads = false;  // a value may be produced by another thread
};

struct FaultDependencies {
  Dependencies address;  // data flow into the faulting address; empty for a fatal fault
  Dependencies all;      // the same, plus the branches that decide whether the fault is reached
};

FaultDependencies find_fault_dependencies(const Plan& plan, const Fault& fault);

}  // namespace wg
