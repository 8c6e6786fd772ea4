#include "profiling/live/profile_session.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "profiling/gpu_trace.hpp"
#include "profiling/live/comparison_bars.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;

constexpr double kPlotSeconds = 10;
constexpr auto kMinIdleTime = 90ms;
constexpr int kIdleToWorkRatio = 4;
// A GPU that drives a display cannot render during a kernel, so a longer kernel is timed only once.
constexpr double kMaxRepeatedOnDisplayUs = 15'000;
constexpr double kMaxRepeatedUs = 500'000;

double to_seconds(ProfileSession::Clock::time_point time) {
  return std::chrono::duration<double>(time.time_since_epoch()).count();
}

std::vector<ComparisonBar> make_bars(const ProfileRequest& request) {
  return request.selection ? make_comparison_bars(*request.selection)
                           : std::vector<ComparisonBar>();
}

// Adds the current experiment's time, the cudaMemcpy baseline and the notes to `view`.
void add_timing_results(GpuView& view, const ProfileRequest& request, const TimingContext& context,
                        const std::optional<GpuTiming>& copy_timing) {
  view.time = context.time;
  if (!request.selection)
    view.bars.push_back({.title = request.prepared->get_kernel().name, .is_current = true});
  for (ComparisonBar& bar : view.bars) {
    if (bar.is_current) bar.time = context.time;
  }
  view.shows_time_per_byte =
      request.selection && should_compare_per_byte(*request.selection, view.bars);
  // The copy moves only this launch's bytes, so it is no ceiling for launches that move more.
  if (copy_timing && !view.shows_time_per_byte)
    view.bars.insert(view.bars.begin(), {.title = "cudaMemcpy", .time = copy_timing});
  view.notes = make_timing_notes(context);
  if (const auto larger =
          request.selection ? suggest_larger_shape(*request.selection, context) : std::nullopt) {
    view.suggestion = larger->selection;
    view.suggestion_label = larger->label;
  }
}

// Runs `work`, returning errors that leave the experiment loaded and rethrowing the others.
Result<void> try_optional_step(std::function_ref<void()> work) {
  Result<void> result = try_invoke(work);
  if (!result && is_one_of(result.error().kind, {ErrorKind::gpu_error, ErrorKind::worker_lost,
                                                 ErrorKind::deadline, ErrorKind::protocol}))
    throw Error(result.error());
  return result;
}

}  // namespace

GpuView make_recorded_view(const Recordings& recordings, const ProfileRequest& request) {
  GpuView view{.prepared = request.prepared};
  if (!request.prepared) return view;
  const std::string key = compute_recording_key(request.selection, request.prepared->experiment);
  const Recording* recording = recordings.find_recording(key);
  if (recording == nullptr) return view;
  const std::optional<GpuTiming> time = recording->find(key, request.cache);
  view.bars = make_bars(request);
  for (ComparisonBar& bar : view.bars) {
    bar.time = try_invoke([&] {
                 return recordings.find_time(compute_recording_key(bar.selection, {}),
                                             request.cache, time);
               }).value_or(std::nullopt);
  }
  std::erase_if(view.bars, [](const ComparisonBar& bar) { return !bar.time; });
  TimingContext context{
      .time = time.value_or(GpuTiming{}), .cache = request.cache, .l2_bytes = recording->l2_bytes};
  if (request.totals) context.set_emulated_counts(*request.prepared, *request.totals);
  GpuTiming copy_timing = context.time;
  copy_timing.median_us = copy_timing.memcpy_us;
  copy_timing.spread_us = 0;
  add_timing_results(view, request, context,
                     copy_timing.median_us > 0 ? std::optional(copy_timing) : std::nullopt);
  return view;
}

ProfileSession::ProfileSession(GpuClient& gpu, Pipeline& pipeline, ProfileCache& profile_cache,
                               const ProfileRequest& request)
    : gpu_(gpu),
      pipeline_(pipeline),
      profile_cache_(profile_cache),
      request_(request),
      view_{.prepared = request.prepared, .bars = make_bars(request)},
      context_{.cache = request.cache, .l2_bytes = gpu.get_info().l2_bytes} {
  request_.totals.reset();
  std::erase_if(view_.bars, [&](ComparisonBar& bar) {
    const Result<std::string> key =
        try_invoke([&] { return make_bar_key(bar.selection.value_or(CatalogueSelection{})); });
    if (key && !bar.is_current && profile_cache_.times.contains(*key))
      bar.time = profile_cache_.times[*key];
    return !key;
  });
}

