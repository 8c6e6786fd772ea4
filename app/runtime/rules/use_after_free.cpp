// A kernel, a copy, a second free or the host code uses an allocation that has been freed.
#include "runtime/rules/rules.hpp"

namespace wg {

std::optional<HostFinding> diagnose_use_after_free(const IncidentContext& context) {
  constexpr FindingKind kKind = FindingKind::use_after_free;
  const auto explain_free = [&](int allocation, std::string_view fix) {
    const AllocationRecord& freed = context.record.allocations[allocation];
    return std::format("It was allocated{} and freed{}. {}",
                       context.format_line_suffix(freed.location),
                       context.format_line_suffix(freed.free_location), fix);
  };
  constexpr std::string_view kFreeLater = "Free it after its last use.";

  if (const auto* fault = context.find_evidence<KernelFault>();
      fault != nullptr && fault->fault.kind == FaultKind::use_after_free) {
    const int allocation = context.record.find_allocation(fault->address);
    if (allocation < 0) return std::nullopt;
    return context.make_kernel_finding(
        *fault, kKind,
        std::format("{} {}, which has been freed", context.describe_access(*fault),
                    context.format_allocation(allocation)),
        explain_free(allocation,
                     context.describe_origin(*fault) + " after that. " + std::string(kFreeLater)));
  }
  if (const auto* copy = context.find_evidence<CopyMistake>();
      copy != nullptr && copy->problem == CopyProblem::freed) {
    return context.make_finding(
        kKind,
        std::format("{} {} {}, which has been freed", context.incident.call_name,
                    copy->is_destination ? "writes" : "reads",
                    context.format_allocation(copy->allocation)),
        explain_free(copy->allocation, kFreeLater), copy->address);
  }
  if (const auto* free = context.find_evidence<InvalidFree>(); free != nullptr && free->was_freed) {
    return context.make_finding(
        kKind,
        std::format("{} frees {} a second time", context.incident.call_name,
                    context.format_allocation(free->allocation)),
        explain_free(free->allocation,
                     "Free it once. If a destructor frees it, look for a copy of the object, such "
                     "as a kernel's argument."),
        free->address);
  }
  if (const auto* crash = context.find_evidence<HostCrash>()) {
    const int allocation = context.record.find_allocation(crash->address);
    if (allocation < 0) return std::nullopt;
    const AllocationRecord& target = context.record.allocations[allocation];
    if (!target.is_freed || !target.is_host_visible() || !is_device_address(crash->address))
      return std::nullopt;
    return context.make_finding(
        kKind,
        std::format("The host {} {}, which has been freed", crash->is_write ? "writes" : "reads",
                    context.format_allocation(allocation)),
        explain_free(allocation, kFreeLater), crash->address);
  }
  return std::nullopt;
}

}  // namespace wg
