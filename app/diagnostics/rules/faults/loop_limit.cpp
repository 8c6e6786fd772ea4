// A loop that does not end, or that passes the emulator's step limit.
#include "base/limits.hpp"
#include "base/text.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {

std::optional<Finding> diagnose_loop_limit(const FaultContext& context) {
  const Fault& fault = context.fault;
  if (fault.limit_cause == LimitCause::none || fault.limit_cause >= LimitCause::stack_estimate)
    return std::nullopt;
  const std::string& thread_name = context.thread_name;
  Finding finding = context.make_finding();
  if (!fault.is_certain()) finding.severity = Severity::note;
  finding.headline = thread_name + " does not finish";
  if (fault.limit_cause == LimitCause::repeated_state) {
    finding.cause =
        "Every value that this loop's condition depends on has repeated, so the loop is endless. "
        "Check that its counter moves and can reach its end, or that some thread writes the value "
        "that it waits for.";
  } else if (fault.limit_cause == LimitCause::no_exit) {
    finding.cause =
        "The compiled loop has no exit: its condition never changes, as with i >= 0 for an "
        "unsigned i. Check that its counter moves and can reach its end.";
  } else if (fault.limit_cause == LimitCause::warp_deadlock) {
    finding.headline += ": its warp deadlocks";
    finding.cause =
        "Before compute capability 7.0 there is no independent thread scheduling: the other lanes "
        "of the warp wait until this one leaves the loop, so they never release the lock or set "
        "the flag that it waits for. Let only one lane of each warp take the lock, or use atomics "
        "with no lock.";
  } else if (fault.limit_cause == LimitCause::block_deadlock) {
    finding.headline += ": the grid deadlocks";
    finding.cause =
        "As many blocks as an H100 holds at a time are waiting, so the remaining blocks never "
        "start. If this is a barrier for the whole grid, launch no more blocks than fit, as "
        "cudaOccupancyMaxActiveBlocksPerMultiprocessor reports, or end the kernel here and launch "
        "a second one. If it is a lock, check that it is released.";
  } else if (fault.limit_cause == LimitCause::unscheduled_thread) {
    finding.headline = thread_name + " waits for a thread that the emulator cannot run meanwhile";
    finding.cause =
        "The emulator runs one function call of a warp at a time, and switches blocks only in a "
        "loop that itself polls memory, so the launch was not checked further. On a GPU the loop "
        "ends only if that thread runs at the same time. If this is a lock, check that it is "
        "released.";
  } else {
    finding.headline = thread_name + " is still running at the emulator's limit";
    finding.cause = std::format(
        "Its warp has made {} steps. The loop may yet end, but the launch was not checked further. "
        "Use a smaller size, and check that the loop's counter can reach its end.",
        format_integer(limits::kMaxWarpSteps));
    if (context.prepared.launch.grid.get_count() * context.prepared.launch.block.get_count() == 1) {
      finding.severity = Severity::advice;
      finding.cause += " One thread does all the work: launch more, and give each a part.";
    }
  }
  return finding;
}

}  // namespace wg
