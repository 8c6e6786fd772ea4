// Atomics that are serialised because lanes update the same address or bank.
#include "base/text.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {

std::optional<Finding> diagnose_atomic_contention(const RequestContext& context) {
  if (context.request.space == Space::shared) {
    if (context.site.kind != AccessKind::atomic) return std::nullopt;
    Finding finding = context.make_finding(
        FindingKind::atomic_contention,
        "Lanes that update the same word, or the same bank, take turns.", Severity::note);
    finding.headline = std::format("This atomic takes {} turns", context.cost.wavefronts);
    return finding;
  }
  if (2 * context.cost.replays < compute_excess(context.cost)) return std::nullopt;
  Finding finding = context.make_finding(
      FindingKind::atomic_contention,
      std::format("Lanes that update the same element of '{}' take turns. Combine their values "
                  "first, with shuffles or in shared memory, and let one thread update it.",
                  context.array.name));
  finding.headline =
      std::format("This atomic visits {} {} times", format_count(context.cost.sectors, "sector"),
                  context.cost.get_hardware_sectors());
  return finding;
}

}  // namespace wg
