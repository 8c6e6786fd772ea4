#include "profiling/sweep.hpp"

#include "base/text.hpp"
#include "formats/escaping.hpp"
#include "formats/recording.hpp"
#include "worker/predictor.hpp"

namespace wg {
namespace {

// A point whose exact count exceeds this timeout gets an estimate, marked as such.
constexpr std::chrono::milliseconds kExactCountTimeout{400};

std::string format_time_source(const GpuTiming& time) {
  std::string text(to_string(time.source));
  if (time.source == TimeSource::recorded) text += " " + time.recorded_on;
  return time.has_dirty_flush ? text + " (dirty L2)" : text;
}

}  // namespace

std::vector<GpuTiming> SweepView::get_times() const {
  std::vector<GpuTiming> times;
  for (const SweepPoint& point : points) times.append_range(point.time);
  return times;
}

std::string format_sweep_csv(const SweepView& view) {
  const SweepPlan& plan = view.plan;
  std::vector<std::string> header{plan.x.name, "requests",  "sectors",   "wavefronts",
                                  "counts",    "median_us", "spread_us", "gb_per_s",
                                  "cache",     "time",      "gpu",       "problem"};
  if (plan.y) header.insert(header.begin(), plan.y->name);
  std::string text = format_csv_line(header);
  for (const SweepPoint& point : view.points) {
    std::vector<std::string> row{plan.x.values[point.x]};
    if (point.is_counted) {
      row.insert(row.end(),
                 {std::to_string(point.requests), std::to_string(point.sectors),
                  std::to_string(point.wavefronts), point.exact ? "emulated" : "estimated"});
    }
    if (const auto& time = point.time) {
      row.insert(row.end(),
                 {std::format("{:.2f}", time->median_us),
                  std::format("{:.2f}", time->source == TimeSource::predicted
                                            ? (time->high_us - time->low_us) / 2
                                            : time->spread_us),
                  std::format("{:.1f}", time->get_gigabytes_per_second()),
                  std::string(to_string(plan.cache)), format_time_source(*time), time->gpu});
    }
    if (plan.y) row.insert(row.begin(), plan.y->values[point.y]);
    row.resize(header.size());
    row.back() = point.error_message;
    text += format_csv_line(row);
  }
  return text;
}

Sweep::Sweep(Pipeline& pipeline, LiveGpu& gpu, const SweepPlan& plan, std::function<void()> wake)
    : pipeline_(pipeline),
      gpu_(gpu),
      wake_(std::move(wake)),
      view_(std::make_shared<SweepView>(plan, make_sweep_points(plan))),
      thread_([this](const std::stop_token& stop) { run_sweep(stop); }) {}

std::shared_ptr<const SweepView> Sweep::get_view() const {
  const std::scoped_lock lock(mutex_);
  return view_;
}

void Sweep::publish_view(const SweepView& view) {
  auto copy = std::make_shared<SweepView>(view);
  {
    const std::scoped_lock lock(mutex_);
    view_ = std::move(copy);
  }
  if (wake_) wake_();
}

// The first pass computes estimates and times, so that the chart fills quickly; the second computes
// exact counts.
void Sweep::run_sweep(const std::stop_token& stop) {
  SweepView current = *get_view();
  for (const bool is_last_pass : {false, true}) {
    for (SweepPoint& point : current.points) {
      if (point.is_counted ? !point.exact : point.error_message.empty()) {
        const Result<void> result = try_invoke([&] { evaluate_point(point, current, stop); });
        if (!result && !stop.stop_requested()) point.error_message = result.error().message;
      }
      if (stop.stop_requested()) break;
      current.completed_count += is_last_pass ? 1 : 0;
      publish_view(current);
    }
    if (stop.stop_requested()) break;
  }
  current.is_running = false;
  publish_view(current);
}

void Sweep::evaluate_point(SweepPoint& point, SweepView& view, const std::stop_token& stop) {
  const auto prepared =
      pipeline_.prepare_launch(point.setup.make_experiment(), gpu_.wait_for_target(stop));
  // A user kernel is checked for faults over the full launch, if time allows, before it runs on a
  // GPU.
  const bool is_new = !point.is_counted;
  const Totals totals = compute_totals_within(
      prepared->plan,
      is_new && !point.setup.custom ? std::chrono::milliseconds() : kExactCountTimeout, stop);
  throw_on_fault(*prepared, totals);
  point.requests = point.sectors = point.wavefronts = 0;
  for (const AccessKind kind : {AccessKind::load, AccessKind::store, AccessKind::atomic}) {
    const Cost global = totals.sum_cost(prepared->get_program(), Space::global, kind);
    point.requests += global.requests;
    point.sectors += global.get_hardware_sectors();
    point.wavefronts += totals.sum_cost(prepared->get_program(), Space::shared, kind).wavefronts;
  }
  point.exact = totals.exact;
  point.is_counted = true;
  if (is_new) time_point(point, prepared, view, stop);
  if (point.time && point.time->source != TimeSource::recorded)
    point.time->moved_bytes = compute_moved_bytes(prepared->launch, totals);
}

void Sweep::time_point(SweepPoint& point, const std::shared_ptr<const PreparedLaunch>& prepared,
                       SweepView& view, const std::stop_token& stop) {
  const auto predict_time = [&](const PreparedLaunch& launch) {
    return to_timing(pipeline_.get_predictor()->predict_time(launch, {stop}), view.plan.cache);
  };
  if (!view.is_predicted) {
    const std::vector<GpuTiming> earlier = view.get_times();
    const Result<GpuTiming> time =
        gpu_.measure_time(get_catalogue_selection(point.setup), prepared, view.plan.cache, stop,
                          earlier.empty() ? std::nullopt : std::optional(earlier.front()));
    if (time) {
      point.time = *time;
      return;
    }
    if (time.error().kind != ErrorKind::no_gpu) throw Error(time.error());
    std::vector<SweepPoint> points = view.points;
    for (SweepPoint& timed : points) {
      if (!timed.time) continue;
      const i64 moved_bytes = timed.time->moved_bytes;
      timed.time = predict_time(
          *pipeline_.prepare_launch(timed.setup.make_experiment(), gpu_.wait_for_target(stop)));
      timed.time->moved_bytes = moved_bytes;
    }
    // All at once, so that a cancellation leaves no mixture.
    std::ranges::copy(points, view.points.begin());
    view.is_predicted = true;
  }
  point.time = predict_time(*prepared);
}

}  // namespace wg
