// A barrier that only some threads of the block reach.
#include "diagnostics/rules/rules.hpp"

namespace wg {

std::optional<Finding> diagnose_divergent_barrier(const FaultContext& context) {
  if (context.fault.kind != FaultKind::divergent_barrier) return std::nullopt;
  Finding finding = context.make_finding();
  finding.headline = std::format("Only {} of {} threads reach this barrier", context.fault.address,
                                 context.prepared.launch.block.get_count());
  finding.cause =
      context.thread_name +
      " goes round it. Move __syncthreads() out of the branch, so that the whole block runs it.";
  if (!context.prepared.get_program().has_independent_scheduling)
    finding.cause += " Before compute capability 7.0, that holds for block.sync() too.";
  return finding;
}

}  // namespace wg
