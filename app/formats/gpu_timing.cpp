#include "formats/gpu_timing.hpp"

#include <algorithm>
#include <cmath>
#include <magic_enum/magic_enum.hpp>

namespace wg {

std::string_view to_string(CacheMode cache) { return magic_enum::enum_name(cache); }

std::optional<CacheMode> parse_cache_mode(std::string_view name) {
  return magic_enum::enum_cast<CacheMode>(name);
}

std::string_view to_string(TimeSource source) { return magic_enum::enum_name(source); }

bool are_comparable(const GpuTiming& a, const GpuTiming& b) {
  return a.source == b.source && a.gpu == b.gpu && a.has_dirty_flush == b.has_dirty_flush;
}

bool has_unequal_work(std::span<const GpuTiming> times) {
  constexpr double kLargestEqualRatio = 1.05;  // a table of row pointers stays under this
  if (times.empty()) return false;
  const auto [least, most] = std::ranges::minmax(times, {}, &GpuTiming::moved_bytes);
  return compute_ratio(most.moved_bytes, least.moved_bytes) > kLargestEqualRatio;
}

bool has_significant_difference(const GpuTiming& a, const GpuTiming& b) {
  if (a.source == TimeSource::predicted) {
    return (a.median_us < b.low_us && b.median_us > a.high_us) ||
           (b.median_us < a.low_us && a.median_us > b.high_us);
  }
  return std::abs(a.median_us - b.median_us) > a.spread_us + b.spread_us;
}

}  // namespace wg
