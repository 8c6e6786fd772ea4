// A loop is reported as infinite only with evidence: it has no exit, or the block returns to a
// state that it has been in. Each time a warp's step count doubles, the executor takes a snapshot
// and then single-steps for a small share of the steps so far, comparing what the branches depend
// on. The interpreter's inner loop does no work for this.
#include <algorithm>
#include <ranges>

#include "emulator/executor.hpp"
#include "emulator/lanewise.hpp"
#include "emulator/slicing/control_flow.hpp"

namespace wg {
namespace {

using Kind = Op::Kind;
using execution::kStepsBetweenChecks;
constexpr i64 kStepsPerSearchStep = 512;

bool can_leave_function(const std::vector<Op>& ops, int pc) {
  const std::vector<bool> reachable = find_reachable_ops(ops, pc);
  return std::ranges::any_of(std::views::zip(ops, reachable), [](const auto& entry) {
    const auto& [op, is_reachable] = entry;
    return is_reachable &&
           (op.kind == Kind::exit || op.kind == Kind::ret || op.kind == Kind::call ||
            op.kind == Kind::trap || op.kind == Kind::assert_failed);
  });
}

// Lanes outside `lanes` have no thread, and their registers hold arbitrary values.
bool are_registers_equal(const BranchSlice& slice, const execution::RegisterFile& first,
                         const execution::RegisterFile& second, u32 lanes) {
  if (first.empty() || second.empty()) return first.empty() == second.empty();
  return std::ranges::all_of(slice.registers, [&](Register compared) {
    if (compared.bits == 1) return ((first[compared.word] ^ second[compared.word]) & lanes) == 0;
    bool is_equal = true;
    for_each_lane(lanes, [&](int lane) {
      is_equal = is_equal &&
                 get_lane(first.data(), compared, lane) == get_lane(second.data(), compared, lane);
    });
    return is_equal;
  });
}

// The line of the outermost backward branch in the first function that ran one.
int find_loop_line(const std::vector<Op>& ops, const ExecutedOps& executed_ops) {
  const Op* outermost = nullptr;
  for (const int pc : executed_ops | std::views::keys) {
    const Op& op = ops[pc];
    if (op.kind == Kind::branch && op.target <= pc &&
        (outermost == nullptr || op.target <= outermost->target))
      outermost = &op;
  }
  return outermost != nullptr ? outermost->line : 0;
}

}  // namespace

// `executed` is the group as it was before its last run of operations.
void Executor::check_progress(const Warp& warp, LaneGroup executed) {
  // A long loop would otherwise be one batch, and show no progress until its end.
  constexpr i64 kLongWarpSteps = 1 << 18;
  if (warp.step_count > kLongWarpSteps) report_batches();
  if (block_.status == Status::finished && block_.cycle_search) {
    continue_cycle_search(warp, executed);
  } else if (block_.status == Status::finished) {
    if (deadline_.is_expired()) {
      block_.status = Status::cancelled;
    } else if (warp.step_count > options_.max_warp_steps) {
      const LaneGroup& current = warp.groups.empty() ? executed : warp.groups.back();
      report_loop(LimitCause::step_count, warp.index, current.mask, plan_.ops[current.pc].line);
    } else if (warp.step_count >= block_.next_cycle_search_steps && !warp.groups.empty()) {
      start_cycle_search(warp, warp.groups.back());
    }
  }
  block_.steps_until_check = block_.cycle_search ? 1 : kStepsBetweenChecks;
}

void Executor::start_cycle_search(const Warp& warp, LaneGroup current) {
  block_.next_cycle_search_steps = 2 * warp.step_count;
  if (!can_leave_function(plan_.ops, current.pc)) {
    report_loop(LimitCause::no_exit, warp.index, current.mask, plan_.ops[current.pc].line);
    return;
  }
  block_.cycle_search = std::make_unique<CycleSearch>();
  CycleSearch& search = *block_.cycle_search;
  search.warp_index = warp.index;
  search.executed_lanes.resize(block_.warps.size());
  for (const Warp& other : block_.warps) {
    const bool is_running = other.started && other.live_mask != 0;
    search.warps.push_back({other.started, other.live_mask, other.groups, other.call_stack,
                            is_running ? *other.storage : Storage{}});
    if (is_running) search.remaining_steps += other.step_count / kStepsPerSearchStep;
  }
}

// Called after each single step.
void Executor::continue_cycle_search(const Warp& warp, LaneGroup executed) {
  CycleSearch& search = *block_.cycle_search;
  search.executed_lanes[warp.index] |= executed.mask;
  if (search.executed_ops.try_emplace(executed.pc).second) search.slice.reset();
  if (warp.index == search.warp_index && warp.groups == search.warps[warp.index].groups) {
    if (!search.slice) search.slice = find_branch_slice(plan_.ops, search.executed_ops);
    const BranchSlice& slice = *search.slice;
    const auto is_unchanged = [&](const Warp& other) { return matches_snapshot(other, slice); };
    const auto is_restored = [&](int allocation_id) {
      return !slice.memory.test(allocation_id) || search.checksum_changes[allocation_id] == 0;
    };
    if (is_unchanged(warp) && std::ranges::all_of(block_.warps, is_unchanged) &&
        std::ranges::all_of(std::views::iota(0, kAllocationIdCount), is_restored))
      report_cycle(warp, slice);
  }
  if (--search.remaining_steps % kStepsBetweenChecks == 0 && block_.status == Status::finished &&
      deadline_.is_expired())
    block_.status = Status::cancelled;
  if (search.remaining_steps <= 0) block_.cycle_search.reset();
}

// Moves the data, and notes where and whether memory changed.
void Executor::record_access(Warp& warp, const Op& op, const LaneAddresses& addresses, u32 mask,
                             u32 faulted) {
  CycleSearch& search = *block_.cycle_search;
  AllocationSet allocations;
  std::vector<u64> stored_addresses;
  for_each_lane(mask, [&](int lane) {
    const AllocationId allocation_id = get_allocation_id(addresses[lane]);
    if (allocation_id < kAllocationIdCount) allocations.set(allocation_id);
    // The snapshot holds the stack itself.
    if (op.access != AccessKind::load && (faulted >> lane & 1) == 0 &&
        allocation_id != kLocalAllocationId)
      stored_addresses.push_back(addresses[lane]);
  });
  AllocationSet& known_allocations = search.executed_ops[static_cast<int>(&op - plan_.ops.data())];
  if (known_allocations.none() || (allocations & ~known_allocations).any()) search.slice.reset();
  known_allocations |= allocations;
  if (op.polls) search.polled_allocations |= allocations;

  std::ranges::sort(stored_addresses);
  stored_addresses.erase(std::ranges::unique(stored_addresses).begin(), stored_addresses.end());
  const auto add_to_checksums = [&](u64 factor) {
    for (const u64 first : stored_addresses) {
      for (u64 address = first; address < first + u64{op.item_bytes} * op.item_count; ++address)
        search.checksum_changes[get_allocation_id(first)] +=
            factor * hash_index(hash_index(0, address),
                                *get_host_pointer(warp, 0, address, PageAccess::read));
    }
  };
  add_to_checksums(~u64{0});  // -1
  transfer_data(warp, op, addresses, mask & ~faulted);
  add_to_checksums(1);
}

bool Executor::matches_snapshot(const Warp& warp, const BranchSlice& slice) const {
  const execution::WarpSnapshot& snapshot = block_.cycle_search->warps[warp.index];
  if (warp.started != snapshot.started || warp.live_mask != snapshot.live_mask) return false;
  if (!warp.started || warp.live_mask == 0) return true;
  const auto is_same_caller = [&](const CallFrame& first, const CallFrame& second) {
    return first.resume == second.resume && first.groups == second.groups &&
           are_registers_equal(slice, first.registers, second.registers, warp.live_mask);
  };
  return warp.groups == snapshot.groups &&
         are_registers_equal(slice, warp.storage->registers, snapshot.storage.registers,
                             warp.live_mask) &&
         std::ranges::equal(warp.call_stack, snapshot.call_stack, is_same_caller) &&
         (!slice.memory.test(kLocalAllocationId) || warp.storage->stack == snapshot.storage.stack);
}

// The emulator would repeat the cycle forever. A GPU may not, if the cycle polls memory that the
// kernel writes and there are threads that took no part in it.
void Executor::report_cycle(const Warp& warp, const BranchSlice& slice) {
  const CycleSearch& search = *block_.cycle_search;
  const int line = find_loop_line(plan_.ops, search.executed_ops);
  const AllocationSet awaited_allocations = search.polled_allocations & slice.memory & plan_.stored;
  const auto has_global_array = [&](const AllocationSet& allocations) {
    return std::ranges::any_of(
        std::views::iota(0, static_cast<int>(launch_.arrays.size())), [&](int array) {
          return allocations.has_array(array) && launch_.arrays[array].space == Space::global;
        });
  };
  const bool is_deadlocked = block_.wait.mode == execution::WaitMode::reports_deadlock;
  const bool can_suspend = block_.wait.mode == execution::WaitMode::suspends &&
                           std::ranges::any_of(search.executed_ops | std::views::keys,
                                               [&](int pc) { return plan_.ops[pc].awaits_block; });
  if (can_suspend && has_global_array(awaited_allocations)) {
    block_.wait.is_cycling = true;
    block_.cycle_search->remaining_steps = 0;
    return;
  }
  // The snapshot does not cover the stores of interleaved blocks, which may end the loop.
  const bool is_interleaved =
      search.is_interleaved || started_block_count_ - ended_block_count_ > 1;
  if (is_interleaved && !is_deadlocked && has_global_array(slice.memory & plan_.stored)) return;
  const bool awaits_other_block =
      has_global_array(awaited_allocations) && started_block_count_ < launch_.grid.get_count();
  bool awaits_unscheduled_thread = awaits_other_block && !is_deadlocked;
  for (const Warp& other : block_.warps) {
    const u32 spinning_lanes = search.executed_lanes[other.index];
    u32 idle_lanes = other.live_mask & ~spinning_lanes;
    for (const LaneGroup& group : other.groups) {
      if (other.started && group.state != LaneGroup::State::ready) idle_lanes &= ~group.mask;
    }
    if (idle_lanes == 0 || awaited_allocations.none()) continue;
    // An idle lane that has polled before has left the loop: it holds the lock.
    if (!plan_.program->has_independent_scheduling && spinning_lanes != 0 &&
        (!awaits_other_block || (idle_lanes & other.polling_lanes) != 0)) {
      report_loop(LimitCause::warp_deadlock, other.index, spinning_lanes, line);
      return;
    }
    awaits_unscheduled_thread = true;
  }
  report_loop(awaits_unscheduled_thread ? LimitCause::unscheduled_thread
              : awaits_other_block      ? LimitCause::block_deadlock
                                        : LimitCause::repeated_state,
              warp.index, search.executed_lanes[warp.index], line);
}

void Executor::report_loop(LimitCause cause, int warp_index, u32 lanes, int line) {
  const bool may_end = cause == LimitCause::step_count || cause == LimitCause::unscheduled_thread;
  record_fault({.kind = may_end ? FaultKind::emulation_limit : FaultKind::step_limit,
                .thread = warp_index * kWarpSize + std::countr_zero(lanes),
                .line = line,
                .limit_cause = cause});
}

}  // namespace wg
