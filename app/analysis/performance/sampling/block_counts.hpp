// How often a launch executes each basic block and memory instruction, from whole thread blocks
// spread over its grid.
#pragma once

#include "analysis/performance/sampling/flat_address.hpp"
#include "analysis/performance/sampling/machine_code.hpp"
#include "base/deadline.hpp"

namespace wg::sampling {

// Means over the sampled thread blocks.
struct BlockCounts {
  std::vector<double> executions;  // by MachineBlock, of warps
  std::vector<double> lane_executions;
  std::vector<double> requests;  // by site
  double longest_warp_instructions = 0;
  double longest_block_ratio = 1;  // the maximum of that to its mean
  double longest_warp_iterations = 0;
  double recording_work = 0;      // what recording a block costs; see count_request_work
  std::vector<LineRange> ranges;  // by array: what the sample touched
  i64 busy_block = 0;             // near the grid's middle if possible
  bool skips_waits = false;       // see MarkedPlan
  bool has_fault = false;
  bool is_complete = true;  // false if a block faulted, waited for another or was too long
};

// The cost of sampling, in units of about 10 ns. Budgets are in these, not in time, so that a
// prediction does not depend on the machine or its load.
constexpr double kMarkerWork = 1;
constexpr double count_request_work(int line_count) { return 8 + 3 * line_count; }

// Element `index` of a sequence that starts in the middle of 0 .. count-1 and covers it evenly.
i64 get_spread_index(i64 index, i64 count);

BlockCounts count_blocks(const MachineCode& code, const Launch& launch, const Deadline& deadline);

}  // namespace wg::sampling
