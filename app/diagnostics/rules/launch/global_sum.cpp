// A running total that is stored to global memory in every iteration.
#include <algorithm>

#include "diagnostics/rules/rules.hpp"

namespace wg {

void detect_global_sum(LaunchContext& context, const BlockTrace& trace) {
  const Launch& launch = context.prepared.launch;
  const WarpTrace& warp = trace.warps[0];
  std::map<u64, int> stores;
  for (i64 index = 0; index < std::ssize(warp.requests); ++index) {
    const Request& request = warp.requests[index];
    if (request.space != Space::global || request.faulted != 0 ||
        context.prepared.get_program().sites[request.site].kind != AccessKind::store)
      continue;
    const u64 address = request.addresses[request.get_first_lane()];
    if (++stores[address] != 4) continue;
    // In-place algorithms also return to an address, but with barriers or other lanes between.
    const auto has_other_address = [&](const Request& other) {
      return context.prepared.get_program().sites[other.site].line ==
                 context.prepared.get_program().sites[request.site].line &&
             get_allocation_id(other.addresses[other.get_first_lane()]) ==
                 get_allocation_id(address) &&
             other.addresses != request.addresses;
    };
    if (std::ranges::any_of(std::span(warp.requests).first(index), has_other_address)) continue;
    Finding finding = make_request_finding(context.prepared, trace, {0, 0, index},
                                           FindingKind::global_sum, Severity::advice);
    finding.headline = std::format("Each thread writes the same element of '{}' again and again",
                                   launch.arrays[finding.array].name);
    finding.cause =
        "A running total in global memory is stored on every pass. Keep it in a local variable "
        "and store it once.";
    const auto waste =
        static_cast<double>(context.totals.traffic[finding.array][1].requested_sectors -
                            context.totals.traffic[finding.array][1].block_sectors);
    context.add_finding(std::move(finding), waste);
    return;
  }
}

}  // namespace wg
