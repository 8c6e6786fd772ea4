// The caches as one SM sees them: its sectored L1, and its share of L2.
#pragma once

#include "analysis/performance/sampling/footprint.hpp"
#include "analysis/performance/sampling/line_table.hpp"

namespace wg::sampling {

// When a load's data arrives, and the round trips that the wait is made of.
struct LoadResult {
  double ready_cycles = 0;
  float miss_waits = 0;
  float dram_waits = 0;
};

// Set-associative, with least-recently-used replacement. A line is allocated whole, and filled a
// sector at a time. Stores take a line too, and pass through to L2.
class L1Cache {
 public:
  struct Line {
    u8 sector_mask = 0;
    float dram_chance = 0;  // of the last fill
    double ready_cycles = 0;
  };

  explicit L1Cache(i64 capacity_bytes);
  Line& access_line(u64 line);  // empty if it was absent

 private:
  static constexpr int kWayCount = 16;
  struct Set {
    std::array<u32, kWayCount> tags{};
    std::array<u32, kWayCount> use_numbers{};
    std::array<Line, kWayCount> lines{};
  };
  std::vector<Set> sets_;
  u32 use_count_ = 0;
};

class SmCaches {
 public:
  SmCaches(const GpuProfile& profile, const Occupancy& occupancy,
           std::span<const ArraySharing> sharing);

  struct Request {
    i64 block = 0;
    double issue_cycles = 0;
    std::span<const LineAccess> lines;
  };

  // These add the request's traffic to `work`. `missed_masks` receives, for each line, the sectors
  // that L1 did not hold.
  LoadResult load_lines(const Request& request, bool bypasses_l1, MemoryWork& work,
                        std::span<u8> missed_masks);
  void store_lines(const Request& request, MemoryWork& work);
  LoadResult update_lines(const Request& request, MemoryWork& work);  // an atomic

 private:
  // Values of `allocation_count_` at the last accesses by `block`; negative if there was none.
  struct L2Line {
    i64 block = -1;
    float line_use = -1;
    std::array<float, 2> granule_reads{-1, -1};
    std::array<float, 4> sector_writes{-1, -1, -1, -1};
  };

  struct QueuedStore {
    u64 line = ~u64{0};
    u32 sector_mask = 0;
    double issue_cycles = 0;
  };

  u32 merge_store(const LineAccess& access, double issue_cycles);
  L2Line& access_l2(i64 block, u64 line);
  [[nodiscard]] double get_eviction_chance(float last_use) const;
  double read_l2(i64 block, u64 line, u32 sector_mask, MemoryWork& work);
  [[nodiscard]] LoadResult make_result(double issue_cycles, double dram_chance) const;

  const GpuProfile& profile_;
  std::span<const ArraySharing> sharing_;
  L1Cache l1_;
  LineTable<L2Line> l2_lines_;
  double l2_capacity_lines_;
  double allocation_count_ = 0;
  std::array<QueuedStore, 24> store_queue_{};
  std::size_t store_count_ = 0;
};

}  // namespace wg::sampling
