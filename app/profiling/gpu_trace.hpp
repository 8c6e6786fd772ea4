// Converts the log of an instrumented launch to a block trace, and compares it with the emulator's.
#pragma once

#include "analysis/prepared_launch.hpp"
#include "analysis/trace.hpp"

namespace wg {

std::string make_instrumented_ptx(const PreparedLaunch& prepared);

// Returns the number of log records to allocate per thread.
i64 compute_log_capacity(const Launch& launch, const BlockTrace& emulated);

// Lanes and addresses come from `log`, translated to emulated addresses. Load dependencies, and the
// order of requests with disjoint lanes, come from `emulated`. The result is not `finished` if a
// thread's log overflowed.
BlockTrace read_trace_log(const PreparedLaunch& prepared, const Placement& placement,
                          std::span<const u8> log, const BlockTrace& emulated);

struct TraceDifference {
  int site = 0;
  bool is_grouping_only = false;  // each thread made the same accesses, but the lane masks differ
  std::string text;
};
std::optional<TraceDifference> find_first_trace_difference(const PreparedLaunch& prepared,
                                                           const BlockTrace& emulated,
                                                           const BlockTrace& gpu);

}  // namespace wg
