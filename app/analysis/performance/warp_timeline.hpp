// The start of one warp scheduler's run: which warp issues when, and what the others wait for.
#pragma once

#include "analysis/performance/prediction.hpp"

namespace wg {

struct WarpTimeline {
  struct Span {
    float start_cycles = 0;  // the warp issues from here, and then waits
    WarpInterval interval;
  };
  std::vector<std::vector<Span>> warps;
  float end_cycles = 0;  // every warp's spans are complete up to here
  float busy_fraction = 0;
  int miss_wait_count = 0;  // of the warp with the most
};

// The scheduler gives each ready warp its turn, the one that has waited longest first.
WarpTimeline schedule_warps(std::span<const std::vector<WarpInterval>> warp_intervals);

}  // namespace wg
