// An access whose address is not a multiple of its size.
#include "analysis/element_names.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {

std::optional<Finding> diagnose_misaligned(const FaultContext& context) {
  if (!context.location || context.fault.kind != FaultKind::misaligned) return std::nullopt;
  const Launch& launch = context.prepared.launch;
  const std::string access = context.describe_access(format_location(launch, *context.location));
  const i64 bytes = context.get_site().bytes;
  return context.make_finding(access + " at a misaligned address",
                              std::format("An access of {0} bytes must start at a multiple of {0}, "
                                          "and this one starts {1} past one. "
                                          "Align the start and the rows, or use a narrower type.",
                                          bytes, context.fault.address % bytes));
}

}  // namespace wg
