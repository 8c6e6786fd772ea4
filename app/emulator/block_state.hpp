// Everything that belongs to one block while it runs or is suspended. Only the executor uses the
// members; other code holds a BlockState between calls of Executor::resume_block.
#pragma once

#include <memory>
#include <optional>
#include <set>

#include "emulator/request.hpp"
#include "emulator/slicing/branch_slice.hpp"

namespace wg::execution {

constexpr i64 kStepsBetweenChecks = 1 << 14;

enum class Status : u8 { finished, suspended, fatal_fault, cancelled };

// Aligned to a cache line, so that no aligned vector of lanes spans two.
template <class T>
struct AlignedAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming)
  bool operator==(const AlignedAllocator&) const = default;

  static constexpr std::align_val_t kAlignment{64};
  T* allocate(std::size_t count) {
    return static_cast<T*>(operator new(count * sizeof(T), kAlignment));
  }
  void deallocate(T* data, std::size_t /*count*/) { operator delete(data, kAlignment); }
};
using SharedMemory = std::vector<u8, AlignedAllocator<u8>>;
using RegisterFile = std::vector<u32, AlignedAllocator<u32>>;

// Lanes at the same operation.
struct LaneGroup {
  enum class State : u8 { ready, at_barrier, at_collective, yielded };
  int pc = 0;
  u32 mask = 0;
  State state = State::ready;
  bool released = false;  // its collective executes without the missing lanes
  bool operator==(const LaneGroup&) const = default;
};
struct CallFrame {
  std::vector<LaneGroup> groups;
  LaneGroup resume;
  const Call* call = nullptr;
  RegisterFile registers;  // saved only for a recursive call
  // What a GPU's stack holds once the call is made.
  i64 min_recursion_bytes = 0;  // in frames beyond each function's first
  i64 estimated_stack_bytes = 0;
};
struct Storage {
  RegisterFile registers;
  std::vector<LoadDependency> dependencies;  // by register word
  std::vector<u8> stack;                     // lanes interleaved in 16-byte units
};
struct Warp {
  int index = 0;
  bool started = false;
  u32 live_mask = 0;
  u32 polling_lanes = 0;  // those that have run an operation that polls
  i64 step_count = 0;
  i64 clock_read_count = 0;
  i64 skipped_cycles = 0;  // by which the clock is ahead of `step_count`
  i64 frame = 0;
  i64 frame_end = 0;
  LoadDependency stack_dependency = 0;
  std::vector<LaneGroup> groups;
  std::vector<CallFrame> call_stack;
  std::unique_ptr<Storage> storage;

  u8* get_stack_pointer(int lane, i64 offset) const {
    return &storage->stack[(offset / 16 * kWarpSize + lane) * 16 + offset % 16];
  }
};

struct WarpSnapshot {
  bool started = false;
  u32 live_mask = 0;
  std::vector<LaneGroup> groups;
  std::vector<CallFrame> call_stack;
  Storage storage;
};
// A snapshot of the block, and what has happened since.
struct CycleSearch {
  i64 remaining_steps = 0;
  int warp_index = 0;
  std::vector<WarpSnapshot> warps;
  std::vector<u32> executed_lanes;  // by warp
  ExecutedOps executed_ops;
  std::optional<BranchSlice> slice;  // of `executed_ops`; reset when they change
  std::array<u64, kAllocationIdCount> checksum_changes{};  // 0 while an allocation is unchanged
  AllocationSet polled_allocations;
  bool is_interleaved = false;  // another block has run since the snapshot
};

// One turn of a lane group: it runs until it reaches `stop_pc`, diverges or waits.
struct GroupRun {
  LaneGroup initial;
  LaneGroup current;
  int stop_pc = 0;
  i64 steps = 0;
};

// What a block does when it is stalled, waiting for a store to global memory.
enum class WaitMode : u8 { none, suspends, proves_cycle, reports_deadlock };
struct WaitState {
  WaitMode mode = WaitMode::none;
  bool has_progressed = false;  // it has polled a new value since it was resumed
  bool is_cycling = false;      // its state repeats until another block stores
  u64 checksum = 0;             // of the values polled in this round of the warps; 0 if none
  std::array<u64, 4> recent_checksums{};
};

struct BlockState {
  i64 index = 0;
  Dim3 position;
  Status status = Status::finished;  // also while the block runs
  std::vector<Warp> warps;
  SharedMemory shared_memory;
  std::vector<i64> last_block_by_site;  // `index` for the sites that this block has run
  int first_warp = 0;
  int warp_offset = 0;                    // of the current warp from `first_warp`
  std::optional<GroupRun> suspended_run;  // of the current warp
  i64 steps_until_check = kStepsBetweenChecks;
  i64 next_cycle_search_steps = 0;  // a search starts when a warp has made this many
  std::unique_ptr<CycleSearch> cycle_search;
  WaitState wait;
};

// The blocks that Executor::run_block has started for the sake of a block that waits.
struct Residency {
  std::vector<BlockState> blocks;  // stalled
  i64 next_block = 0;              // the first that has not started
  std::set<i64> started_blocks;    // beyond `next_block`
  std::set<i64> ended_blocks;      // before `run_block` was called for them
};

}  // namespace wg::execution
