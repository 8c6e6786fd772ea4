// Recognises an answer that does not end by its instruction count, which is far quicker than a
// timeout and does not depend on the machine's load.
#pragma once

#include "base/deadline.hpp"
#include "emulator/slicing/plan.hpp"

namespace wg {

constexpr i64 kMaxReferenceSteps = 1 << 24;

struct BlockSteps {
  i64 block = 0;
  i64 step_count = 0;  // warp instructions, rounded up
};

// The longest of a sample of blocks. Stops at the first that reaches `max_step_count`.
BlockSteps count_block_steps(const Plan& plan, i64 max_step_count, const Deadline& deadline);

// The steps that one block of an answer may take if the solution's takes `reference_step_count`.
inline i64 compute_step_budget(i64 reference_step_count) {
  return std::max<i64>(200 * reference_step_count, 4'000'000);
}

}  // namespace wg
