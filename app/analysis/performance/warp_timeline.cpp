#include "analysis/performance/warp_timeline.hpp"

#include <algorithm>
#include <limits>

namespace wg {

WarpTimeline schedule_warps(std::span<const std::vector<WarpInterval>> warp_intervals) {
  constexpr float kNever = std::numeric_limits<float>::infinity();
  constexpr int kMaxMissWaits = 6;  // more would be too narrow to draw
  WarpTimeline timeline;
  timeline.warps.resize(warp_intervals.size());
  std::vector<float> ready_cycles(warp_intervals.size());
  std::vector<int> miss_wait_counts(warp_intervals.size());
  float now_cycles = 0;
  float busy_cycles = 0;
  while (!ready_cycles.empty() && std::ranges::min(ready_cycles) != kNever) {
    const auto warp = std::ranges::min_element(ready_cycles) - ready_cycles.begin();
    std::vector<WarpTimeline::Span>& spans = timeline.warps[warp];
    now_cycles = std::max(now_cycles, ready_cycles[warp]);
    // The recorded intervals end before a long warp does.
    if (spans.size() == warp_intervals[warp].size()) break;
    const WarpInterval& interval = warp_intervals[warp][spans.size()];
    if (interval.wait == WarpInterval::Wait::l2 || interval.wait == WarpInterval::Wait::dram) {
      if (miss_wait_counts[warp] == kMaxMissWaits) break;
      timeline.miss_wait_count = std::max(timeline.miss_wait_count, ++miss_wait_counts[warp]);
    }
    spans.push_back({now_cycles, interval});
    now_cycles += interval.issue_cycles;
    busy_cycles += interval.issue_cycles;
    ready_cycles[warp] =
        interval.wait == WarpInterval::Wait::none ? kNever : now_cycles + interval.wait_cycles;
  }
  timeline.end_cycles = std::max(now_cycles, 1.F);
  timeline.busy_fraction = busy_cycles / timeline.end_cycles;
  return timeline;
}

}  // namespace wg
