// Runs one experiment over a series of values, or over two series as a heat map, on a dedicated
// thread. Sectors come from the emulator, and times from the GPU. Without one they are all
// recorded or, if any point has no recording, all predicted.
#pragma once

#include <thread>

#include "profiling/live_gpu.hpp"

namespace wg {

struct SweepAxis {
  // A catalogue parameter, `arg.NAME`, `width`, `pitch`, `block`, `layout` or `mapping`.
  std::string name;
  std::string title;
  std::vector<std::string> values;
  bool operator==(const SweepAxis&) const = default;
};

struct SweepPlan {
  Setup base;
  SweepAxis x;
  std::optional<SweepAxis> y;  // makes it a heat map
  CacheMode cache = CacheMode::cold;
  bool operator==(const SweepPlan&) const = default;
};

// Returns the axes along which `setup` can be swept, each with default values.
std::vector<SweepAxis> list_sweep_axes(const Setup& setup, const PreparedLaunch& prepared);

// Mappings along x and layouts along y; the other settings come from `selection`.
SweepPlan make_heat_map_plan(const CatalogueSelection& selection,
                             CacheMode cache = CacheMode::cold);

// Returns `setup` with `axis` set to `value`. Throws if that is invalid.
Setup apply_sweep_value(Setup setup, const std::string& axis, const std::string& value);

struct SweepPoint {
  int x = 0;  // indices into the axes' values
  int y = 0;
  Setup setup;              // to open on a click
  bool is_current = false;  // equal to SweepPlan::base
  bool is_counted = false;
  bool exact = true;
  i64 requests = 0;  // of global memory
  i64 sectors = 0;
  i64 wavefronts = 0;             // of shared memory
  std::optional<GpuTiming> time;  // with moved_bytes, for the bandwidth
  std::string error_message;      // why it has no counts or no time

  [[nodiscard]] double get_sectors_per_request() const { return compute_ratio(sectors, requests); }
};

struct SweepView {
  SweepPlan plan;
  std::vector<SweepPoint> points;  // preallocated; x varies fastest
  int completed_count = 0;         // the number of leading points whose results are final
  bool is_running = true;
  bool is_predicted = false;

  [[nodiscard]] std::vector<GpuTiming> get_times() const;  // of the points that have one
};

std::vector<SweepPoint> make_sweep_points(const SweepPlan& plan);  // without results
std::string format_sweep_csv(const SweepView& view);

class Sweep {
 public:
  // Starts immediately. `wake` is called, from any thread, whenever the result of get_view()
  // changes. `pipeline` and `gpu` must outlive this object.
  Sweep(Pipeline& pipeline, LiveGpu& gpu, const SweepPlan& plan, std::function<void()> wake);

  void cancel_sweep() { thread_.request_stop(); }  // keeps the completed points
  void wait_until_done() { thread_.join(); }
  [[nodiscard]] std::shared_ptr<const SweepView> get_view() const;

 private:
  void run_sweep(const std::stop_token& stop);
  void evaluate_point(SweepPoint& point, SweepView& view, const std::stop_token& stop);
  void time_point(SweepPoint& point, const std::shared_ptr<const PreparedLaunch>& prepared,
                  SweepView& view, const std::stop_token& stop);
  void publish_view(const SweepView& view);

  Pipeline& pipeline_;
  LiveGpu& gpu_;
  std::function<void()> wake_;
  mutable std::mutex mutex_;
  std::shared_ptr<const SweepView> view_;
  std::jthread thread_;
};

}  // namespace wg
