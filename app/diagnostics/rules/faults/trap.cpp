// A trap or a failed assertion.
#include "base/text.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {

std::optional<Finding> diagnose_trap(const FaultContext& context) {
  const Fault& fault = context.fault;
  if (!is_one_of(fault.kind, {FaultKind::trap, FaultKind::assert_failed})) return std::nullopt;
  if (fault.kind == FaultKind::trap && !fault.detail.empty())
    return context.make_finding(context.thread_name + " ends the launch with an error",
                                fault.detail);
  return context.make_finding(
      context.thread_name + (fault.kind == FaultKind::trap ? " traps" : " fails an assertion"),
      fault.detail.empty() ? "That ends the launch."
                           : std::format("'{}' is false, which ends the launch.", fault.detail));
}

}  // namespace wg
