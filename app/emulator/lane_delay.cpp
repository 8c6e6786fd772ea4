#include "emulator/lane_delay.hpp"

#include <algorithm>

namespace wg {

using execution::LaneGroup;

std::optional<PendingOperation> find_pending_operation(const execution::BlockState& state) {
  return state.suspended_run.transform([&](const execution::GroupRun& run) {
    return PendingOperation{
        (state.first_warp + state.warp_offset) % static_cast<int>(state.warps.size()),
        run.current.pc, run.current.mask};
  });
}

void delay_lanes(execution::BlockState& state, u32 lanes) {
  std::vector<LaneGroup>& groups = state.warps[find_pending_operation(state)->warp].groups;
  execution::GroupRun& run = *state.suspended_run;
  groups.push_back({run.current.pc, lanes, LaneGroup::State::yielded});
  run.current.mask &= ~lanes;
  if (run.current.mask != 0) return;
  // A turn that starts afresh would wake the delayed lanes, so another group takes this one over,
  // and ends it at once.
  if (const auto ready = std::ranges::find(groups, LaneGroup::State::ready, &LaneGroup::state);
      ready != groups.end()) {
    run = {*ready, *ready, ready->pc, run.steps};
    groups.erase(ready);
  } else {
    state.suspended_run.reset();
    ++state.warp_offset;
  }
}

}  // namespace wg
