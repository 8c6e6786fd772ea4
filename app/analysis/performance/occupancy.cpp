#include "analysis/performance/occupancy.hpp"

#include <algorithm>
#include <bit>

namespace wg {
namespace {

constexpr i64 kRegisterFileCount = 4;         // one for each warp scheduler
constexpr i64 kRegisterAllocationUnit = 256;  // for a warp
constexpr i64 kSharedAllocationBytes = 128;

i64 count_shared_bytes(const Launch& launch) {
  i64 bytes = launch.shared_bytes;
  for (const Array& array : launch.arrays) {
    if (array.space == Space::shared)
      bytes = std::max(bytes, array.start_bytes + array.get_storage_bytes());
  }
  return bytes;
}

// Shared memory takes its part of L1 in powers of two up to 64 KiB, and then in steps of 32 KiB.
i64 round_up_carveout(i64 bytes) {
  constexpr i64 kStepBytes = 32 << 10;
  return bytes <= 2 * kStepBytes ? static_cast<i64>(std::bit_ceil(static_cast<u64>(bytes)))
                                 : round_up(bytes, kStepBytes);
}

}  // namespace

Occupancy compute_occupancy(const Launch& launch, int register_count, const GpuProfile& profile) {
  Occupancy occupancy{.register_count = register_count,
                      .warps_per_block = launch.get_warps_per_block()};
  const i64 warp_count = occupancy.warps_per_block;
  const i64 warp_registers =
      round_up(i64{std::max(register_count, 1)} * kWarpSize, kRegisterAllocationUnit);
  const i64 max_register_warps =
      profile.registers_per_sm / kRegisterFileCount / warp_registers * kRegisterFileCount;
  const i64 shared_bytes =
      round_up(count_shared_bytes(launch) + profile.reserved_shared_bytes, kSharedAllocationBytes);
  occupancy.resources = {{
      {warp_count, profile.max_warps_per_sm, profile.max_warps_per_sm / warp_count},
      {warp_registers * warp_count, profile.registers_per_sm, max_register_warps / warp_count},
      {shared_bytes, profile.shared_bytes_per_sm,
       profile.shared_bytes_per_sm / std::max<i64>(shared_bytes, 1)},
      {1, profile.max_blocks_per_sm, profile.max_blocks_per_sm},
  }};
  const auto* tightest =
      std::ranges::min_element(occupancy.resources, {}, &Occupancy::Usage::max_blocks);
  occupancy.limit = static_cast<SmResource>(tightest - occupancy.resources.begin());
  occupancy.blocks_per_sm = tightest->max_blocks;
  occupancy.active_sm_count = std::min(launch.grid.get_count(), profile.sm_count);
  occupancy.resident_blocks =
      std::min(occupancy.blocks_per_sm, ceil_div(launch.grid.get_count(), profile.sm_count));
  occupancy.l1_bytes =
      profile.l1_bytes -
      std::min(round_up_carveout(shared_bytes * tightest->max_blocks), profile.shared_bytes_per_sm);
  return occupancy;
}

const char* get_resource_title(SmResource resource) {
  constexpr std::array kTitles{"warp slots", "registers", "shared memory", "block slots"};
  return kTitles[static_cast<int>(resource)];
}

}  // namespace wg
