// Streams a whole launch, on all cores, into bounded summaries.
#pragma once

#include <functional>

#include "analysis/traffic/cost.hpp"
#include "base/deadline.hpp"
#include "emulator/fault.hpp"
#include "emulator/observer.hpp"
#include "emulator/slicing/plan.hpp"

namespace wg {

// The bytes that threads request, and the resulting sectors at each level of the memory hierarchy.
struct Traffic {
  i64 requested_bytes = 0;
  i64 requested_sectors = 0;
  i64 block_sectors = 0;   // distinct per block, summed: the minimum with an ideal L1
  i64 launch_sectors = 0;  // distinct in the launch: the minimum with an ideal L2; 0 in an estimate

  bool operator==(const Traffic&) const = default;
  Traffic& operator+=(const Traffic& other);
};

// The addresses that a run of consecutive blocks touched in one array.
struct AddressRange {
  u64 low = ~u64{0};
  u64 end = 0;
};

struct Totals {
  bool exact = true;                                 // otherwise estimated from a sample of blocks
  bool complete = true;                              // false if a fault ended the launch
  std::vector<std::array<Cost, kSpaceCount>> sites;  // by site, then space
  std::vector<std::array<Traffic, 2>> traffic;       // by array: read, then written
  std::vector<Fault> faults;                         // the first of each kind, in launch order
  std::string printf_output;
  int skipped_barrier_line = 0;
  i64 chunk_blocks = 0;
  std::vector<std::vector<AddressRange>>
      address_ranges;  // by array, then chunk of blocks; empty in an estimate

  [[nodiscard]] Cost sum_cost(const Program& program, Space space, AccessKind kind) const;
  [[nodiscard]] i64 count_requests() const;
  [[nodiscard]] Traffic sum_traffic() const;
  [[nodiscard]] const Fault* find_fatal_fault() const;
  Traffic* find_traffic(int allocation_id, int direction) {  // null if it is not an array
    const auto array = static_cast<std::size_t>(allocation_id - kFirstArrayAllocationId);
    return array < traffic.size() ? &traffic[array][direction] : nullptr;
  }
};

struct CountOptions {
  Deadline deadline;
  int threads = 0;                       // 0: one for each core
  std::function<void(double)> progress;  // fraction done; called from any thread
  i64 expected_requests = 0;             // if known, progress moves within a long block too
};

// Returns nullopt if the deadline expired, or clearly would.
std::optional<Totals> count_launch(const Plan& plan, const CountOptions& options = {});

// Samples the blocks at each corner, edge and face of the grid, and as many inner ones as
// `time_budget` allows. Returns nullopt if `deadline` expired first.
std::optional<Totals> estimate_launch(const Plan& plan, std::chrono::milliseconds time_budget,
                                      const Deadline& deadline = {});

struct CountBudget {
  std::optional<std::chrono::milliseconds> count_timeout;  // nullopt: none; 0: skip the exact count
  std::chrono::milliseconds sample_duration{};             // estimate_launch's `time_budget`
  std::optional<std::chrono::milliseconds> estimate_timeout;
};

// Returns exact totals if the count finishes within its timeout, otherwise an estimate. Returns
// nullopt if the estimate timed out too, or `deadline` expired.
std::optional<Totals> count_or_estimate(const Plan& plan, const CountBudget& budget,
                                        const Deadline& deadline = {});

// count_or_estimate with a short sample and no timeout on it. Throws `cancelled` on `stop`.
Totals compute_totals_within(const Plan& plan, std::chrono::milliseconds count_timeout,
                             const std::stop_token& stop = {});

}  // namespace wg
