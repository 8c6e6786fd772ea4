// What the panels that show a time share: which time that is, its label, and its bars.
#pragma once

#include "ui/panels/panels.hpp"

namespace wg {

// Null while it is pending, and for a kernel that faults.
const Prediction* find_current_prediction(const Ui& ui);

// The measured time, else the recorded one, else the predicted one.
std::optional<GpuTiming> get_displayed_timing(const Ui& ui);

// The pinned experiment's time and the current one. If no two from a GPU can be compared, both are
// predicted.
struct TimePair {
  std::optional<GpuTiming> pinned;
  std::optional<GpuTiming> current;
};
TimePair request_time_pair(Ui& ui);

// Marks a predicted `duration_us`, which is `time`'s or derived from it, with ≈.
std::string format_time_value(const GpuTiming& time, double duration_us);
inline std::string format_time_value(const GpuTiming& time) {
  return format_time_value(time, time.median_us);
}

// Removes what it uses from the top of `area`. `prediction` may be null.
void draw_timing_summary(Ui& ui, Rect& area, const GpuTiming& time, const Prediction* prediction);

struct TimeBars {
  std::vector<ComparisonBar> bars;  // all from one source
  bool shows_time_per_byte = false;

  [[nodiscard]] float get_min_height() const {
    return bars.size() < 2 ? 0 : 20 + 15 * to_float(bars.size());
  }
};
TimeBars request_predicted_bars(Ui& ui, const GpuTiming& current_time);
void draw_comparison_bars(Ui& ui, Rect area, const TimeBars& bars, const Color& highlight);

// The tabs `caches`, `occupancy` and `timeline` of the warp panel.
void draw_prediction_view(Ui& ui, Rect area, const AnalysisSnapshot& snapshot);

}  // namespace wg
