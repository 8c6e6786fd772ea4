// What a launch must fetch from DRAM and write to it, from how much data neighbouring blocks share.
//
// A box of adjacent blocks is run. What each block is the first to touch is summed by its position
// along each axis: the first, the rest of the first half, or the second half. The second half
// stands for the remainder of the grid. This is exact for addresses that are linear in the block
// index.
#pragma once

#include "analysis/performance/prediction.hpp"
#include "analysis/performance/sampling/block_counts.hpp"
#include "analysis/performance/sampling/block_recorder.hpp"

namespace wg::sampling {

struct LaunchFootprint {
  DramWork dram;
  std::vector<ArraySharing> arrays;
  double atomic_concentration = 0;  // see Workload
  bool has_distant_reuse = false;   // L2's capacity decides much of the traffic
};

struct FootprintInput {
  const MachineCode& code;
  const Launch& launch;
  const GpuProfile& profile;
  const Occupancy& occupancy;
  const BlockCounts& counts;
  // Blocks with longer loops than the box can afford, and what scales each site's requests in all
  // of them to those of one whole block.
  std::span<const BlockRecord> records;
  std::span<const double> site_weights;
};

LaunchFootprint estimate_footprint(const FootprintInput& input, const Deadline& deadline);

}  // namespace wg::sampling
