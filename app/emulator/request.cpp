#include "emulator/request.hpp"

#include <algorithm>
#include <limits>

#include "emulator/lanewise.hpp"

namespace wg {
namespace {

[[gnu::always_inline]] inline bool has_same_deltas(const AccessPattern& pattern,
                                                   const LaneAddresses& addresses) {
  const u64 first = addresses[std::countr_zero(pattern.mask) % kWarpSize];
  const u64 mask = pattern.mask;
  u64 differences = 0;
  if (pattern.mask == ~0U) {
    for (int l = 0; l < kWarpSize; ++l) differences |= (addresses[l] - first) ^ pattern.deltas[l];
  } else {
    for (u64 l = 0; l < kWarpSize; ++l)
      differences |= ((addresses[l] - first) ^ pattern.deltas[l]) & (0 - (mask >> l & 1));
  }
  return differences == 0;
}

[[gnu::target("avx2")]] bool has_same_deltas_avx2(const AccessPattern& pattern,
                                                  const LaneAddresses& addresses) {
  return has_same_deltas(pattern, addresses);
}

using Starts = std::array<i64, kWarpSize>;

// Stores each key at its rank, the number of smaller keys; this is branchless and vectorises. A
// duplicate key leaves the next element of `sorted` unchanged.
[[gnu::always_inline]] inline void scatter_by_rank(const std::array<i32, kWarpSize>& keys,
                                                   Starts& sorted) {
  std::array<i32, kWarpSize> ranks{};
  for (const i32 other : keys) {
#pragma GCC unroll 4
    for (int l = 0; l < kWarpSize; ++l) ranks[l] += other < keys[l] ? 1 : 0;
  }
  for (int l = 0; l < kWarpSize; ++l) sorted[ranks[l]] = keys[l];
}

[[gnu::target("avx2")]] void scatter_by_rank_avx2(const std::array<i32, kWarpSize>& keys,
                                                  Starts& sorted) {
  scatter_by_rank(keys, sorted);
}

// Sorts the first `count`. A repeated value may come out as a repeat of any earlier one.
void sort_starts(Starts& starts, int count) {
  const std::span used(starts.data(), count);
  if (std::ranges::is_sorted(used)) return;
  constexpr i32 kSentinel = std::numeric_limits<i32>::max();
  const auto [min_start, max_start] = std::ranges::minmax(used);
  if (min_start <= -kSentinel || max_start >= kSentinel) {
    std::ranges::sort(used);
    return;
  }
  std::array<i32, kWarpSize> keys{};
  for (int l = 0; l < kWarpSize; ++l) keys[l] = l < count ? static_cast<i32>(starts[l]) : kSentinel;
  starts.fill(min_start);
  (has_avx2() ? scatter_by_rank_avx2 : +[](const std::array<i32, kWarpSize>& from, Starts& to) {
    scatter_by_rank(from, to);
  })(keys, starts);
}

}  // namespace

bool AccessPattern::matches_addresses(const LaneAddresses& addresses, u32 active_mask) const {
  return active_mask == mask &&
         (has_avx2() ? has_same_deltas_avx2(*this, addresses) : has_same_deltas(*this, addresses));
}

void AccessPattern::set_addresses(const LaneAddresses& addresses, u32 active_mask, i64 bytes) {
  mask = active_mask;
  ++version;
  deltas = {};
  u64 bits = 0;
  int count = 0;
  Starts starts{};
  const u64 first = addresses[std::countr_zero(active_mask)];
  for_each_lane(active_mask, [&](int lane) {
    const u64 delta = deltas[lane] = addresses[lane] - first;
    bits |= delta;
    // Clamped, so that invalid addresses cannot overflow the arithmetic below.
    starts[count++] = std::clamp<i64>(static_cast<i64>(delta), -(i64{1} << 61), i64{1} << 61);
  });
  sort_starts(starts, count);
  // Scattered lanes would defeat the branch predictor, so each step is plain arithmetic.
  int last = 0;
  i64 used = 0;
  Run run{starts[0], starts[0]};
  for (const i64 start : std::span(starts.data(), count)) {
    const i64 is_new_run = start - run.end >= kSectorBytes ? 1 : 0;
    const i64 end = std::max(run.end, start + bytes);
    used += std::min(end - run.end, bytes);
    last += static_cast<int>(is_new_run);
    runs[last] = run = {run.first + is_new_run * (start - run.first), end};
  }
  low_bits = bits;
  lane_count = count;
  used_bytes = used;
  run_count = last + 1;
}

}  // namespace wg
