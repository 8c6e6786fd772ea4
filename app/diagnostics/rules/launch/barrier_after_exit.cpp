// A barrier that some threads skip by exiting.
#include "diagnostics/rules/rules.hpp"

namespace wg {

void detect_barrier_after_exit(LaunchContext& context) {
  if (context.totals.skipped_barrier_line <= 0) return;
  context.add_finding({.kind = FindingKind::barrier_after_exit,
                       .severity = Severity::note,
                       .line = context.totals.skipped_barrier_line,
                       .headline = "Some threads leave without reaching this barrier",
                       .cause = "GPUs do not wait for threads that have exited, but those threads "
                                "do not do their share of what "
                                "the barrier waits for."});
}

}  // namespace wg
