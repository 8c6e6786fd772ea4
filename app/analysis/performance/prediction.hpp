// A launch's predicted time on a GPU profile, and the reasons for it. worker/predictor.hpp is the
// entry point for callers that have no register count.
#pragma once

#include <string>
#include <vector>

#include "analysis/performance/occupancy.hpp"
#include "analysis/performance/workload.hpp"
#include "base/deadline.hpp"

namespace wg {

struct PreparedLaunch;

// What can set a launch's time. The names are the `bottleneck` values of `--json`.
enum class Limit : u8 {
  dram,
  l2_reads,
  l2_writes,
  atomics,
  l1_wavefronts,
  shared_wavefronts,
  instruction_issue,
  arithmetic,
  latency,
  block_launch,
  launch_overhead,
};
constexpr int kLimitCount = 11;
const char* get_limit_title(Limit limit);   // "Launching blocks"
const char* get_limit_phrase(Limit limit);  // "launching blocks", within a sentence

// L2's contents when the launch starts: other data, clean or dirty, or what the same launch left.
enum class L2State : u8 { clean, dirty, warm };

struct PredictedTime {
  double time_us = 0;
  double low_us = 0;  // the range is meant to hold the measured time nine times in ten
  double high_us = 0;
  Limit bottleneck = Limit::dram;
  std::array<double, kLimitCount> limit_us{};  // what each part would take alone
  double dram_read_bytes = 0;
  double dram_write_bytes = 0;

  [[nodiscard]] double get_limit_us(Limit limit) const { return limit_us[static_cast<int>(limit)]; }
};

// A reason why the range is wider than usual.
struct Caveat {
  std::string text;
  double factor = 1;  // by which the time may be wrong either way for this reason
};

// A warp issues instructions, and then waits.
struct WarpInterval {
  enum class Wait : u8 { none, l1, l2, dram, barrier };
  float issue_cycles = 0;
  float wait_cycles = 0;
  Wait wait = Wait::none;
  int line = 0;  // of the instruction that waits
};

struct SiteWork {
  double requests = 0;
  MemoryWork work;
};

// The fractions of what one block touches in an array that no other block has brought into L2.
struct ArraySharing {
  double read_fraction = 1;
  double line_fraction = 1;
  double wait_fraction = 1;  // with what another block has requested, but DRAM has not yet sent
};

struct Prediction {
  GpuProfile profile;
  Occupancy occupancy;
  Workload workload;
  PredictedTime cold;
  PredictedTime warm;
  std::vector<Caveat> caveats;
  std::vector<SiteWork> sites;  // their parts of `workload.memory`
  std::vector<ArraySharing> arrays;
  // The first intervals of each warp of one scheduler, with no contention.
  std::vector<std::vector<WarpInterval>> warp_intervals;

  [[nodiscard]] double get_gigaflops(const PredictedTime& time) const {
    return workload.flop_count / time.time_us / 1000;
  }
};

// Deterministic, and bounded in work whatever the launch's size. `register_count` is ptxas' for a
// thread, or 0 if it is unknown. Throws `cancelled` once `deadline` expires, and `limit` if no
// block fits on an SM.
Prediction predict_launch(const PreparedLaunch& prepared, const GpuProfile& profile,
                          int register_count, const Deadline& deadline = {});

// The time of `prediction`'s workload on its profile. `cold` and `warm` are two results of this.
PredictedTime solve_time(const Prediction& prediction, L2State l2_state);

}  // namespace wg
