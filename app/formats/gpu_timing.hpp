// A time on a GPU, as recordings, saved experiments and the views hold it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/numbers.hpp"

namespace wg {

// Whether each launch starts with L2 flushed (cold) or as the previous launch left it (warm).
// The names are the `cache` values of saved files, `--json` and CSV.
enum class CacheMode : u8 { cold, warm };
std::string_view to_string(CacheMode cache);
std::optional<CacheMode> parse_cache_mode(std::string_view name);

// Whether a time was measured by this process, read from a recording or a saved experiment, or
// computed by the model. The names are the `time` values of CSV.
enum class TimeSource : u8 { measured, recorded, predicted };
std::string_view to_string(TimeSource source);

// A kernel's execution time and its source.
struct GpuTiming {
  double median_us = 0;
  double spread_us = 0;  // half the interquartile range
  double memcpy_us = 0;  // of a GPU-to-GPU copy that moves as many bytes; 0 if unknown
  i64 moved_bytes = 0;   // the distinct bytes read plus written; 0 if unknown
  std::string gpu;
  TimeSource source = TimeSource::measured;
  std::string recorded_on;       // YYYY-MM-DD, if `source` is `recorded`
  bool has_dirty_flush = false;  // see Measurement
  double low_us = 0;             // the range, if `source` is `predicted`; `spread_us` is then 0
  double high_us = 0;
  bool operator==(const GpuTiming&) const = default;

  [[nodiscard]] double get_gigabytes_per_second() const {
    return median_us > 0 ? static_cast<double>(moved_bytes) / median_us / 1000 : 0;
  }
  [[nodiscard]] double get_us_per_gigabyte() const {
    return moved_bytes > 0 ? median_us * 1e9 / static_cast<double>(moved_bytes) : 0;
  }
  [[nodiscard]] double get_fraction_of_memcpy() const {
    return median_us > 0 ? memcpy_us / median_us : 0;
  }
};

// Whether both come from one source, one kind of GPU and one method of flushing L2.
bool are_comparable(const GpuTiming& a, const GpuTiming& b);

// Whether the launches use such different numbers of bytes that only the time per byte compares.
bool has_unequal_work(std::span<const GpuTiming> times);

// True if the medians differ by more than the sum of the spreads, or if each predicted time lies
// outside the other's range.
bool has_significant_difference(const GpuTiming& a, const GpuTiming& b);

}  // namespace wg
