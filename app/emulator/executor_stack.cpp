// CUDA sizes a thread's stack for the kernel's calls, unless they recurse. Then the stack has
// cudaLimitStackSize bytes. ptxas decides the size of each frame, so the executor keeps a
// lower bound, which proves an overflow, and an estimate, which only warns of one.
#include "base/limits.hpp"
#include "emulator/executor.hpp"

namespace wg {
namespace {

// From compute capability 7.0 on, a function that calls another saves this in its frame.
constexpr i64 kReturnAddressBytes = 8;
// With the live registers, this covers the frames that `ptxas -v` reports for small functions.
constexpr i64 kEstimatedOverheadBytes = 32;

}  // namespace

bool Executor::check_stack(const Warp& warp, const Op& op, CallFrame& caller, bool is_recursive) {
  const Call& call = *caller.call;
  caller.estimated_stack_bytes =
      kEstimatedOverheadBytes + call.live_register_bytes + call.callee_local_bytes +
      (warp.call_stack.empty() ? plan_.program->frame_bytes
                               : warp.call_stack.back().estimated_stack_bytes);
  if (!warp.call_stack.empty()) {
    // The innermost call may return without touching its frame, so a frame counts once it calls.
    const CallFrame& outer = warp.call_stack.back();
    caller.min_recursion_bytes = outer.min_recursion_bytes;
    if (const bool is_outer_recursive = !outer.registers.empty(); is_outer_recursive) {
      caller.min_recursion_bytes +=
          outer.call->callee_local_bytes +
          (plan_.program->has_independent_scheduling ? kReturnAddressBytes : 0);
    }
  }
  const bool overflows = caller.min_recursion_bytes > limits::kDefaultStackBytes;
  const auto report_fault = [&](FaultKind kind, LimitCause cause, i64 stack_bytes) {
    record_fault({.kind = kind,
                  .thread = warp.index * kWarpSize + std::countr_zero(caller.resume.mask),
                  .line = op.line,
                  .limit_cause = cause,
                  .call_depth = std::ssize(warp.call_stack) + 1,
                  .stack_bytes = stack_bytes});
  };
  if (std::ssize(warp.call_stack) >= limits::kMaxCallDepth ||
      warp.frame + call.caller_frame_bytes + call.callee_frame_bytes >
          limits::kMaxThreadStackBytes) {
    report_fault(overflows ? FaultKind::stack_overflow : FaultKind::emulation_limit,
                 LimitCause::call_depth, caller.min_recursion_bytes);
    return false;
  }
  if (overflows) {
    report_fault(FaultKind::stack_overflow, LimitCause::stack_lower_bound,
                 caller.min_recursion_bytes);
  } else if (is_recursive && caller.estimated_stack_bytes > limits::kDefaultStackBytes) {
    report_fault(FaultKind::stack_size, LimitCause::stack_estimate, caller.estimated_stack_bytes);
  }
  return true;
}

}  // namespace wg
