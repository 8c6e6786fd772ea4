// A site whose count on a GPU depends on choices of ptxas that are not modelled.
#include "diagnostics/rules/rules.hpp"

namespace wg {

void detect_count_caveat(LaunchContext& context, int site) {
  const Site& site_info = context.prepared.get_program().sites[site];
  if (site_info.caveat.empty() || context.get_site_cost(site).requests == 0) return;
  context.add_finding({.kind = FindingKind::count_may_differ,
                       .severity = Severity::note,
                       .line = site_info.line,
                       .headline = "A GPU's count can differ here",
                       .cause = site_info.caveat});
}

void detect_texture_access(LaunchContext& context) {
  const std::vector<int>& lines = context.prepared.get_program().texture_lines;
  if (lines.empty()) return;
  context.add_finding({.kind = FindingKind::count_may_differ,
                       .severity = Severity::note,
                       .line = lines[0],
                       .headline = "Texture and surface accesses are not counted",
                       .cause = "Their values are computed, but a GPU stores arrays in a layout of "
                                "its own. They are not in the totals or the views, and are not "
                                "checked for races."});
}

}  // namespace wg
