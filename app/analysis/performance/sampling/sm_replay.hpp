// Replays recorded blocks on one SM with no contention. Warps take turns in the order in which
// their operands arrive, which gives the caches a realistic order and each block its critical path.
#pragma once

#include <functional>

#include "analysis/performance/prediction.hpp"
#include "analysis/performance/sampling/footprint.hpp"

namespace wg::sampling {

// A request to global memory, as the caches received it.
struct ReplayedRequest {
  const BlockRecord& record;
  int warp = 0;
  const WarpEvent& event;
  std::span<const u8> missed_masks;  // of a load, by line: the sectors that came from L2
};

struct ReplayInput {
  const MachineCode& code;
  const GpuProfile& profile;
  const Occupancy& occupancy;
  std::span<const ArraySharing> sharing;
  std::span<const BlockRecord> records;  // in the order in which they start
  std::span<const double> weights;       // by record: the blocks of the launch that it stands for
  std::function<void(const ReplayedRequest&)> on_request;  // may be null
};

// Weighted sums over the records.
struct ReplayResult {
  std::vector<MemoryWork> site_work;
  std::vector<double> site_requests;
  PathTime path;
  double longest_warp_instructions = 0;
  bool has_barriers = false;
  std::vector<std::vector<WarpInterval>> warp_intervals;  // see Prediction
};

ReplayResult replay_blocks(const ReplayInput& input);

}  // namespace wg::sampling
