// Blocks that wait for each other. A block is stalled when it polls global memory and reads values
// that it has read just before. It is then suspended, and other blocks start, in index order, until
// as many are resident as on an H100. A deadlock is reported only once every resident block has
// been shown to repeat its state.
#include <algorithm>

#include "emulator/executor.hpp"
#include "emulator/lanewise.hpp"

namespace wg {
namespace {

using execution::WaitMode;

constexpr i64 kFirstProofPass = 32;
constexpr i64 kProofSteps = 1 << 14;
// After this many polls with no change and no proof, one block runs alone to its step limit.
constexpr i64 kMaxIdlePolls = 1 << 22;

i64 count_resident_blocks(const Launch& launch, i64 shared_bytes) {
  constexpr i64 kMultiprocessors = 132;
  constexpr i64 kBlocksPerMultiprocessor = 32;
  constexpr i64 kWarpsPerMultiprocessor = 64;
  constexpr i64 kSharedBytesPerMultiprocessor = 228 << 10;
  return kMultiprocessors *
         std::min({kBlocksPerMultiprocessor, kWarpsPerMultiprocessor / launch.get_warps_per_block(),
                   kSharedBytesPerMultiprocessor / std::max<i64>(shared_bytes, 1)});
}

}  // namespace

// `op` is the backward branch of a spin loop, and in[0] the last value that the loop polled.
void Executor::record_poll(const Warp& warp, const Op& op, u32 mask) {
  u64& checksum = block_.wait.checksum;
  checksum = hash_index(checksum + op.target, u64{mask} << 8 | warp.index);
  for_each_lane(mask, [&](int lane) {
    checksum = hash_index(checksum, get_lane(warp.storage->registers.data(), op.in[0], lane));
  });
  checksum |= 1;
}

// Called after each round of the warps in which one of them polled.
bool Executor::should_suspend_block() {
  execution::WaitState& wait = block_.wait;
  const u64 checksum = std::exchange(wait.checksum, 0);
  const bool is_repeated = std::ranges::contains(wait.recent_checksums, checksum);
  if (!is_repeated) {
    std::shift_right(wait.recent_checksums.begin(), wait.recent_checksums.end(), 1);
    wait.recent_checksums[0] = checksum;
    wait.has_progressed = true;
  }
  if (block_.cycle_search || !(is_repeated || wait.is_cycling)) return false;
  if (wait.mode == WaitMode::suspends) return true;
  if (wait.mode != WaitMode::proves_cycle && wait.mode != WaitMode::reports_deadlock) return false;
  // The block is next in this state right after the last spinning warp has yielded.
  const Warp& last =
      *std::ranges::find_last_if(block_.warps, [](const Warp& warp) {
         return std::ranges::contains(warp.groups, LaneGroup::State::yielded, &LaneGroup::state);
       }).begin();
  start_cycle_search(last, last.groups.back());
  if (block_.cycle_search) block_.cycle_search->remaining_steps = kProofSteps;
  block_.steps_until_check = 1;
  if (wait.mode == WaitMode::proves_cycle) wait.mode = WaitMode::suspends;
  return false;
}

Executor::Status Executor::run_resident_block(BlockState& state, WaitMode mode) {
  state.wait.mode = mode;
  state.wait.has_progressed = state.wait.is_cycling = false;
  std::swap(block_, state);
  run_current_block<false>();
  std::swap(block_, state);
  if (state.status != Status::suspended) residency_.ended_blocks.insert(state.index);
  return state.status;
}

Executor::Status Executor::start_resident_block(i64 block, int first_warp) {
  residency_.started_blocks.insert(block);
  while (residency_.started_blocks.erase(residency_.next_block) > 0) ++residency_.next_block;
  reset_block_state(block_, block, first_warp);
  block_.wait.mode = launch_.grid.get_count() > 1 ? WaitMode::suspends : WaitMode::none;
  const Status status = run_current_block<false>();
  if (status != Status::suspended) {
    residency_.ended_blocks.insert(block);
    return status;
  }
  residency_.blocks.push_back(std::exchange(block_, allocate_block_state()));
  return status;
}

Executor::Status Executor::run_interacting_block(i64 block, int first_warp) {
  std::vector<BlockState>& resident = residency_.blocks;
  const auto is_error = [](Status status) {
    return status == Status::fatal_fault || status == Status::cancelled;
  };
  if (!residency_.ended_blocks.contains(block) &&
      !std::ranges::contains(resident, block, &BlockState::index)) {
    if (const Status status = start_resident_block(block, first_warp); is_error(status))
      return status;
  }
  const i64 max_resident = count_resident_blocks(launch_, std::ssize(block_.shared_memory));
  for (i64 idle_passes = 0; residency_.ended_blocks.erase(block) == 0;) {
    if (deadline_.is_expired()) return Status::cancelled;
    // Blocks that wait at a grid barrier all start before any of them polls again.
    bool has_progressed = false;
    for (Status status = Status::suspended; status == Status::suspended &&
                                            std::ssize(resident) < max_resident &&
                                            residency_.next_block < launch_.grid.get_count();) {
      if (status = start_resident_block(residency_.next_block, 0); is_error(status)) return status;
      has_progressed = true;
    }
    const bool is_proof = idle_passes >= kFirstProofPass && std::has_single_bit<u64>(idle_passes);
    bool are_all_cycling = true;
    for (BlockState& state : resident) {
      const Status status =
          run_resident_block(state, is_proof ? WaitMode::proves_cycle : WaitMode::suspends);
      if (is_error(status)) return status;
      has_progressed = has_progressed || status == Status::finished || state.wait.has_progressed;
      are_all_cycling = are_all_cycling && state.wait.is_cycling;
    }
    idle_passes = has_progressed ? 0 : idle_passes + 1;
    if (!has_progressed &&
        (are_all_cycling || idle_passes * std::ssize(resident) > kMaxIdlePolls)) {
      const Status status = run_resident_block(
          resident.front(), are_all_cycling ? WaitMode::reports_deadlock : WaitMode::none);
      if (is_error(status)) return status;
    }
    std::erase_if(resident,
                  [](const BlockState& state) { return state.status != Status::suspended; });
  }
  return Status::finished;
}

}  // namespace wg
