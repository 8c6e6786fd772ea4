// Releases a block's barrier, and reports one that some of its threads do not reach.
#include <algorithm>

#include "base/limits.hpp"
#include "emulator/executor.hpp"
#include "emulator/lanewise.hpp"
#include "emulator/slicing/control_flow.hpp"

namespace wg {
namespace {

// The compiler may duplicate one barrier of the source, so aligned ones are compared by line.
bool is_same_barrier(const Op& first, const Op& second) {
  return first.is_aligned || second.is_aligned ? first.line == second.line
                                               : first.immediate == second.immediate;
}

}  // namespace

// Whether a thread of this block made an access that comes only after `barrier`.
bool Executor::was_bypassed(int barrier) {
  const auto [entry, is_new] = sites_after_.try_emplace(barrier);
  if (is_new) {
    const std::vector<bool> after = find_reachable_ops(plan_.ops, barrier);
    const std::vector<bool> before = find_ops_leading_to(plan_.ops, barrier);
    for (int index = barrier; index < std::ssize(plan_.ops); ++index) {
      const Op& op = plan_.ops[index];
      if (after[index] && op.kind == Op::Kind::access && op.target >= 0 && !before[index])
        entry->second.push_back(op.target);
    }
  }
  return std::ranges::any_of(
      entry->second, [&](int site) { return block_.last_block_by_site[site] == block_.index; });
}

// Returns whether any warp can still run. The barrier does not wait for exited threads.
bool Executor::release_barrier() {
  i64 waiting_count = 0;
  u64 votes = 0;
  int barrier = -1;
  bool is_split = false;
  int absent_thread = -1;
  for (const Warp& warp : block_.warps) {
    u32 present_mask = 0;
    for (const LaneGroup& group : warp.groups) {
      if (group.state != LaneGroup::State::at_barrier) return true;
      const Op& op = plan_.ops[group.pc - 1];
      if (barrier < 0) barrier = group.pc - 1;
      if (!is_same_barrier(op, plan_.ops[barrier])) {
        is_split = true;
        continue;
      }
      present_mask |= group.mask;
      if (op.in[0]) votes += std::popcount(group.mask & warp.storage->registers[op.in[0].word]);
    }
    waiting_count += std::popcount(present_mask);
    if (absent_thread < 0 && present_mask != ~0U)
      absent_thread = warp.index * kWarpSize + std::countr_one(present_mask);
  }
  if (barrier < 0) return false;
  if (waiting_count < launch_.block.get_count()) {
    if (is_split || was_bypassed(barrier)) {
      record_fault({.kind = FaultKind::divergent_barrier,
                    .thread = absent_thread,
                    .line = plan_.ops[barrier].line,
                    .address = static_cast<u64>(waiting_count)});
      return false;
    }
    skipped_barrier_line_ = plan_.ops[barrier].line;
  }
  if (reports_sync_events_) {
    std::array<u32, limits::kMaxBlockThreads / kWarpSize> lane_masks{};
    for (const Warp& warp : block_.warps) {
      for (const LaneGroup& group : warp.groups) lane_masks[warp.index] |= group.mask;
    }
    observer_.handle_barrier(
        {block_.index, plan_.ops[barrier].line, std::span(lane_masks).first(block_.warps.size())});
  }
  for (Warp& warp : block_.warps) {
    for (LaneGroup& group : warp.groups) {
      group.state = LaneGroup::State::ready;
      const Register count = plan_.ops[group.pc - 1].out[0];
      if (count)
        for_each_lane(group.mask, [&](int lane) {
          set_lane(warp.storage->registers.data(), count, lane, votes);
        });
    }
  }
  return true;
}

}  // namespace wg
