// Requests in bulk, for analyses to which their order within a block does not matter. A loop, or
// the warps of a block, usually repeat one pattern at evenly spaced addresses.
#pragma once

#include <cstdlib>
#include <span>

#include "emulator/request.hpp"

namespace wg {

// `count` requests of one operation in one block. Request i has its first active lane at
// `first + i * stride`, in the allocation of `first`. In shared memory the requests may instead
// be any whole number of words apart, with a `stride` of 0.
struct RequestBatch {
  const Op& op;  // its `target` is the site, or negative for a texture or surface
  Space space = Space::global;
  const AccessPattern& pattern;
  u64 first = 0;
  i64 stride = 0;
  i64 count = 1;
  u32 dropped_lanes = 0;  // they faulted and moved no data; `count` is then 1

  [[nodiscard]] u64 get_first_address(i64 index) const { return first + index * stride; }

  // Calls visit(begin, end) with ranges of addresses that cover the pattern's runs in all requests.
  // A run's repeats are one range if they are less than `max_gap` bytes apart.
  void for_each_range(i64 max_gap, const auto& visit) const {
    const i64 distance = std::abs(stride);
    const u64 lowest = get_first_address(stride < 0 ? count - 1 : 0);
    for (const AccessPattern::Run& run : std::span(pattern.runs.data(), pattern.run_count)) {
      if (distance - (run.end - run.first) < max_gap) {
        visit(lowest + run.first, lowest + (count - 1) * distance + run.end);
        continue;
      }
      for (i64 index = 0; index < count; ++index)
        visit(lowest + index * distance + run.first, lowest + index * distance + run.end);
    }
  }
};

// A block's batches have all arrived when Executor::run_block or resume_block returns.
class BatchObserver {
 public:
  BatchObserver() = default;
  virtual ~BatchObserver() = default;
  BatchObserver(const BatchObserver&) = delete;
  BatchObserver& operator=(const BatchObserver&) = delete;

  virtual void handle_batch(const RequestBatch& batch) = 0;
};

}  // namespace wg
