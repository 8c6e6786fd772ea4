// What the benchmarks share. Each prints lines of `name<TAB>ours<TAB>baseline`, in ms; 0 is none.
#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <functional>
#include <print>

#include "base/error.hpp"
#include "platform/files.hpp"

namespace wg::bench {

using Work = std::function<void()>;

inline double measure_wall_ms(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

// Summed over all threads.
inline double measure_cpu_ms(const Work& work) {
  const std::clock_t start = std::clock();
  work();
  return 1000 * compute_ratio(std::clock() - start, CLOCKS_PER_SEC);
}

inline double compute_median(int run_count, const std::function<double()>& measure) {
  std::vector<double> times(run_count);
  std::ranges::generate(times, measure);
  std::ranges::sort(times);
  return times[run_count / 2];
}

inline double measure_median_ms(int run_count, const Work& work) {
  return compute_median(run_count, [&] { return measure_wall_ms(work); });
}

inline void print_row(std::string_view name, double measured_ms, double baseline_ms = 0) {
  std::println("{}\t{:.3f}\t{:.3f}", name, measured_ms, baseline_ms);
}

// The whole of a benchmark's main().
inline int run_benchmark(const Work& rows) {
  const auto result = try_invoke([&] {
    setenv("WARPGLASS_PROGRAM", (get_executable_path().parent_path() / "warpglass").c_str(), 0);
    rows();
  });
  if (!result) std::fputs((result.error().message + "\n").c_str(), stderr);
  return result ? 0 : 1;
}

}  // namespace wg::bench
