// A launch's plan with a marker at the start of each basic block, so that an observer sees control
// flow, and optionally with shortened loops, so that many long blocks can be sampled.
#pragma once

#include <optional>

#include "analysis/performance/sampling/machine_code.hpp"
#include "emulator/observer.hpp"
#include "emulator/slicing/plan.hpp"

namespace wg::sampling {

// `plan` points into `program`, so this can be neither copied nor moved.
struct MarkedPlan {
  // A thread leaves every loop once it has made `max_iterations` iterations of all loops together.
  MarkedPlan(const MachineCode& code, const Launch& launch, std::optional<i64> max_iterations);
  MarkedPlan(const MarkedPlan&) = delete;
  MarkedPlan& operator=(const MarkedPlan&) = delete;

  Program program;
  Plan plan;
  // A loop that only waits for another block makes one iteration, since that block is not run.
  bool skips_waits = false;
};

// A marker is a fence with a negative line. Returns its index in MachineCode::blocks, or a negative
// number for one of the kernel's fences.
constexpr int get_marked_block(const FenceEvent& event) { return -1 - event.line; }

}  // namespace wg::sampling
