// Excess in the totals that no traced request shows.
#include <algorithm>

#include "diagnostics/rules/rules.hpp"

namespace wg {

std::vector<int> list_unexplained_sites(const LaunchContext& context) {
  std::vector<int> sites;
  for (int site = 0; site < std::ssize(context.totals.sites); ++site) {
    Cost cost = context.get_site_cost(site);
    // Summed over requests, the unavoidable rest of a partly used sector would count as excess.
    cost.requested_bytes = std::max(cost.requested_bytes, cost.min_sectors * kSectorBytes);
    if (!context.wasteful_sites.contains(site) && has_significant_excess(cost))
      sites.push_back(site);
  }
  return sites;
}

void detect_unexplained_waste(LaunchContext& context) {
  for (const int site : list_unexplained_sites(context)) {
    const int line = context.prepared.get_program().sites[site].line;
    if (std::ranges::any_of(context.wasteful_sites, [&](int other) {
          return context.prepared.get_program().sites[other].line == line;
        }))
      continue;
    context.add_finding(
        {.kind = FindingKind::unexplained_waste,
         .severity = Severity::note,
         .line = line,
         .headline = "This line takes more sectors or wavefronts than it needs",
         .cause = "The totals show it, but the requests that were traced do not. It happens in "
                  "other blocks, or in later passes of a loop."},
        static_cast<double>(compute_excess(context.get_site_cost(site))));
  }
}

}  // namespace wg
