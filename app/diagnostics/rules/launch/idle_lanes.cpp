// Warps with many inactive lanes, because of the block size or of branches.
#include "base/text.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {

void detect_idle_lanes(LaunchContext& context) {
  const Launch& launch = context.prepared.launch;
  const i64 threads = launch.block.get_count();
  const i64 lanes = i64{launch.get_warps_per_block()} * kWarpSize;
  const Cost& total = context.total_cost;
  if (context.prepared.sources.guessed.contains("block") || total.requests == 0) return;
  const double waste = static_cast<double>(total.requests) - compute_ratio(total.lanes, kWarpSize);
  if (10 * threads <= 9 * lanes && launch.grid.get_count() * threads > 1) {
    context.add_finding(
        {.kind = FindingKind::idle_lanes,
         .headline = std::format("{} of every {} lanes have no thread", lanes - threads, lanes),
         .cause = std::format(
             "A block of {} still takes {} of 32 lanes. Make its size a multiple of 32.",
             format_count(threads, "thread"),
             format_count(launch.get_warps_per_block(), "whole warp"))},
        waste);
  } else if (total.requests >= 64 && threads > 1 &&
             5 * total.lanes <= 3 * total.requests * kWarpSize &&
             !context.prepared.sources.guessed.contains("grid")) {
    context.add_finding(
        {.kind = FindingKind::idle_lanes,
         .severity = Severity::note,
         .headline = std::format("On average {} of 32 lanes take part in a request",
                                 format_short_number(compute_ratio(total.lanes, total.requests))),
         .cause = "Branches leave the others idle. Give the work to neighbouring threads, so "
                  "that whole warps rest."},
        waste);
  }
}

}  // namespace wg
