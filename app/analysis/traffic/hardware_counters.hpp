// A launch's traffic as a GPU's performance counters measured it.
#pragma once

#include "base/numbers.hpp"

namespace wg {

struct HardwareCounters {
  i64 requests = 0;  // global loads, stores and atomics
  i64 sectors = 0;
  i64 wavefronts = 0;      // shared loads and stores
  double l1_hit_rate = 0;  // 0 to 1
  double l2_hit_rate = 0;
  i64 l2_bytes = 0;  // requested from L2 by L1
  i64 dram_bytes = 0;
};

}  // namespace wg
