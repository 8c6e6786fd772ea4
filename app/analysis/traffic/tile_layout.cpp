#include "analysis/traffic/tile_layout.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/limits.hpp"
#include "launch/lanes.hpp"

namespace wg {
namespace {

constexpr i64 kBankPeriodBytes = i64{kBankCount} * kBankBytes;

struct DistinctRequest {
  const Request* request = nullptr;
  i64 count = 0;
};

// Loops repeat the same shared addresses, so each is replayed once.
std::vector<DistinctRequest> collect_requests(const PreparedLaunch& prepared,
                                              const BlockTrace& trace, int array_index) {
  const auto is_before = [](const Request* left, const Request* right) {
    return std::tie(left->site, left->mask, left->addresses) <
           std::tie(right->site, right->mask, right->addresses);
  };
  std::map<const Request*, i64, decltype(is_before)> counts;
  for (const WarpTrace& warp : trace.warps) {
    for (const Request& request : warp.requests) {
      if (request.space == Space::shared && request.faulted == 0 &&
          locate_address(prepared.launch, request.addresses[request.get_first_lane()]).array ==
              array_index)
        ++counts[&request];
    }
  }
  std::vector<DistinctRequest> requests;
  requests.reserve(counts.size());
  for (const auto& [request, count] : counts) requests.push_back({request, count});
  return requests;
}

// Nothing if `layout` is invalid, or as soon as a conflict exceeds `max_degree` or the sum exceeds
// `max_wavefronts`.
std::optional<LayoutCost> replay_requests(const PreparedLaunch& prepared,
                                          const std::vector<DistinctRequest>& requests,
                                          const TileLayout& layout, i64 max_wavefronts,
                                          i64 max_degree = kWarpSize) {
  LayoutCost total{layout};
  for (const auto& [request, count] : requests) {
    const auto cost = replay_request(prepared, *request, layout);
    if (!cost) return std::nullopt;
    total.wavefronts += count * cost->wavefronts;
    if (total.wavefronts > max_wavefronts || cost->conflict_degree > max_degree)
      return std::nullopt;
    if (cost->conflict_degree <= total.conflict_degree) continue;
    total.conflict_degree = cost->conflict_degree;
    total.conflict_line = cost->conflict_line;
  }
  return total;
}

i64 get_max_row_length(const PreparedLaunch& prepared, const Array& tile) {
  i64 free_bytes = limits::kMaxStaticSharedBytes;
  for (const Variable& variable : prepared.get_kernel().signature.variables) {
    if (variable.space == Space::shared) free_bytes -= variable.bytes;
  }
  return tile.shape.x + free_bytes / (tile.get_row_count() * tile.element.bytes);
}

// The shortest power of two that holds every column in use.
i64 get_swizzle_row_length(const PreparedLaunch& prepared, const Array& tile,
                           const std::vector<DistinctRequest>& requests) {
  i64 end_byte = 1;
  for (const DistinctRequest& entry : requests) {
    for_each_lane(entry.request->mask, [&](int lane) {
      end_byte =
          std::max(end_byte, locate_address(prepared.launch, entry.request->addresses[lane]).byte +
                                 prepared.get_program().sites[entry.request->site].bytes);
    });
  }
  return static_cast<i64>(std::bit_ceil(static_cast<u64>(ceil_div(end_byte, tile.element.bytes))));
}

}  // namespace

std::optional<LayoutCost> replay_request(const PreparedLaunch& prepared, const Request& request,
                                         const TileLayout& layout) {
  const Launch& launch = prepared.launch;
  const Site& site = prepared.get_program().sites[request.site];
  const Array& tile =
      launch.arrays[locate_address(launch, request.addresses[request.get_first_lane()]).array];
  const i64 element_bytes = tile.element.bytes;
  // Less alignment splits an access that ptxas merged.
  const auto offset_bits =
      static_cast<u64>(layout.row_length * element_bytes | layout.swizzle_step * element_bytes);
  const i64 part_bytes = std::min(site.bytes, i64{1} << std::countr_zero(offset_bits));
  if (part_bytes < site.bytes && !site.instruction.merged) return std::nullopt;
  LayoutCost cost{.layout = layout, .conflict_line = site.line};
  for (i64 part_offset = 0; part_offset < site.bytes; part_offset += part_bytes) {
    LaneAddresses addresses{};
    for_each_lane(request.mask, [&](int lane) {
      const ArrayLocation location = locate_address(launch, request.addresses[lane] + part_offset);
      const i64 column =
          location.byte / element_bytes ^
          location.row / layout.swizzle_rows * layout.swizzle_step % layout.row_length;
      addresses[lane] = tile.start_bytes + location.byte % element_bytes +
                        (location.row * layout.row_length + column) * element_bytes;
    });
    // Lanes of an atomic that share a word take turns in any layout.
    const AccessKind kind = site.kind == AccessKind::atomic ? AccessKind::store : site.kind;
    const Wavefronts wavefronts = compute_wavefronts(addresses, request.mask, part_bytes, kind);
    cost.wavefronts += wavefronts.count;
    cost.conflict_degree =
        std::max(cost.conflict_degree, ceil_div(i64{wavefronts.count}, i64{wavefronts.min_count}));
  }
  return cost;
}

LayoutSearch search_tile_layouts(const PreparedLaunch& prepared, const BlockTrace& trace,
                                 int array_index) {
  const Array& tile = prepared.launch.arrays[array_index];
  const std::vector<DistinctRequest> requests = collect_requests(prepared, trace, array_index);
  const auto current =
      replay_requests(prepared, requests, {tile.shape.x}, std::numeric_limits<i64>::max());
  if (!current) return {};
  const i64 max_row_length = get_max_row_length(prepared, tile);
  const i64 period = kBankPeriodBytes / std::gcd(kBankPeriodBytes, tile.element.bytes);
  const i64 last_length = std::min(tile.shape.x + period, max_row_length);
  LayoutSearch search;
  for (i64 length = tile.shape.x + 1; length <= last_length; ++length) {
    search.padding = replay_requests(prepared, requests, {length}, current->wavefronts, 1);
    if (search.padding) return search;
  }
  // Longer rows cost memory, so each must save a tenth of the wavefronts.
  for (i64 length = tile.shape.x + 1; length <= last_length; ++length) {
    const i64 max_wavefronts = search.padding.value_or(*current).wavefronts * 9 / 10;
    if (const auto cost = replay_requests(prepared, requests, {length}, max_wavefronts))
      search.padding = cost;
  }
  const i64 length = get_swizzle_row_length(prepared, tile, requests);
  for (i64 step = 1; step < std::min(length, period) && length <= max_row_length; step *= 2) {
    for (i64 rows = 1; rows < std::min<i64>(tile.get_row_count(), kWarpSize); rows *= 2) {
      if (!replay_requests(prepared, requests, {length, step, rows}, current->wavefronts, 1))
        continue;
      search.swizzle = {length, step, rows};
      return search;
    }
  }
  return search;
}

}  // namespace wg
