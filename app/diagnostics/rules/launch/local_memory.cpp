// A load from a thread's local memory.
#include <algorithm>

#include "diagnostics/rules/rules.hpp"

namespace wg {

void detect_local_memory(LaunchContext& context, int site) {
  const Site& site_info = context.prepared.get_program().sites[site];
  if (site_info.kind != AccessKind::load ||
      context.totals.sites[site][static_cast<int>(Space::local)].requests == 0)
    return;
  // printf passes its arguments in local memory.
  if (std::ranges::contains(context.prepared.plan.ops, Op::Kind::print, &Op::kind)) return;
  context.add_finding(
      {.kind = FindingKind::local_memory,
       .severity = Severity::note,
       .line = site_info.line,
       .headline = "This reads a thread's local memory",
       .cause =
           "An array with a varying index cannot stay in registers. The assembler has the last "
           "word on local memory, so it is not drawn."});
}

}  // namespace wg
