// Where each sector of one load is served from, and which earlier request brought it there.
#pragma once

#include <optional>

#include "analysis/performance/prediction.hpp"
#include "analysis/trace.hpp"

namespace wg {

enum class MemoryLevel : u8 { l1, l2, dram };

struct SectorSource {
  struct Fetcher {
    i64 block = 0;
    int warp = 0;
    int line = 0;
    bool operator==(const Fetcher&) const = default;
  };
  MemoryLevel level = MemoryLevel::dram;
  std::optional<Fetcher> fetcher;  // none for DRAM, or if some distant block brought it into L2
  bool operator==(const SectorSource&) const = default;
};

// By ascending address, for a launch that starts with a cold L2. Empty if the request is no load
// from global memory, or comes too late in its warp to be replayed.
std::vector<SectorSource> find_sector_sources(const PreparedLaunch& prepared,
                                              const Prediction& prediction, RequestId request_id,
                                              const Deadline& deadline = {});

}  // namespace wg
