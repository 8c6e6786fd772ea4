// A prediction as the views and reports present it: the bytes between the levels of the memory
// hierarchy, the limits in order, and the reasons in words.
#pragma once

#include "analysis/performance/prediction.hpp"

namespace wg {

struct ByteFlow {
  double bytes = 0;
  double used_bytes = 0;  // at most what the threads asked for
};

struct HierarchyLink {
  const char* title = "";
  ByteFlow read;
  ByteFlow written;
};

// Between the warps and L1, L1 and L2, and L2 and DRAM.
std::array<HierarchyLink, 3> compute_hierarchy_links(const Prediction& prediction,
                                                     const PredictedTime& time);

// The bottleneck, and then the other limits that take any time, from the longest.
std::vector<Limit> rank_limits(const PredictedTime& time);

struct BottleneckText {
  std::string headline;  // L2 sets the time: every store moves a sector to write 4 bytes
  std::string cause;
};
BottleneckText describe_bottleneck(const Prediction& prediction, const PredictedTime& time);
std::string describe_occupancy(const Prediction& prediction);

// Whether FLOP/s says more about the launch than GB/s does.
bool is_arithmetic_bound(const Prediction& prediction, const PredictedTime& time);

std::string format_predicted_duration(double duration_us);  // ≈ 300 µs
std::string format_time_range(const PredictedTime& time);   // 270 µs to 340 µs
std::string format_flop_rate(double gigaflops);             // 7.8 TFLOP/s

}  // namespace wg
