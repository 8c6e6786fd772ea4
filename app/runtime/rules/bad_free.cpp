// A pointer is freed by the wrong function, or is not the start of an allocation. Only a leak
// follows, so this is advice.
#include "base/text.hpp"
#include "runtime/rules/rules.hpp"

namespace wg {
namespace {

std::string describe_cause(const IncidentContext& context, const InvalidFree& free) {
  if (free.allocation < 0) {
    return context.record.classify_address(free.address) == AddressRegion::invalid
               ? "The pointer was never set."
               : std::format(
                     "It points into {}. Pass the pointer that CUDA returned, without &; "
                     "memory from malloc or new needs free or delete.",
                     context.describe_host_region(free.address));
  }
  const AllocationRecord& allocation = context.record.allocations[free.allocation];
  const std::string name = context.format_allocation(free.allocation);
  if (allocation.is_symbol) return std::format("{} is a variable, which is never freed.", name);
  if (allocation.address != free.address) {
    return std::format("It points {} bytes into {}. Pass the pointer that {} returned.",
                       format_integer(static_cast<i64>(free.address - allocation.address)), name,
                       get_allocator_name(allocation));
  }
  return std::format("{} came from {}, so free it with {}.", name, get_allocator_name(allocation),
                     get_deallocator_name(allocation));
}

}  // namespace

std::optional<HostFinding> diagnose_bad_free(const IncidentContext& context) {
  const auto* free = context.find_evidence<InvalidFree>();
  if (free == nullptr) return std::nullopt;
  HostFinding finding =
      context.make_finding(FindingKind::ignored_error,
                           std::format("{} fails, and frees nothing", context.incident.call_name),
                           describe_cause(context, *free), free->address);
  finding.severity = Severity::advice;
  return finding;
}

}  // namespace wg
