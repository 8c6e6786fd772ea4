// The statistics of time samples, and the checks and counts that precede a timing.
#pragma once

#include "analysis/prepared_launch.hpp"
#include "analysis/traffic/hardware_counters.hpp"
#include "analysis/traffic/totals.hpp"
#include "gpu/requests.hpp"

namespace wg {

// Computes the median and the spread.
GpuTiming summarize_samples(std::vector<double> durations_us);

// Calls `collect_batch` until the median's standard error is within 0.5%, or the samples total 40
// ms.
std::vector<double> sample_until_stable(const std::function<std::vector<double>()>& collect_batch);

// Computes GpuTiming::moved_bytes.
i64 compute_moved_bytes(const Launch& launch, const Totals& totals);

// Throws `at_fault` if `totals` has a fault: such a kernel runs on a GPU only if the user overrides
// this.
void throw_on_fault(const PreparedLaunch& prepared, const Totals& totals);

// "line 12" for a line of the source, "line 7 of tile.cuh" for a line of a header.
std::string describe_line(const PreparedLaunch& prepared, int line);

}  // namespace wg
