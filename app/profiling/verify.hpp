// Verifies the emulator against a GPU: outputs, addresses, lane masks and counts must match.
#pragma once

#include "catalogue/catalogue.hpp"
#include "profiling/gpu_profiler.hpp"

namespace wg {

struct Verification {
  OutputCheck output;
  OutputCheck trace;
  OutputCheck counters;
  std::vector<AccessCounters> hardware_counts;  // from the hardware counters

  [[nodiscard]] bool has_passed() const;
};

// `totals` must have no faults. Counters are compared only if `totals` is exact, and come from
// `read_counters`, since only one worker at a time can read them.
Verification verify_experiment(GpuProfiler& profiler, const Totals& totals,
                               const std::function<std::vector<AccessCounters>()>& read_counters);

OutputCheck compare_counts(const PreparedLaunch& prepared, const Totals& totals,
                           const std::vector<AccessCounters>& hardware_counts);

// Returns every valid combination of layout, mapping, element and operation, and every classic,
// each at a small shape that leaves partial blocks. `filter` fixes groups by name.
std::vector<CatalogueSelection> enumerate_catalogue(const Settings& filter = {});

}  // namespace wg