std::string ProfileSession::make_bar_key(const CatalogueSelection& selection) const {
  return std::format("{} {} {}", compute_recording_key(compose_experiment(selection)),
                     request_.prepared->experiment.arch, to_string(request_.cache));
}

bool ProfileSession::run_next_step(const ProfileRequest& request, const std::stop_token& stop) {
  if (is_aborted_) return false;
  const auto pending_bar = std::ranges::find_if(
      view_.bars, [](const ComparisonBar& bar) { return !bar.time && !bar.is_current; });
  if (!profiler_) {
    load_experiment();
  } else if (request.totals && request.totals != request_.totals) {
    request_.totals = request.totals;
    time_copy();
  } else if (view_.check_message.empty()) {
    const OutputCheck output_check = profiler_->check_output(50ms, stop);
    if (!stop.stop_requested()) view_.check_message = output_check.text;
    view_.check_passed = output_check.kind == OutputCheck::Kind::matches;
    view_.check_failed = output_check.kind == OutputCheck::Kind::differs;
  } else if (traced_block_ != request.block) {
    trace_gpu_block(request.block, stop);
  } else if (pending_bar != view_.bars.end()) {
    time_bar(pending_bar, stop);
  } else if (!has_read_counters_ && profile_cache_.counters_error.empty()) {
    read_counters();
  } else {
    return false;
  }
  return true;
}

void ProfileSession::load_experiment() {
  GpuProfiler& profiler = profiler_.emplace(gpu_, JobSlot::primary, request_.prepared);
  view_.placement = std::make_shared<Placement>(profiler.get_placement());
  const auto start = Clock::now();
  add_samples(sample_until_stable([&] { return profiler.collect_samples(request_.cache); }), start);
}

void ProfileSession::take_samples() {
  if (!profiler_) return;
  const auto start = Clock::now();
  add_samples(profiler_->collect_samples(request_.cache), start);
}

void ProfileSession::add_samples(const std::vector<double>& durations_us, Clock::time_point start) {
  const auto now = Clock::now();
  auto& samples = view_.samples;
  std::erase_if(samples, [&](const GpuView::Sample& sample) {
    return sample.time_s < to_seconds(now) - kPlotSeconds;
  });
  for (i64 i = 0; i < std::ssize(durations_us); ++i)
    samples.push_back({std::lerp(to_seconds(start), to_seconds(now),
                                 compute_ratio(i + 1, std::ssize(durations_us))),
                       durations_us[i]});
  std::vector<double> recent(samples.size());
  std::ranges::transform(samples, recent.begin(), &GpuView::Sample::duration_us);
  const GpuTiming summary = summarize_samples(recent);
  context_.time.median_us = summary.median_us;
  context_.time.spread_us = summary.spread_us;
  context_.time.gpu = gpu_.get_info().name;
  cache_bar_time();

  const bool is_long = summary.median_us >
                       (gpu_.get_info().drives_display ? kMaxRepeatedOnDisplayUs : kMaxRepeatedUs);
  const auto kernel_time = std::chrono::microseconds(static_cast<i64>(summary.median_us));
  next_sample_time_ =
      is_long ? Clock::time_point::max()
              : now + std::max<Clock::duration>(kMinIdleTime, kIdleToWorkRatio * kernel_time);
  // Reading counters replays the kernel many times.
  has_read_counters_ = has_read_counters_ || is_long;
  if (now >= next_health_time_) {
    context_.health = gpu_.send_request<GpuHealth>(HealthRequest{});
    next_health_time_ = now + 2s;
  }
}

void ProfileSession::cache_bar_time() {
  if (request_.selection && context_.time.moved_bytes > 0)
    profile_cache_.times[make_bar_key(*request_.selection)] = context_.time;
}

