#include "runtime/view/call_timeline.hpp"

#include <algorithm>

namespace wg {

i64 CallTimeline::find_nearest_launch_call(i64 call) const {
  for (i64 earlier = std::min(call, get_call_count() - 1); earlier >= 0; --earlier) {
    if (launch_by_call[earlier] >= 0) return earlier;
  }
  const auto later = std::ranges::find_if(launch_by_call, [](int launch) { return launch >= 0; });
  return later != launch_by_call.end() ? later - launch_by_call.begin() : -1;
}

i64 CallTimeline::find_line_call(int line) const {
  std::pair<int, i64> best{0, 0};  // line and call
  for (const TimelineEntry& entry : entries) {
    if (entry.line <= line)
      best = std::max(best, {entry.line, entry.get_call(entry.iteration_count - 1)});
  }
  return best.second;
}

}  // namespace wg
