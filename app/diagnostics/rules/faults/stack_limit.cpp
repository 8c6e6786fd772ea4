// A recursion that outgrows CUDA's default stack, or the emulator's call limit.
#include "base/limits.hpp"
#include "base/text.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {

std::optional<Finding> diagnose_stack_limit(const FaultContext& context) {
  const Fault& fault = context.fault;
  if (fault.limit_cause < LimitCause::stack_estimate) return std::nullopt;
  const std::string& thread_name = context.thread_name;
  Finding finding = context.make_finding();
  if (!fault.is_certain()) finding.severity = Severity::note;
  const std::string advice = std::format(
      "CUDA gives a thread {} bytes by default: raise that with "
      "cudaDeviceSetLimit(cudaLimitStackSize, bytes), or use a loop.",
      format_integer(limits::kDefaultStackBytes));
  if (fault.limit_cause == LimitCause::stack_estimate) {
    finding.severity = Severity::advice;
    finding.headline = thread_name + " may run out of stack";
    finding.cause = std::format(
        "At a depth of {} its calls take about {} bytes; the assembler decides the exact size. {}",
        fault.call_depth, format_integer(fault.stack_bytes), advice);
  } else if (fault.limit_cause == LimitCause::stack_lower_bound) {
    finding.headline = thread_name + " runs out of stack";
    finding.cause = std::format("At a depth of {} its calls take at least {} bytes. {}",
                                fault.call_depth, format_integer(fault.stack_bytes), advice);
  } else {
    finding.headline = thread_name + (fault.is_certain() ? " runs out of stack"
                                                         : " passes the emulator's limit on calls");
    finding.cause = std::format(
        "The emulator follows calls to a depth of {} and {} bytes, so the launch was not checked "
        "further. Check that the recursion ends. {}",
        limits::kMaxCallDepth, format_integer(limits::kMaxThreadStackBytes), advice);
  }
  const std::string& source = context.prepared.experiment.source;
  if (source.contains("SetLimit") && source.contains("cudaLimitStackSize")) {
    finding.kind = fault.is_fatal() ? FindingKind::emulation_limit : FindingKind::stack_size;
    finding.severity = Severity::note;
    if (!fault.is_fatal())
      finding.headline = thread_name + " relies on a larger stack than the default";
    finding.cause +=
        " The host code sets that limit, but it was not run, so the size is unchecked.";
  }
  return finding;
}

}  // namespace wg