void ProfileSession::time_copy() {
  context_.set_emulated_counts(*request_.prepared, *request_.totals);
  context_.time.moved_bytes = compute_moved_bytes(request_.prepared->launch, *request_.totals);
  copy_timing_ = time_memcpy(gpu_, context_.time.moved_bytes, request_.cache);
  context_.time.memcpy_us = copy_timing_ ? copy_timing_->median_us : 0;
  cache_bar_time();
}

void ProfileSession::trace_gpu_block(i64 block, const std::stop_token& stop) {
  const PreparedLaunch& prepared = *request_.prepared;
  view_.trace.reset();
  trace_note_.clear();
  traced_block_ = block;
  if (!profiler_ || block < 0 || block >= prepared.launch.grid.get_count()) return;
  const BlockTrace emulated =
      trace_block(prepared.plan, block, {.deadline = Deadline{stop}.limit_duration(1s)});
  if (stop.stop_requested()) traced_block_.reset();
  // A longer block would overflow the log; the emulator can page through its trace instead.
  const auto is_truncated = [](const WarpTrace& warp) {
    return warp.count > std::ssize(warp.requests);
  };
  if (!emulated.finished || std::ranges::any_of(emulated.warps, is_truncated)) return;
  GpuProfiler& profiler = *profiler_;
  const Result<void> result = try_optional_step([&] {
    auto traced = std::make_shared<BlockTrace>(profiler.record_trace(emulated));
    if (!traced->finished) return;
    if (const auto difference = find_first_trace_difference(prepared, emulated, *traced)) {
      trace_note_ = std::format("The GPU ran this block differently: {}.", difference->text);
    }
    view_.trace = std::move(traced);
  });
  if (!result)
    trace_note_ = "The addresses shown are emulated, as the GPU could not trace them: " +
                  result.error().message;
}

void ProfileSession::time_bar(std::vector<ComparisonBar>::iterator bar,
                              const std::stop_token& stop) {
  const CatalogueSelection selection = bar->selection.value_or(CatalogueSelection{});
  const Result<void> result = try_optional_step([&] {
    Experiment experiment = compose_experiment(selection);
    experiment.arch = request_.prepared->experiment.arch;
    const auto prepared = pipeline_.prepare_launch(experiment, make_target(gpu_.get_info()));
    const Totals totals = compute_totals_within(prepared->plan, 0ms, stop);
    if (!totals.faults.empty()) return;
    bar->time = GpuProfiler(gpu_, JobSlot::secondary, prepared).measure_time(request_.cache);
    bar->time->moved_bytes = compute_moved_bytes(prepared->launch, totals);
    profile_cache_.times[make_bar_key(selection)] = *bar->time;
    gpu_.send_request<UnloadReply>(UnloadRequest{JobSlot::secondary});
  });
  if (!bar->time && (result || result.error().kind != ErrorKind::cancelled)) view_.bars.erase(bar);
}

void ProfileSession::read_counters() {
  has_read_counters_ = true;
  if (!profiler_) return;
  GpuProfiler& profiler = *profiler_;
  const Result<void> result = try_optional_step(
      [&] { context_.counters = profiler.read_hardware_counters(request_.cache); });
  if (!result) profile_cache_.counters_error = result.error().message;
}

void ProfileSession::abort_with_error(const Diagnostic& diagnostic) {
  is_aborted_ = true;
  next_sample_time_ = Clock::time_point::max();
  view_.message = diagnostic.message;
  std::erase_if(view_.bars, [](const ComparisonBar& bar) { return !bar.time && !bar.is_current; });
  if (diagnostic.kind != ErrorKind::out_of_memory || !request_.selection) return;
  if (const auto smaller = suggest_smaller_shape(*request_.selection, gpu_, pipeline_)) {
    view_.suggestion = smaller->selection;
    view_.suggestion_label = smaller->label;
  }
}

GpuView ProfileSession::get_view() const {
  GpuView view = view_;
  if (view.samples.empty()) {
    if (is_aborted_) view.bars.clear();
    return view;
  }
  add_timing_results(view, request_, context_, copy_timing_);
  view.counters = context_.counters;
  for (const std::string& note : {trace_note_, profile_cache_.counters_error}) {
    if (!note.empty()) view.notes.push_back(note);
  }
  return view;
}

}  // namespace wg
