// How many blocks of a launch one SM holds, and which resource stops the next.
#pragma once

#include <array>

#include "launch/gpu_profile.hpp"
#include "launch/launch.hpp"

namespace wg {

// The names are the `occupancy_limit` values of `--json`.
enum class SmResource : u8 { warps, registers, shared_memory, blocks };
constexpr int kSmResourceCount = 4;

struct Occupancy {
  struct Usage {
    i64 per_block = 0;  // as allocated, so rounded up
    i64 capacity = 0;
    i64 max_blocks = 0;  // if this resource were the only limit
  };
  std::array<Usage, kSmResourceCount> resources{};
  SmResource limit = SmResource::warps;
  int register_count = 0;  // of a thread
  i64 warps_per_block = 0;
  i64 blocks_per_sm = 0;    // that fit; 0 if the GPU would refuse the launch
  i64 resident_blocks = 0;  // on the busiest SM: fewer if the grid is small
  i64 active_sm_count = 0;
  i64 l1_bytes = 0;  // what shared memory leaves to the cache

  [[nodiscard]] const Usage& get_usage(SmResource resource) const {
    return resources[static_cast<int>(resource)];
  }
  [[nodiscard]] i64 get_warps_per_sm() const { return blocks_per_sm * warps_per_block; }
};

Occupancy compute_occupancy(const Launch& launch, int register_count, const GpuProfile& profile);

const char* get_resource_title(SmResource resource);  // "shared memory"

}  // namespace wg
