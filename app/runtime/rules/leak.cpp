// Allocations that are still live when a program exits.
#include "base/text.hpp"
#include "runtime/rules/rules.hpp"

namespace wg {

std::optional<HostFinding> diagnose_leaks(const ProgramRecord& record) {
  const auto has_failed = [](const Incident& incident) {
    const auto* failure = std::get_if<FailedCall>(&incident.evidence);
    return failure != nullptr && failure->is_sticky;
  };
  // After a kernel's failure nothing can be freed.
  if (record.end != RunEnd::exited || std::ranges::any_of(record.incidents, has_failed))
    return std::nullopt;
  const AllocationRecord* first = nullptr;
  i64 leak_count = 0;
  i64 leaked_bytes = 0;
  for (const AllocationRecord& allocation : record.allocations) {
    if (allocation.is_freed || allocation.is_symbol || allocation.is_internal ||
        allocation.is_owned_by_graph)
      continue;
    if (first == nullptr) first = &allocation;
    ++leak_count;
    leaked_bytes += allocation.bytes;
  }
  if (first == nullptr) return std::nullopt;

  const Incident incident{.location = first->location, .call = first->call};
  const IncidentContext context{record, incident};
  const std::string name =
      first->name.empty() ? "This allocation" : std::format("'{}'", first->name);
  HostFinding finding = context.make_finding(
      FindingKind::leak,
      leak_count == 1 ? std::format("{} is never freed", name)
                      : std::format("{} and {} are never freed", name,
                                    format_count(leak_count - 1, "other allocation")),
      std::format("That is {}, which the driver reclaims at exit. Call {} once the memory is no "
                  "longer needed.",
                  format_bytes(leaked_bytes), get_deallocator_name(*first)),
      first->address);
  finding.severity = Severity::note;
  return finding;
}

}  // namespace wg
