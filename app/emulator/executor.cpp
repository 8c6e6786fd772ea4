#include "emulator/executor.hpp"

#include <algorithm>
#include <climits>
#include <stdexcept>

#include "base/text.hpp"
#include "emulator/lanewise.hpp"
#include "launch/captured/captured_memory.hpp"

namespace wg {
namespace {

using Kind = Op::Kind;
constexpr i64 kFirstCycleSearchSteps = 1 << 18;
// Step costs of slow operations, so that an infinite loop containing one reaches the step limit in
// similar time.
constexpr i64 kBarrierSteps = 64;
constexpr i64 kPrintSteps = 64;  // for each lane

// Runs `op` for all lanes, and then restores the output of those outside `mask`.
template <class Word>
[[gnu::always_inline]] inline void execute_masked(u32* registers, const Op& op, u32 mask) {
  constexpr int kWordCount = kWarpSize * sizeof(Word) / sizeof(u32);
  static constexpr auto kLaneBits = [] {
    std::array<u32, kWordCount> bits{};
    for (int word = 0; word < kWordCount; ++word)
      bits[word] = 1U << (word * kWarpSize / kWordCount);
    return bits;
  }();
  u32* row = registers + op.out[0].word;
  std::array<u32, kWordCount> old;
  for (int word = 0; word < kWordCount; ++word) old[word] = row[word];
  op.handler(registers, op);
  for (int word = 0; word < kWordCount; ++word)
    row[word] ^= (row[word] ^ old[word]) & ((mask & kLaneBits[word]) == 0 ? ~0U : 0);
}

template <class Word>
[[gnu::target("avx2")]] void execute_masked_avx2(u32* registers, const Op& op, u32 mask) {
  execute_masked<Word>(registers, op, mask);
}

using ThreadIndices = std::array<std::vector<u32>, 3>;

[[gnu::always_inline]] inline void set_index_registers(u32* registers,
                                                       std::span<const SpecialRegister> specials,
                                                       const ThreadIndices& thread_indices,
                                                       int warp, const Dim3& block) {
  for (const SpecialRegister& special : specials) {
    u32* row = registers + special.destination.word;
    if (special.kind == SpecialRegister::Kind::thread) {
      const u32* indices = &thread_indices[special.axis][i64{warp} * kWarpSize];
#pragma GCC ivdep
      for (int l = 0; l < kWarpSize; ++l) row[l] = indices[l];
    } else if (special.kind == SpecialRegister::Kind::block ||
               special.kind == SpecialRegister::Kind::warp) {
      const auto value = static_cast<u32>(
          special.kind == SpecialRegister::Kind::warp ? warp : block[special.axis]);
      for (int l = 0; l < kWarpSize; ++l) row[l] = value;
    }
  }
}

// A handler's 32-byte loads would stall behind narrower stores.
[[gnu::target("avx2")]] void set_index_registers_avx2(u32* registers,
                                                      std::span<const SpecialRegister> specials,
                                                      const ThreadIndices& thread_indices, int warp,
                                                      const Dim3& block) {
  set_index_registers(registers, specials, thread_indices, warp, block);
}

void restore_predicate(u32& predicate, u32 old, u32 mask) {
  predicate = (predicate & mask) | (old & ~mask);
}

// Copies arguments or results from one frame to another, with their load dependencies.
void copy_frame_values(const auto& warp, std::span<const FrameCopy> copies, i64 to_frame,
                       u32 mask) {
  auto& dependencies = warp.storage->dependencies;
  const i64 first = std::ssize(warp.storage->registers);
  if (!dependencies.empty())
    dependencies.resize(first + std::ssize(warp.storage->stack) / kWarpSize);
  for (const FrameCopy& copy : copies) {
    for (i64 byte = 0; byte < copy.bytes; ++byte) {
      const i64 from = warp.frame + copy.from + byte;
      const i64 to = to_frame + copy.to + byte;
      for_each_lane(mask, [&](int lane) {
        *warp.get_stack_pointer(lane, to) = *warp.get_stack_pointer(lane, from);
      });
      if (!dependencies.empty()) dependencies[first + to] = dependencies[first + from];
    }
  }
}

// A step takes one cycle. In a loop that keeps reading the clock, and so presumably waits for it,
// time passes exponentially faster.
i64 read_clock(execution::Warp& warp) {
  constexpr i64 kExactReadCount = 2048;
  constexpr i64 kMaxSkippedCycles = 1 << 20;
  if (++warp.clock_read_count > kExactReadCount)
    warp.skipped_cycles +=
        std::min((warp.step_count + warp.skipped_cycles) / 256, kMaxSkippedCycles);
  return warp.step_count + warp.skipped_cycles;
}

}  // namespace

Executor::Executor(const Plan& plan, MemoryImage& memory, Observer& observer, Deadline deadline)
    : Executor(plan, memory, {.observer = &observer, .deadline = std::move(deadline)}) {}

Executor::Executor(const Plan& plan, MemoryImage& memory, ExecutorOptions options)
    : plan_(plan),
      launch_(*plan.launch),
      memory_(memory),
      options_(std::move(options)),
      observer_(options_.observer != nullptr ? *options_.observer : no_observer_),
      tracks_dependencies_(observer_.should_track_dependencies()),
      reports_sync_events_(observer_.should_receive_sync_events()),
      patterns_(plan.program->sites.size() + 1),
      access_caches_(plan.program->sites.size()),
      block_(allocate_block_state()) {
  if (reports_sync_events_ && plan.sync_events != SyncEvents::kept)
    throw std::invalid_argument("`observer` needs a `plan` made with SyncEvents::kept");
  bounds_[kLocalAllocationId].space = Space::local;
  for (int index = 0; index < std::ssize(launch_.arrays); ++index) {
    const Array& array = launch_.arrays[index];
    const bool is_contiguous = !array.has_separate_rows() && array.get_padding_bytes() == 0 &&
                               !array.on_host && !is_freed_row({index});
    bounds_[get_array_allocation_id(index)] = {get_emulated_row_address(launch_, index, 0),
                                               is_contiguous ? array.get_storage_bytes() : 0,
                                               array.space, &array};
  }
  for (int axis = 0; axis < 3; ++axis) {
    for (i64 thread = 0; thread < std::ssize(block_.warps) * kWarpSize; ++thread) {
      thread_indices_[axis].push_back(static_cast<u32>(launch_.block.get_position(thread)[axis]));
    }
  }
}

Executor::BlockState Executor::allocate_block_state() const {
  i64 shared_bytes = 0;
  for (const Array& array : launch_.arrays) {
    if (array.space == Space::shared)
      shared_bytes = std::max(shared_bytes, array.start_bytes + array.get_storage_bytes());
  }
  return {.warps = std::vector<Warp>(launch_.get_warps_per_block()),
          // Rounded up for a merged load's unused bytes.
          .shared_memory = execution::SharedMemory(round_up(shared_bytes, 16)),
          .last_block_by_site = std::vector<i64>(plan_.program->sites.size(), -1)};
}

void Executor::reset_block_state(BlockState& state, i64 block, int first_warp) {
  state.index = block;
  state.position = launch_.grid.get_position(block);
  state.status = Status::suspended;
  state.first_warp = first_warp;
  state.warp_offset = 0;
  state.next_cycle_search_steps = kFirstCycleSearchSteps;
  state.cycle_search.reset();
  state.wait = {};
  std::ranges::fill(state.shared_memory, 0);
  for (int index = 0; index < std::ssize(state.warps); ++index) {
    const i64 lanes = std::min<i64>(kWarpSize, launch_.block.get_count() - i64{index} * kWarpSize);
    state.warps[index].index = index;
    state.warps[index].started = false;
    state.warps[index].live_mask = static_cast<u32>((u64{1} << lanes) - 1);
  }
  ++started_block_count_;
  if (reports_sync_events_) observer_.handle_block_start(block);
}

Executor::Status Executor::run_block(i64 block, int first_warp) {
  if (plan_.has_block_interaction && starts_awaited_blocks_)
    return run_interacting_block(block, first_warp);
  reset_block_state(block_, block, first_warp);
  return run_current_block<false>();
}

Executor::BlockState Executor::start_block(i64 block, int first_warp) {
  BlockState state = allocate_block_state();
  reset_block_state(state, block, first_warp);
  return state;
}

Executor::Status Executor::resume_block(BlockState& state, i64 max_steps) {
  if (state.status != Status::suspended) return state.status;
  if (state.cycle_search && last_run_block_ != state.index)
    state.cycle_search->is_interleaved = true;
  remaining_steps_ = max_steps;
  observer_.take_suspension_request();
  std::swap(block_, state);
  try {
    run_current_block<true>();
  } catch (...) {
    block_.status = Status::cancelled;
    std::swap(block_, state);
    throw;
  }
  std::swap(block_, state);
  return state.status;
}

template <bool CanSuspend>
Executor::Status Executor::run_current_block() {
  last_run_block_ = block_.index;
  shared_base_ = reinterpret_cast<std::uintptr_t>(block_.shared_memory.data());
  // A new BlockState counts its steps from zero, so a short block never reaches `check_progress`.
  block_.status = CanSuspend && deadline_.is_expired() ? Status::cancelled : Status::finished;
  const auto warp_count = static_cast<int>(block_.warps.size());
  do {
    for (; block_.warp_offset < warp_count && block_.status == Status::finished;
         ++block_.warp_offset) {
      const int index = block_.first_warp + block_.warp_offset;
      Warp& warp = block_.warps[index < warp_count ? index : index - warp_count];
      if (!warp.started) start_warp(warp);
      if (warp.live_mask != 0) run_warp<CanSuspend>(warp);
      if (CanSuspend && block_.status == Status::suspended) {
        report_batches();
        return Status::suspended;
      }
    }
    block_.warp_offset = 0;
    if (block_.wait.checksum != 0 && block_.status == Status::finished && should_suspend_block())
      block_.status = Status::suspended;
  } while (block_.status == Status::finished && release_barrier());
  report_batches();
  if (block_.status == Status::suspended) return Status::suspended;
  ++ended_block_count_;
  if (reports_sync_events_) observer_.handle_block_end(block_.index);
  return block_.status;
}

template Executor::Status Executor::run_current_block<false>();

// A warp acquires its registers from the pool when it starts and releases them when it ends, so a
// kernel with no barrier runs every warp in the same few cache lines.
void Executor::start_warp(Warp& warp) {
  if (!warp.storage && storage_pool_.empty())
    warp.storage =
        std::make_unique<Storage>(execution::RegisterFile(std::from_range, plan_.registers));
  if (!warp.storage) {
    warp.storage = std::move(storage_pool_.back());
    storage_pool_.pop_back();
  }
  Storage& storage = *warp.storage;
  warp.started = true;
  warp.polling_lanes = 0;
  warp.step_count = warp.clock_read_count = warp.skipped_cycles = 0;
  warp.frame = 0;
  warp.frame_end = plan_.program->frame_bytes;
  warp.stack_dependency = 0;
  warp.call_stack.clear();
  warp.groups.assign(1, {.mask = warp.live_mask});
  if (tracks_dependencies_)
    storage.dependencies.assign(storage.registers.size() + warp.frame_end, 0);
  if (storage.stack.empty()) storage.stack.resize(warp.frame_end * kWarpSize);
  for (const FrameCopy& copy : plan_.program->parameters_in_frame) {
    for (i64 byte = 0; byte < copy.bytes; ++byte) {
      for_each_lane(warp.live_mask, [&](int lane) {
        *warp.get_stack_pointer(lane, copy.to + byte) = plan_.parameters[copy.from][byte];
      });
    }
  }
  const std::span specials(plan_.program->special_registers);
  u32* registers = storage.registers.data();
  has_avx2()
      ? set_index_registers_avx2(registers, specials, thread_indices_, warp.index, block_.position)
      : set_index_registers(registers, specials, thread_indices_, warp.index, block_.position);
}

// Runs until every lane has exited, is at a barrier or has yielded to other warps.
template <bool CanSuspend>
void Executor::run_warp(Warp& warp) {
  using State = LaneGroup::State;
  auto& groups = warp.groups;
  if (CanSuspend && block_.suspended_run) {
    if (!run_group<CanSuspend>(warp, *std::exchange(block_.suspended_run, std::nullopt))) return;
  } else {
    for (LaneGroup& group : groups) {
      if (group.state == State::yielded) group.state = State::ready;
    }
  }
  while (block_.status == Status::finished) {
    if (groups.empty() && warp.call_stack.empty()) {
      storage_pool_.push_back(std::move(warp.storage));
      return;
    }
    if (groups.empty()) {
      leave_call(warp);
      continue;
    }
    // The ready lanes with the lowest program counter run until they reach another group's program
    // counter.
    LaneGroup next{.pc = INT_MAX};
    for (const LaneGroup& group : groups) {
      if (group.state == State::ready) next.pc = std::min(next.pc, group.pc);
    }
    if (next.pc == INT_MAX) {
      if (!std::ranges::contains(groups, State::at_collective, &LaneGroup::state) ||
          std::ranges::contains(groups, State::yielded, &LaneGroup::state))
        return;
      if (execute_matching_collectives(warp)) continue;
      for (LaneGroup& group : groups) {
        if (group.state == State::at_collective) group = {group.pc, group.mask, State::ready, true};
      }
      continue;
    }
    int stop_pc = INT_MAX;
    std::erase_if(groups, [&](const LaneGroup& group) {
      if (group.state == State::at_barrier || group.state == State::yielded) return false;
      if (group.pc > next.pc) stop_pc = std::min(stop_pc, group.pc);
      if (group.pc != next.pc) return false;
      next.mask |= group.mask;
      next.released = next.released || group.released;
      return true;
    });
    if (!run_group<CanSuspend>(warp, {next, next, stop_pc})) return;
  }
}

// The interpreter's inner loop. Returns false if the warp must yield or the block is suspended. A
// suspension saves the loop's variables, so that it changes no scheduling decision.
template <bool CanSuspend>
bool Executor::run_group(Warp& warp, const GroupRun& run) {
  LaneGroup group = run.current;
  const int stop_pc = run.stop_pc;
  u32* registers = warp.storage->registers.data();
  const Op* ops = plan_.ops.data();
  const bool is_converged = group.mask == warp.live_mask && !tracks_dependencies_;
  AccessCache* caches = block_.cycle_search ? nullptr : access_caches_.data();
  // The gap ensures that no step of another run seems to precede one of this run.
  const u64 first_step = first_step_ += 2 * execution::kStepsBetweenChecks;
  i64 steps = run.steps;
  bool running = true;
  while (running && group.pc < stop_pc && steps < block_.steps_until_check) {
    if constexpr (CanSuspend) {
      if (remaining_steps_-- <= 0 || observer_.take_suspension_request()) {
        block_.suspended_run = GroupRun{run.initial, group, stop_pc, steps};
        block_.status = Status::suspended;
        return false;
      }
    }
    const Op& op = ops[group.pc++];
    ++steps;
    if (op.kind == Kind::compute && is_converged && !op.guard) {
      op.handler(registers, op);
      continue;
    }
    u32 mask = group.mask;
    if (op.guard) mask &= op.guard_negated ? ~registers[op.guard.word] : registers[op.guard.word];
    if (mask == 0) continue;
    if (op.kind == Kind::access) {
      if (caches != nullptr && op.target >= 0) {
        AccessCache& cache = caches[op.target];
        if (cache.unobserved_mask == mask && cache.op == &op &&
            cache.try_execute(cache, registers, first_step + steps))
          continue;
      }
      execute_access(warp, op, mask);
    } else if (op.kind == Kind::branch && mask == group.mask && !op.is_spin_loop) {
      group.pc = op.target;
    } else if (op.kind == Kind::compute) {
      execute_compute(warp, op, mask);
    } else {
      // A copy, so that `group` can stay in registers.
      LaneGroup current = group;
      running = execute_control(warp, op, current, mask);
      group.released = current.released;
    }
  }
  if (running) warp.groups.push_back({group.pc, group.mask});
  warp.step_count += steps;
  block_.steps_until_check -= steps;
  if (block_.steps_until_check <= 0) check_progress(warp, run.initial);
  // Without independent thread scheduling, a lane that spins yields to other warps only.
  return plan_.program->has_independent_scheduling ||
         !std::ranges::contains(warp.groups, LaneGroup::State::yielded, &LaneGroup::state);
}

void Executor::execute_compute(Warp& warp, const Op& op, u32 mask) {
  u32* registers = warp.storage->registers.data();
  if (tracks_dependencies_) {
    auto& dependencies = warp.storage->dependencies;
    LoadDependency dependency = 0;
    for (const Register input : op.in)
      dependency = std::max(dependency, input.bits > 1 ? dependencies[input.word] : 0);
    dependencies[op.out[0].word] = dependency;
  }
  if (mask == warp.live_mask) {
    op.handler(registers, op);
    return;
  }
  const Register out = op.out[0];
  const u32 old_first = registers[out.word];
  const u32 old_second = registers[op.out[1].word];
  if (out.bits == 64) {
    has_avx2() ? execute_masked_avx2<u64>(registers, op, mask)
               : execute_masked<u64>(registers, op, mask);
  } else if (out.bits == 32) {
    has_avx2() ? execute_masked_avx2<u32>(registers, op, mask)
               : execute_masked<u32>(registers, op, mask);
  } else {
    op.handler(registers, op);
    if (out) restore_predicate(registers[out.word], old_first, mask);
  }
  if (op.out[1]) restore_predicate(registers[op.out[1].word], old_second, mask);
}

// Returns whether `group` continues. If not, its lanes have been requeued in `warp.groups` or have
// exited.
bool Executor::execute_control(Warp& warp, const Op& op, LaneGroup& group, u32 mask) {
  using State = LaneGroup::State;
  u32* registers = warp.storage->registers.data();
  const int first_lane = std::countr_zero(mask);
  LaneGroup requeued{group.pc, mask};
  switch (op.kind) {
    case Kind::frame_address:
    case Kind::clock: {
      const u64 value =
          op.kind == Kind::clock
              ? read_clock(warp)
              : encode_local_address({op.target, warp.frame, warp.frame + op.immediate});
      for_each_lane(mask, [&](int lane) { set_lane(registers, op.out[0], lane, value); });
      if (op.kind == Kind::frame_address) return true;
      break;
    }
    case Kind::print:
      warp.step_count += kPrintSteps * std::popcount(mask);
      for_each_lane(
          mask, [&](int lane) { execute_printf(warp, lane, get_lane(registers, op.in[0], lane)); });
      return true;
    case Kind::collective: {
      const u32 members = mask != warp.live_mask ? get_member_mask(warp, op, mask) : 0;
      if (!std::exchange(group.released, false) && (members & warp.live_mask & ~group.mask) != 0) {
        warp.groups.push_back({group.pc - 1, group.mask, State::at_collective});
        return false;
      }
      registers[kActiveMaskWord] = mask;
      if (op.is_warp_sync && reports_sync_events_) report_warp_sync(warp, op, registers, mask);
      if (op.transfers_data) execute_compute(warp, op, mask);
      return true;
    }
    case Kind::allocate:
    case Kind::deallocate:
    case Kind::check_heap:
      execute_heap_op(warp, op, mask);
      if (block_.status == Status::finished) return true;
      break;
    case Kind::fence:
      if (reports_sync_events_)
        observer_.handle_fence({block_.index, warp.index, op.line, mask, op.semantics});
      return true;
    case Kind::branch:
      if (op.awaits_block && block_.wait.mode != execution::WaitMode::none)
        record_poll(warp, op, mask);
      requeued = {op.target, mask, op.is_spin_loop ? State::yielded : State::ready};
      break;
    case Kind::barrier:
      requeued.state = State::at_barrier;
      warp.step_count += kBarrierSteps;
      break;
    case Kind::exit: warp.live_mask &= ~mask; [[fallthrough]];
    case Kind::ret:
    case Kind::call: requeued.mask = 0; break;
    default: {
      const bool asserted = op.kind == Kind::assert_failed;
      const u64 text =
          asserted ? read_value(warp, first_lane, get_lane(registers, op.in[0], first_lane), 8) : 0;
      record_fault({.kind = asserted ? FaultKind::assert_failed : FaultKind::trap,
                    .thread = warp.index * kWarpSize + first_lane,
                    .line = op.line,
                    .detail = asserted ? read_string(warp, first_lane, text)
                                       : plan_.program->trap_messages[op.target]});
    }
  }
  if (mask != group.mask) warp.groups.push_back({group.pc, group.mask & ~mask});
  if (requeued.mask != 0) warp.groups.push_back(requeued);
  if (op.kind == Kind::call) enter_call(warp, op, {group.pc, mask});
  return false;
}

// The calling lanes run the whole function while the others wait.
void Executor::enter_call(Warp& warp, const Op& op, LaneGroup group) {
  const Call& call = plan_.calls[op.target];
  const i64 frame = warp.frame + call.caller_frame_bytes;
  const bool recursive = std::ranges::any_of(
      warp.call_stack, [&](const CallFrame& caller) { return caller.call->entry == call.entry; });
  CallFrame caller{.resume = group, .call = &call};
  if (!check_stack(warp, op, caller, recursive)) return;
  caller.groups = std::exchange(warp.groups, {{call.entry, group.mask}});
  if (recursive) caller.registers = warp.storage->registers;
  warp.call_stack.push_back(std::move(caller));
  warp.frame_end = frame + call.callee_frame_bytes;
  warp.storage->stack.resize(std::max(std::ssize(warp.storage->stack), warp.frame_end * kWarpSize));
  copy_frame_values(warp, call.arguments, frame, group.mask);
  warp.frame = frame;
}

void Executor::leave_call(Warp& warp) {
  CallFrame caller = std::move(warp.call_stack.back());
  warp.call_stack.pop_back();
  const i64 frame = warp.frame - caller.call->caller_frame_bytes;
  caller.resume.mask &= warp.live_mask;
  copy_frame_values(warp, caller.call->results, frame, caller.resume.mask);
  warp.frame_end = std::exchange(warp.frame, frame);
  if (!caller.registers.empty()) warp.storage->registers = std::move(caller.registers);
  warp.groups = std::move(caller.groups);
  if (caller.resume.mask != 0) warp.groups.push_back(caller.resume);
}

void Executor::record_fault(Fault fault) {
  fault.block = block_.index;
  // Only the accesses of textures and surfaces can fail without having a site.
  if (!fault.is_access() &&
      is_one_of(fault.kind, {FaultKind::out_of_bounds, FaultKind::in_padding, FaultKind::misaligned,
                             FaultKind::host_pointer, FaultKind::use_after_free})) {
    fault.kind = FaultKind::trap;
    fault.detail =
        "It uses a texture or surface object that was never created or has been destroyed, or that "
        "extends past its memory or outlives it.";
  }
  if (fault.is_fatal()) block_.status = Status::fatal_fault;
  add_fault(faults_, std::move(fault));
}

}  // namespace wg
