// Executes blocks, one warp at a time: straight through, or in parts that may be interleaved with
// other blocks. Each host thread uses its own Executor.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <utility>

#include "base/deadline.hpp"
#include "base/limits.hpp"
#include "emulator/access/access_cache.hpp"
#include "emulator/block_state.hpp"
#include "emulator/fault.hpp"
#include "emulator/observer.hpp"
#include "emulator/slicing/plan.hpp"
#include "launch/memory_image.hpp"

namespace wg {

struct ExecutorOptions {
  Observer* observer = nullptr;  // most requests are several times faster without one
  BatchObserver* batch_observer = nullptr;
  Deadline deadline;
  i64 max_printed_bytes = limits::kMaxPrintedBytes;
  i64 max_warp_steps = limits::kMaxWarpSteps;
};

class Executor {
 public:
  using Status = execution::Status;
  using BlockState = execution::BlockState;

  // Throws std::invalid_argument if `observer` receives synchronization events that `plan` drops.
  Executor(const Plan& plan, MemoryImage& memory, Observer& observer, Deadline deadline = {});
  Executor(const Plan& plan, MemoryImage& memory, ExecutorOptions options);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  // Runs `block` to its end; never returns Status::suspended. While it waits for another block,
  // others run too and are observed. A later call for one of those runs only what remains of it.
  Status run_block(i64 block, int first_warp = 0);
  // Makes such a wait a fault with LimitCause::unscheduled_thread instead.
  void disable_awaited_blocks() { starts_awaited_blocks_ = false; }

  // Returns `block`, suspended before its first operation. Any number may be suspended at a time.
  [[nodiscard]] BlockState start_block(i64 block, int first_warp = 0);
  // Runs a block that this executor started until it ends, has executed `max_steps` warp
  // operations, or the observer requests a suspension. Suspensions change neither the order of the
  // block's operations nor their results. For a block that has ended, returns its status again.
  Status resume_block(BlockState& state, i64 max_steps = std::numeric_limits<i64>::max());

  // The first fault of each kind, in execution order.
  [[nodiscard]] const std::vector<Fault>& get_faults() const { return faults_; }
  std::string take_printf_output() { return std::exchange(printf_output_, {}); }
  // The line of a barrier that exited threads never reached, or 0.
  [[nodiscard]] int get_skipped_barrier_line() const { return skipped_barrier_line_; }

 private:
  using LaneGroup = execution::LaneGroup;
  using CallFrame = execution::CallFrame;
  using Storage = execution::Storage;
  using Warp = execution::Warp;
  using CycleSearch = execution::CycleSearch;
  using GroupRun = execution::GroupRun;

  // executor.cpp: scheduling. With `CanSuspend` false, the loops have no test for a suspension.
  [[nodiscard]] BlockState allocate_block_state() const;
  void reset_block_state(BlockState& state, i64 block, int first_warp);
  template <bool CanSuspend>
  Status run_current_block();
  void start_warp(Warp& warp);
  template <bool CanSuspend>
  void run_warp(Warp& warp);
  template <bool CanSuspend>
  bool run_group(Warp& warp, const GroupRun& run);
  void execute_compute(Warp& warp, const Op& op, u32 mask);
  bool execute_control(Warp& warp, const Op& op, LaneGroup& group, u32 mask);
  void enter_call(Warp& warp, const Op& op, LaneGroup group);
  void leave_call(Warp& warp);
  void record_fault(Fault fault);

  // executor_barriers.cpp: block barriers.
  bool release_barrier();
  [[nodiscard]] bool was_bypassed(int barrier);

  // executor_loops.cpp: the deadline, and loops that do not end.
  void check_progress(const Warp& warp, LaneGroup executed);
  void start_cycle_search(const Warp& warp, LaneGroup current);
  void continue_cycle_search(const Warp& warp, LaneGroup executed);
  void record_access(Warp& warp, const Op& op, const LaneAddresses& addresses, u32 mask,
                     u32 faulted);
  [[nodiscard]] bool matches_snapshot(const Warp& warp, const BranchSlice& slice) const;
  void report_cycle(const Warp& warp, const BranchSlice& slice);
  void report_loop(LimitCause cause, int warp_index, u32 lanes, int line);

  // executor_waiting.cpp: blocks that wait for each other.
  Status run_interacting_block(i64 block, int first_warp);
  Status start_resident_block(i64 block, int first_warp);
  Status run_resident_block(BlockState& state, execution::WaitMode mode);
  void record_poll(const Warp& warp, const Op& op, u32 mask);
  bool should_suspend_block();

