// From Volta on, a shuffle or a vote waits for its members to reach any instruction of its kind, so
// the two sides of a branch may exchange values. Each lane uses its own instruction's operands.
#include <algorithm>

#include "emulator/executor.hpp"
#include "emulator/lanewise.hpp"

namespace wg {
namespace {

void copy_lanes(u32* destination, Register to, const u32* registers, Register from, u32 mask) {
  for_each_lane(from ? mask : 0, [&](int lane) {
    set_lane(destination, to, lane,
             from.bits == 1 ? registers[from.word] >> lane & 1 : get_lane(registers, from, lane));
  });
}

}  // namespace

u32 Executor::get_member_mask(const Warp& warp, const Op& op, u32 mask) {
  u32 members = 0;
  for_each_lane(mask, [&](int lane) { members |= warp.storage->registers[op.in[0].word + lane]; });
  return members;
}

// Executes as one operation the waiting collectives whose member masks include each other's lanes.
// Returns whether there were any.
bool Executor::execute_matching_collectives(Warp& warp) {
  const auto is_waiting_for = [&](const LaneGroup& a, const LaneGroup& b) {
    return a.state == LaneGroup::State::at_collective &&
           (get_member_mask(warp, plan_.ops[a.pc], a.mask) & b.mask) != 0;
  };
  std::vector<LaneGroup*> matching;
  for (const LaneGroup& first : warp.groups) {
    if (matching.size() > 1) break;
    matching.clear();
    for (LaneGroup& other : warp.groups) {
      if (is_waiting_for(first, other) && is_waiting_for(other, first) &&
          plan_.ops[first.pc].matches_collective(plan_.ops[other.pc]))
        matching.push_back(&other);
    }
  }
  if (matching.size() < 2) return false;

  Op combined = plan_.ops[matching[0]->pc];
  u32 word_count = kWarpSize;
  for (Register& operand : combined.in)
    operand.word = std::exchange(word_count, word_count + 2 * kWarpSize);
  for (Register& operand : combined.out)
    operand.word = std::exchange(word_count, word_count + 2 * kWarpSize);
  std::vector<u32> scratch(word_count);
  u32* registers = warp.storage->registers.data();
  for (const LaneGroup* group : matching) {
    scratch[kActiveMaskWord] |= group->mask;
    for (std::size_t i = 0; i < combined.in.size(); ++i)
      copy_lanes(scratch.data(), combined.in[i], registers, plan_.ops[group->pc].in[i],
                 group->mask);
  }
  if (combined.is_warp_sync && reports_sync_events_)
    report_warp_sync(warp, combined, scratch.data(), scratch[kActiveMaskWord]);
  combined.handler(scratch.data(), combined);
  for (LaneGroup* group : matching) {
    for (std::size_t i = 0; i < combined.out.size(); ++i)
      copy_lanes(registers, plan_.ops[group->pc].out[i], scratch.data(), combined.out[i],
                 group->mask);
    *group = {group->pc + 1, group->mask};
  }
  return true;
}

// Tiles of a warp may execute one instruction together, each with its own member mask.
void Executor::report_warp_sync(const Warp& warp, const Op& op, const u32* registers, u32 mask) {
  while (mask != 0) {
    const int lane = std::countr_zero(mask);
    const u32 members = mask & (registers[op.in[0].word + lane] | 1U << lane);
    observer_.handle_warp_sync({block_.index, warp.index, op.line, members});
    mask &= ~members;
  }
}

}  // namespace wg
