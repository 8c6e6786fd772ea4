// `warpglass record`: times the standard experiments on this GPU, for machines that have none.
#include <algorithm>
#include <deque>
#include <future>
#include <print>
#include <set>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "cli/gpu_options.hpp"
#include "formats/recording.hpp"
#include "lesson/lesson.hpp"
#include "platform/output_file.hpp"
#include "profiling/recording_plan.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;

// Experiments that are compiled and counted while one is timed.
constexpr std::size_t kPrefetchCount = 4;

struct RecordCommandOptions {
  SetupOptions experiment;
  GpuSelection gpu;
  std::string output;
  bool only_missing = false;
};

struct PreparedEntry {
  std::string key;
  std::shared_ptr<const PreparedLaunch> prepared;
  i64 moved_bytes = 0;
};

class Recorder {
 public:
  Recorder(GpuClient& gpu, Recording& recording) : gpu_(gpu), recording_(recording) {}

  void record_timing(const Setup& setup, const PreparedEntry& entry, bool is_explicit) {
    GpuProfiler profiler(gpu_, JobSlot::primary, entry.prepared);
    const Recording::Figures cold = measure_figures(profiler, CacheMode::cold, entry.moved_bytes);
    const Recording::Figures warm = measure_figures(profiler, CacheMode::warm, entry.moved_bytes);
    if (const OutputCheck check = profiler.check_output(5ms);
        check.kind == OutputCheck::Kind::differs)
      throw_error(ErrorKind::gpu_error, "{}", check.text);
    Recording::Timing& timing = recording_.timings[entry.key];
    timing = {
        setup.custom ? entry.prepared->get_kernel().name : format_selection_title(setup.selection),
        setup.custom ? Settings() : to_settings(setup.selection),
        entry.moved_bytes,
        cold,
        warm,
        format_current_date(),
        is_explicit || timing.is_added};
  }

 private:
  Recording::Figures measure_figures(GpuProfiler& profiler, CacheMode cache, i64 moved_bytes) {
    const GpuTiming time = profiler.measure_time(cache);
    double& copy_us = copy_times_us_[{moved_bytes, cache}];
    if (copy_us == 0)
      copy_us = time_memcpy(gpu_, moved_bytes, cache).value_or(GpuTiming{}).median_us;
    return {time.median_us, time.spread_us, copy_us};
  }

  GpuClient& gpu_;
  Recording& recording_;
  std::map<std::pair<i64, CacheMode>, double> copy_times_us_;
};

// Existing timings in the file are kept, each with its date.
Recording load_or_create_recording(const std::filesystem::path& path, const GpuInfo& gpu) {
  if (!std::filesystem::exists(path))
    return {gpu.name, format_current_date(), gpu.driver, gpu.l2_bytes};
  Recording existing = parse_recording(read_text_file(path, limits::kMaxSavedFileBytes), path);
  if (existing.gpu != gpu.name)
    throw_invalid_input("{} holds the times of {}, not of {}", path.string(), existing.gpu,
                        gpu.name);
  for (auto& [key, timing] : existing.timings) {
    if (timing.date.empty()) timing.date = existing.date;
  }
  return existing;
}

int run_record(const RecordCommandOptions& options) {
  const Setup requested_setup = options.experiment.make_setup();
  const bool is_single =
      requested_setup != Setup{} ||
      std::ranges::any_of(options.experiment.catalogue_settings,
                          [](const auto& setting) { return !setting.second.empty(); });
  const auto gpu = connect_gpu(options.gpu);
  const std::filesystem::path path = options.output.empty()
                                         ? get_user_recording_path(gpu->get_info().name)
                                         : std::filesystem::path(options.output);
  if (options.output.empty()) std::filesystem::create_directories(path.parent_path());
  // A recording is extended in place; load_or_create_recording refuses a file of any other format.
  OutputFile output(path, OutputFile::Mode::update);
  Recording recording = load_or_create_recording(path, gpu->get_info());
  if (!std::filesystem::exists(path))
    output.write(serialize_recording(recording));  // fail early if the path is not writable

  Pipeline pipeline;
  const CompileTarget target = make_target(gpu->get_info());
  std::vector<Setup> setups =
      is_single ? std::vector{requested_setup}
                : collect_standard_setups(pipeline, target, collect_lesson_setups());
  const auto compute_key = [&](const Setup& setup) {
    return compute_recording_key(
        get_catalogue_selection(setup),
        setup.custom ? pipeline.prepare_launch(setup.make_experiment(), target)->experiment
                     : Experiment{});
  };
  if (!is_single) {
    std::set<std::string> standard_keys;
    std::erase_if(setups, [&](const Setup& setup) {
      const auto known = recording.timings.find(*standard_keys.insert(compute_key(setup)).first);
      return options.only_missing && known != recording.timings.end() &&
             !known->second.has_dirty_flush;
    });
    std::erase_if(recording.timings, [&](const auto& timing) {
      return !standard_keys.contains(timing.first) && !timing.second.is_added;
    });
  }
  if (!is_single && !options.only_missing) {
    recording.date = format_current_date();
    recording.driver = gpu->get_info().driver;
  }
  const auto prepare_entry = [&](const Setup& setup) {
    const auto prepared = pipeline.prepare_launch(setup.make_experiment(), target);
    const Totals totals = compute_totals_within(prepared->plan, 2s);
    throw_on_fault(*prepared, totals);
    return PreparedEntry{compute_key(setup), prepared,
                         compute_moved_bytes(prepared->launch, totals)};
  };
  Recorder recorder(*gpu, recording);
  std::deque<std::future<PreparedEntry>> prefetched;
  i64 skipped_count = 0;
  for (std::size_t i = 0; i < setups.size(); ++i) {
    while (prefetched.size() < kPrefetchCount && i + prefetched.size() < setups.size()) {
      prefetched.push_back(
          std::async(std::launch::async, prepare_entry, std::cref(setups[i + prefetched.size()])));
    }
    const Result<void> result =
        try_invoke([&] { recorder.record_timing(setups[i], prefetched.front().get(), is_single); });
    prefetched.pop_front();
    if (!result && (is_single || !gpu->is_connected())) throw Error(result.error());
    if (!result) {
      ++skipped_count;
      std::println(
          stderr, "left out {}: {}",
          setups[i].custom ? "an edited kernel" : format_selection_title(setups[i].selection),
          result.error().message);
    }
    if (i % 50 != 49) continue;
    std::println(stderr, "{} of {}", i + 1, setups.size());
    output.write(serialize_recording(recording));  // checkpoint, from which --missing resumes
  }
  output.write(serialize_recording(recording));
  std::println("Timed {} on {}, leaving out {}. {} now holds {}.",
               format_count(std::ssize(setups) - skipped_count, "experiment"), recording.gpu,
               skipped_count, path.string(), format_integer(std::ssize(recording.timings)));
  return kExitSuccess;
}

}  // namespace

void add_record_command(Command root) {
  const auto options = std::make_shared<RecordCommandOptions>();
  Command command = root.add_subcommand(
      "record", "Time the standard experiments, or add a named one, for use with no GPU");
  command.add_experiment_options(options->experiment);
  add_gpu_options(command, options->gpu);
  command.add_option("-o,--output", options->output,
                     "the file; by default one in the state directory, which is read at start-up");
  command.add_flag("--missing", options->only_missing,
                   "time only the standard experiments that the file lacks");
  command.set_action([options] { return run_record(*options); });
}

}  // namespace wg
