// The host copies back bytes that no copy, memset or kernel has written.
#include "analysis/element_names.hpp"
#include "base/text.hpp"
#include "runtime/rules/rules.hpp"

namespace wg {

std::optional<HostFinding> diagnose_unwritten_copy(const IncidentContext& context) {
  const auto* copy = context.find_evidence<UnwrittenCopy>();
  const int allocation = copy != nullptr ? context.record.find_allocation(copy->address) : -1;
  if (allocation < 0) return std::nullopt;
  const auto offset =
      static_cast<i64>(copy->address - context.record.allocations[allocation].address);
  const LaunchRecord* launch = copy->launch >= 0 ? &context.record.launches[copy->launch] : nullptr;
  const Element* element =
      copy->array >= 0 ? &launch->launch->arrays[copy->array].element : nullptr;
  const bool has_elements =
      element != nullptr && element->bytes > 1 && copy->bytes % element->bytes == 0;
  HostFinding finding = context.make_finding(
      FindingKind::unwritten_output,
      std::format("{} copies back {} of {} that nothing has written", context.incident.call_name,
                  has_elements ? format_element_count(*element, copy->bytes / element->bytes)
                               : format_count(copy->bytes, "byte"),
                  context.format_allocation(allocation)),
      std::format(
          "The first is {} {}, which holds whatever was there before. {}",
          has_elements ? "element" : "byte",
          format_integer(has_elements ? offset / element->bytes : offset),
          launch != nullptr
              ? std::format(
                    "'{}'{} writes other parts: check that its grid is rounded up, and its row "
                    "stride. If the gap is intended, clear the array with cudaMemset first.",
                    launch->kernel, context.format_line_suffix(launch->location))
              : "No kernel has written this allocation: check the pointer, and the launch."),
      copy->address);
  finding.severity = Severity::advice;
  finding.launch = copy->launch;
  finding.array = copy->array;
  return finding;
}

}  // namespace wg
