// What went wrong in a run, and where.
#pragma once

#include <string>
#include <vector>

#include "base/numbers.hpp"
#include "emulator/fault_kind.hpp"

namespace wg {

// Why a loop or a recursion was reported. The stack's causes come last, from the least severe.
enum class LimitCause : u8 {
  none,
  repeated_state,      // everything that the loop's branches depend on has repeated
  no_exit,             // no path leads from the loop to the end of the thread
  warp_deadlock,       // a lane waits for a lane of its warp, with no independent thread scheduling
  block_deadlock,      // every resident block waits, and so the remaining blocks never start
  unscheduled_thread,  // the loop waits for a thread that only a GPU would run meanwhile
  step_count,          // limits::kMaxWarpSteps, with no evidence that the loop is infinite
  stack_estimate,      // the recursion may need more than limits::kDefaultStackBytes
  stack_lower_bound,   // it needs more, whatever frames ptxas allocates
  call_depth,          // limits::kMaxCallDepth or limits::kMaxThreadStackBytes
};

// Anything that keeps a launch off the GPU. Not all are certain: see `is_certain`.
struct Fault {
  FaultKind kind = FaultKind::out_of_bounds;
  i64 block = 0;
  int thread = 0;
  int line = 0;
  int site = -1;
  u64 address = 0;
  std::string detail;
  LimitCause limit_cause = LimitCause::none;
  i64 call_depth = 0;
  i64 stack_bytes = 0;  // the estimate or the lower bound, as `limit_cause` says

  [[nodiscard]] bool is_access() const { return site >= 0; }
  // After a bad access the lane reads zero and goes on, and the emulator's stack is larger than
  // CUDA's default. Anything else ends the launch.
  [[nodiscard]] bool is_fatal() const {
    return !is_access() && limit_cause != LimitCause::stack_estimate &&
           limit_cause != LimitCause::stack_lower_bound;
  }
  // False if the kernel may well be correct.
  [[nodiscard]] bool is_certain() const {
    return kind != FaultKind::emulation_limit && kind != FaultKind::stack_size;
  }
};

// Keeps the first fault of each kind, and of the stack's faults only the most severe.
void add_fault(std::vector<Fault>& faults, Fault fault);

}  // namespace wg
