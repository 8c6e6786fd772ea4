// An access to host memory.
#include "analysis/element_names.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {

std::optional<Finding> diagnose_host_pointer(const FaultContext& context) {
  if (!context.location || context.fault.kind != FaultKind::host_pointer) return std::nullopt;
  const Launch& launch = context.prepared.launch;
  const std::string access = context.describe_access(format_location(launch, *context.location));
  const Array& array = launch.arrays[context.location->array];
  return context.make_finding(
      access + ", which is in host memory",
      std::format(
          "The kernel was given a host address for '{}'. Copy {} to memory from cudaMalloc and "
          "pass "
          "that. Recent Linux drivers (HMM) run such a kernel, slowly; elsewhere it fails.",
          array.name,
          array.element.is_pointer() ? "the table of pointers itself, not only its rows," : "it"));
}

}  // namespace wg