  // executor_heap.cpp: malloc and free.
  void execute_heap_op(Warp& warp, const Op& op, u32 mask);

  // executor_stack.cpp: CUDA's stack size and ours. Returns whether the call can be made.
  bool check_stack(const Warp& warp, const Op& op, CallFrame& caller, bool is_recursive);

  // executor_collective.cpp: shuffles and votes whose lanes are at different instructions, and
  // warp syncs.
  static u32 get_member_mask(const Warp& warp, const Op& op, u32 mask);
  bool execute_matching_collectives(Warp& warp);
  void report_warp_sync(const Warp& warp, const Op& op, const u32* registers, u32 mask);

  // executor_access.cpp: memory.
  void execute_access(Warp& warp, const Op& op, u32 mask);
  void access_lanes(Warp& warp, const Op& op, const LaneAddresses& addresses, u32 mask);
  u32 check_lanes(const Warp& warp, const Op& op, const LaneAddresses& addresses, u32 mask,
                  u32& dropped);
  i64 report_request(const Warp& warp, const Op& op, Space space, const LaneAddresses& addresses,
                     u32 faulted);
  void track_dependencies(Warp& warp, const Op& op, u64 first, u32 faulted, i64 request_index);
  void transfer_data(Warp& warp, const Op& op, const LaneAddresses& addresses, u32 mask);
  [[nodiscard]] Space get_space(u64 address) const;
  [[nodiscard]] std::optional<FaultKind> check_bounds(const Warp& warp, u64 address,
                                                      i64 bytes) const;
  u8* get_host_pointer(const Warp& warp, int lane, u64 address, PageAccess access);
  [[nodiscard]] i64 get_storage_offset(u64 address) const;
  [[nodiscard]] bool is_freed_row(const ArrayLocation& location) const;
  static PageAccess get_page_access(const Op& op) {
    return op.access == AccessKind::load ? PageAccess::read : PageAccess::write;
  }

  // access/executor_cached.cpp: requests that repeat their instruction's pattern.
  bool execute_cached_access(Warp& warp, const Op& op, u32 mask);
  void cache_pattern(const Warp& warp, const Op& op);
  bool move_window(AccessCache& cache, u64 value);
  void add_to_batch(AccessCache& cache, u64 first);
  void report_batch(AccessCache& cache);
  void report_batches();

  // executor_print.cpp: printf and assert.
  u64 read_value(const Warp& warp, int lane, u64 address, int bytes);
  std::string read_string(const Warp& warp, int lane, u64 address);
  void execute_printf(const Warp& warp, int lane, u64 arguments);

  // An array's data for the bounds check, indexed by allocation id.
  struct Bounds {
    u64 start = 0;
    i64 bytes = 0;  // from `start`, if every byte is valid; otherwise 0
    Space space = Space::global;
    const Array* array = nullptr;
  };

  struct NoObserver final : Observer {
    i64 handle_request(const RequestEvent& /*event*/) override { return -1; }
  };

  // Generating a page costs as much as this many steps.
  static constexpr i64 kPageSteps = 128;
  static constexpr i64 kMaxLeaderDistance = 32;  // see AccessCache::set_leader

  const Plan& plan_;
  const Launch& launch_;
  MemoryImage& memory_;
  ExecutorOptions options_;
  NoObserver no_observer_;
  Observer& observer_;
  const Deadline& deadline_ = options_.deadline;
  bool tracks_dependencies_;
  bool reports_sync_events_;
  std::array<Bounds, std::size_t{2} * kAllocationIdCount> bounds_{};
  std::vector<AccessPattern> patterns_;     // by site
  std::vector<AccessCache> access_caches_;  // by site
  std::vector<AccessCache*> batching_caches_;
  u64 first_step_ = 0;              // of the running lane group, for AccessCache::try_execute
  std::uintptr_t shared_base_ = 0;  // the address of `block_.shared_memory`
  std::map<int, std::vector<int>> sites_after_;  // by barrier
  std::array<std::vector<u32>, 3> thread_indices_;
  std::vector<std::unique_ptr<Storage>> storage_pool_;
  BlockState block_;         // the running block; `resume_block` swaps its argument in and out
  i64 remaining_steps_ = 0;  // of the current `resume_block`
  execution::Residency residency_;
  bool starts_awaited_blocks_ = true;
  i64 last_run_block_ = -1;
  i64 started_block_count_ = 0;
  i64 ended_block_count_ = 0;
  std::vector<Fault> faults_;
  std::string printf_output_;
  int skipped_barrier_line_ = 0;
};

}  // namespace wg
