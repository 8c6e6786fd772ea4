// Caveats shown beside a time so that it is not misinterpreted.
#pragma once

#include "catalogue/catalogue.hpp"
#include "profiling/gpu_profiler.hpp"

namespace wg {

struct TimingContext {
  GpuTiming time;
  CacheMode cache = CacheMode::cold;
  i64 l2_bytes = 0;
  std::optional<Traffic> traffic;  // emulated, of global memory
  std::optional<HardwareCounters> counters;
  GpuHealth health;
  i64 atomic_sectors = 0;   // the requested sectors that belong to atomics
  i64 allocated_bytes = 0;  // of the global arrays that the launch touches

  void set_emulated_counts(const PreparedLaunch& prepared, const Totals& totals);
};

std::vector<std::string> make_timing_notes(const TimingContext& context);

// A suggested experiment, and the label of the button that opens it.
struct ExperimentSuggestion {
  CatalogueSelection selection;
  std::string label;
};

// Suggests a shape large enough to be memory-bound, if the current one is not.
std::optional<ExperimentSuggestion> suggest_larger_shape(const CatalogueSelection& selection,
                                                         const TimingContext& context);

// Suggests the largest shape that fits in GPU memory, keeping the width if it has rows. Unloads
// JobSlot::primary.
std::optional<ExperimentSuggestion> suggest_smaller_shape(const CatalogueSelection& selection,
                                                          GpuClient& gpu, Pipeline& pipeline);

}  // namespace wg
