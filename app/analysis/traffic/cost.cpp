#include "analysis/traffic/cost.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "launch/lanes.hpp"

namespace wg {
namespace {

constexpr i64 Cost::* kCounts[] = {&Cost::requests,      &Cost::lanes,   &Cost::requested_bytes,
                                   &Cost::used_bytes,    &Cost::sectors, &Cost::min_sectors,
                                   &Cost::replays,       &Cost::lines,   &Cost::wavefronts,
                                   &Cost::min_wavefronts};

// Whether each lane has the address of lane ^ `distance`. An inactive lane counts as equal.
bool has_equal_pairs(const LaneAddresses& addresses, u32 mask, int distance) {
  bool are_equal = true;
  for_each_lane(mask, [&](int lane) {
    are_equal = are_equal && ((mask >> (lane ^ distance) & 1) == 0 ||
                              addresses[lane] == addresses[lane ^ distance]);
  });
  return are_equal;
}

// Lanes that update one address are serialised, and each replay accesses its sectors again. So a
// sector is accessed as often as its most contended address.
i64 count_replays(const LaneAddresses& addresses, u32 mask) {
  LaneAddresses sectors;
  std::array<int, kWarpSize> max_replays{};
  int count = 0;
  i64 replays = 0;
  for_each_lane(mask, [&](int lane) {
    int earlier_count = 0;
    for (int other = 0; other < lane; ++other)
      earlier_count +=
          static_cast<int>(mask >> other & 1) & (addresses[other] == addresses[lane] ? 1 : 0);
    if (earlier_count == 0) return;
    sectors[count] = addresses[lane] / kSectorBytes;
    const auto index = std::ranges::find(sectors, sectors[count]) - sectors.begin();
    count += index == count ? 1 : 0;
    if (earlier_count > max_replays[index])
      replays += earlier_count - std::exchange(max_replays[index], earlier_count);
  });
  return replays;
}

}  // namespace

Cost& Cost::operator+=(const Cost& other) {
#pragma GCC unroll 10
  for (const auto count : kCounts) this->*count += other.*count;
  return *this;
}

Cost Cost::scale_by(double factor) const {
  Cost result;
  for (const auto count : kCounts)
    result.*count = std::llround(static_cast<double>(this->*count) * factor);
  return result;
}

// A group of lanes costs as many wavefronts as the maximum number of distinct words it accesses in
// one bank. The group is the warp up to 4 bytes per lane, a half-warp for 8 and a quarter-warp
// for 16. A load's group size doubles when pairs of lanes share addresses.
Wavefronts compute_wavefronts(const LaneAddresses& addresses, u32 mask, i64 bytes,
                              AccessKind kind) {
  const i64 words = std::max<i64>(bytes / kBankBytes, 1);
  auto group_size = static_cast<int>(kWarpSize / words);
  if (words > 1 && kind == AccessKind::load &&
      (has_equal_pairs(addresses, mask, 1) || has_equal_pairs(addresses, mask, 2)))
    group_size *= 2;
  Wavefronts result;
  for (int first = 0; first < kWarpSize; first += group_size) {
    // A wide access covers an aligned group of banks, so its first bank represents the group.
    std::array<u8, kBankCount> depth{};
    std::array<u32, kBankCount> lanes_by_bank{};
    int distinct_count = 0;
    for_each_lane(mask & static_cast<u32>(((u64{1} << group_size) - 1) << first), [&](int lane) {
      const int bank = get_bank_index(addresses[lane]);
      int same_word_lane = -1;
      for_each_lane(kind == AccessKind::atomic ? 0 : lanes_by_bank[bank], [&](int other) {
        if (addresses[other] / kBankBytes == addresses[lane] / kBankBytes) same_word_lane = other;
      });
      result.by_lane[lane] = same_word_lane >= 0 ? result.by_lane[same_word_lane]
                                                 : static_cast<u8>(result.count + depth[bank]++);
      if (same_word_lane >= 0) return;
      lanes_by_bank[bank] |= 1U << lane;
      ++distinct_count;
    });
    result.count += std::ranges::max(depth);
    result.min_count += static_cast<int>(ceil_div(distinct_count * words, kBankCount));
  }
  return result;
}

Cost compute_pattern_cost(const AccessPattern& pattern, u64 first, i64 bytes, Space space) {
  Cost cost{.requests = 1,
            .lanes = pattern.lane_count,
            .requested_bytes = pattern.lane_count * bytes,
            .used_bytes = pattern.used_bytes};
  if (space != Space::global) return cost;
  cost.min_sectors = ceil_div(pattern.used_bytes, kSectorBytes);
  u64 last_line = ~u64{0};
  for (const AccessPattern::Run& run : std::span(pattern.runs.data(), pattern.run_count)) {
    const u64 low = first + run.first;
    const u64 high = first + run.end - 1;
    cost.sectors += static_cast<i64>((low % kSectorBytes + (high - low)) / kSectorBytes) + 1;
    cost.lines += static_cast<i64>((low % kLineBytes + (high - low)) / kLineBytes) +
                  (low / kLineBytes == last_line ? 0 : 1);
    last_line = high / kLineBytes;
  }
  return cost;
}

Cost compute_request_cost(const Site& site, Space space, const LaneAddresses& addresses,
                          const AccessPattern& pattern) {
  const u32 mask = pattern.mask;
  Cost cost = compute_pattern_cost(pattern, addresses[std::countr_zero(mask)], site.bytes, space);
  if (space == Space::shared) {
    const Wavefronts wavefronts = compute_wavefronts(addresses, mask, site.bytes, site.kind);
    cost.wavefronts = wavefronts.count;
    cost.min_wavefronts = wavefronts.min_count;
  }
  if (space == Space::global && site.kind == AccessKind::atomic &&
      cost.used_bytes < cost.requested_bytes) {
    const ptx::Combining combining = site.instruction.combining;
    if (combining == ptx::Combining::never ||
        (combining == ptx::Combining::full_warps && mask != ~0U))
      cost.replays = count_replays(addresses, mask);
  }
  return cost;
}

Cost compute_request_cost(const Site& site, Space space, const LaneAddresses& addresses, u32 mask) {
  AccessPattern pattern;
  pattern.set_addresses(addresses, mask, site.bytes);
  return compute_request_cost(site, space, addresses, pattern);
}

}  // namespace wg
