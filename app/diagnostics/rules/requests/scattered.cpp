// Lanes whose addresses have no regular stride.
#include <algorithm>
#include <ranges>

#include "analysis/array_grid.hpp"
#include "diagnostics/rules/rules.hpp"
#include "launch/lanes.hpp"

namespace wg {
namespace {

// Sorts this instruction's addresses over the whole block, and reassigns them to warps in order.
std::string describe_sorted_indices(const RequestContext& context) {
  std::vector<u64> addresses;
  for (const WarpTrace& warp : context.trace.warps) {
    if (const Request* request =
            find_matching_request(context.warp, context.request_id.request, warp))
      for_each_lane(request->mask,
                    [&](int lane) { addresses.push_back(request->addresses[lane]); });
  }
  std::ranges::sort(addresses);
  i64 worst_sectors = 0;
  for (const auto lanes : addresses | std::views::chunk(kWarpSize)) {
    Request sorted = context.request;
    std::ranges::copy(lanes, sorted.addresses.begin());
    sorted.mask = static_cast<u32>((u64{1} << lanes.size()) - 1);
    worst_sectors = std::max(worst_sectors,
                             compute_traced_cost(context.prepared.get_program(), sorted).sectors);
  }
  return 4 * worst_sectors <= 3 * context.cost.sectors
             ? std::format("Sorted within the block, they would need at most {}.", worst_sectors)
             : "Lanes share a sector only where their values are close together.";
}

}  // namespace

std::optional<Finding> diagnose_scattered_access(const RequestContext& context) {
  if (context.get_lane_stride()) return std::nullopt;
  const Request* parent = context.warp.find_request(context.request.parent);
  const int source = parent == nullptr ? -1 : get_array_index(context.prepared.launch, *parent);
  // Lanes that are partly masked by a branch, or permuted, may still be close together.
  if (context.cost.sectors <= ceil_div(kWarpSize * context.site.bytes, kSectorBytes) + 1)
    return std::nullopt;
  return context.make_finding(
      FindingKind::scattered,
      source < 0 ? std::format("The lanes are scattered over {} sectors of 32 "
                               "bytes, with no even step between them.",
                               context.cost.sectors)
                 : std::format("The values in '{}' send the lanes to {} different "
                               "sectors. {}",
                               context.prepared.launch.arrays[source].name, context.cost.sectors,
                               describe_sorted_indices(context)));
}

}  // namespace wg
