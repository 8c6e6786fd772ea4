// A long launch with too few blocks to occupy a GPU.
#include <algorithm>

#include "base/text.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {

void detect_few_blocks(LaunchContext& context) {
  const Launch& launch = context.prepared.launch;
  constexpr i64 kMinBlocks = 64;
  constexpr i64 kMinRequests = 20'000;
  const i64 blocks = launch.grid.get_count();
  if (blocks >= kMinBlocks ||
      context.total_cost.requests < kMinRequests * std::max<i64>(blocks / 8, 1) ||
      context.prepared.sources.guessed.contains("grid"))
    return;
  if (launch.block.get_count() == 1 && !context.dependent_sites.empty()) return;
  context.add_finding(
      {.kind = FindingKind::few_blocks,
       .headline = blocks * launch.block.get_count() == 1
                       ? "One thread does all the work"
                       : std::format("Only {} for all this work", format_count(blocks, "block")),
       .cause = "A block runs on one multiprocessor, and a GPU has tens to over a hundred. Give "
                "each thread less, and launch more blocks."},
      static_cast<double>(context.total_cost.min_sectors));
}

}  // namespace wg
