// Trial runs that measure a kernel's accessed ranges and active block count, for guessing a launch.
#pragma once

#include "base/deadline.hpp"
#include "emulator/fault.hpp"
#include "emulator/observer.hpp"
#include "emulator/slicing/plan.hpp"

namespace wg {

struct ProbeResult {
  enum class Outcome : u8 { clean, faulted, slow };
  Outcome outcome = Outcome::clean;
  std::vector<Dim3> ends;  // by array: one past the last column, row and plane touched
};

// Runs the corner blocks, and then others from both ends until `min_requests` have been made.
ProbeResult probe_launch(const Plan& plan, i64 min_requests);

// The number of blocks along `axis` that pass the kernel's bounds check; nullopt if all do.
std::optional<i64> count_active_blocks(const Plan& plan, int axis);

}  // namespace wg
