// An access through a pointer that leads to no array or to a freed one, or outside a local array.
#include "diagnostics/rules/rules.hpp"

namespace wg {

std::optional<Finding> diagnose_invalid_pointer(const FaultContext& context) {
  const Fault& fault = context.fault;
  if (fault.kind == FaultKind::use_after_free) {
    return context.make_finding(context.describe_access("memory that has been freed"),
                                "Free an allocation only after the last launch that uses it.");
  }
  if (!fault.is_access() || context.location) return std::nullopt;
  if (fault.kind == FaultKind::host_pointer) {
    return context.make_finding(
        context.describe_access(std::format("{:#x}, which is in host memory", fault.address)),
        "Copy the data to memory from cudaMalloc and pass that. A pointer inside a table or a "
        "struct must be a device pointer too.");
  }
  if (get_allocation_id(fault.address) == kLocalAllocationId) {
    return context.make_finding(context.describe_access("outside one of its own local arrays"),
                                "Check the index against the array's size.");
  }
  return context.make_finding(
      context.describe_access(fault.address < 4096 ? "through a null pointer"
                                                   : "through a pointer that leads to no array"),
      "The pointer was never set, was cut down to an int, or is data read as a pointer.");
}

}  // namespace wg
