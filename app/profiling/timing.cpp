#include "profiling/timing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "diagnostics/gpu_block_reason.hpp"

namespace wg {
namespace {

constexpr double kTargetRelativeError = 0.005;
constexpr double kEventResolutionUs = 0.05;  // resolution of CUDA events
constexpr double kMaxTotalUs = 40'000;
constexpr int kMaxBatches = 5;
constexpr std::size_t kMinSamples = 5;
constexpr double kLongRunUs = 500'000;  // past this total, fewer than kMinSamples are accepted

}  // namespace

GpuTiming summarize_samples(std::vector<double> durations_us) {
  if (durations_us.empty()) return {};
  std::ranges::sort(durations_us);
  const auto compute_quantile = [&](double fraction) {
    const double position = fraction * static_cast<double>(durations_us.size() - 1);
    return std::lerp(durations_us[static_cast<std::size_t>(position)],
                     durations_us[static_cast<std::size_t>(std::ceil(position))],
                     position - std::floor(position));
  };
  return {.median_us = compute_quantile(0.5),
          .spread_us = (compute_quantile(0.75) - compute_quantile(0.25)) / 2};
}

std::vector<double> sample_until_stable(const std::function<std::vector<double>()>& collect_batch) {
  std::vector<double> durations_us;
  for (int batch_count = 1;; ++batch_count) {
    const std::vector<double> new_samples = collect_batch();
    if (new_samples.empty()) throw_error(ErrorKind::protocol, "the GPU worker sent no samples");
    durations_us.insert(durations_us.end(), new_samples.begin(), new_samples.end());
    const double total_us = std::reduce(durations_us.begin(), durations_us.end());
    if (durations_us.size() < kMinSamples && total_us < kLongRunUs) continue;
    // For normal noise, the median's standard error is 1.86 * spread / sqrt(sample count).
    const GpuTiming timing = summarize_samples(durations_us);
    const double error_us =
        1.86 * timing.spread_us / std::sqrt(static_cast<double>(durations_us.size()));
    if (error_us <= std::max(kTargetRelativeError * timing.median_us, kEventResolutionUs) ||
        total_us >= kMaxTotalUs || batch_count >= kMaxBatches)
      return durations_us;
  }
}

i64 compute_moved_bytes(const Launch& launch, const Totals& totals) {
  i64 total_bytes = 0;
  for (std::size_t i = 0; i < totals.traffic.size(); ++i) {
    const Array& array = launch.arrays[i];
    if (array.space != Space::global) continue;
    // Each of the three is an upper bound on the distinct bytes; one is tight unless the kernel
    // both skips and repeats bytes.
    for (const Traffic& traffic : totals.traffic[i]) {
      const i64 sectors =
          traffic.launch_sectors > 0 ? traffic.launch_sectors : traffic.block_sectors;
      total_bytes += std::min({traffic.requested_bytes, sectors * kSectorBytes,
                               array.get_row_count() * array.get_row_bytes()});
    }
  }
  return total_bytes;
}

void throw_on_fault(const PreparedLaunch& prepared, const Totals& totals) {
  if (totals.faults.empty()) return;
  const Fault& fault = totals.faults[0];
  throw Error(locate_diagnostic(prepared.get_kernel().code.full_source,
                                {ErrorKind::at_fault, fault.line,
                                 "not run on the GPU, since " + describe_gpu_block_reason(fault)}));
}

std::string describe_line(const PreparedLaunch& prepared, int line) {
  return "line " + format_line_number(prepared.get_kernel().code.full_source, line);
}

}  // namespace wg
