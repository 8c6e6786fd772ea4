// `warpglass time`: one experiment, timed and checked on a GPU.
#include <print>

#include "base/text.hpp"
#include "cli/gpu_options.hpp"
#include "cli/json_output.hpp"
#include "cli/program_options.hpp"
#include "diagnostics/findings.hpp"
#include "profiling/timing_notes.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;

struct TimeCommandOptions {
  SetupOptions experiment;
  ProgramCommandOptions program;
  GpuSelection gpu;
  bool warm = false;
  bool counters = false;
  bool ignore_faults = false;
  bool json = false;
};

struct TimingReport {
  std::string title;
  TimingContext context;
  i64 sample_count = 0;
  double timing_ms = 0;  // wall time until the median was stable
  OutputCheck check;
  std::vector<std::string> notes;
  std::optional<ExperimentSuggestion> suggestion;
};

GpuProfiler load_experiment(GpuClient& gpu, Pipeline& pipeline, const Setup& setup,
                            const std::shared_ptr<const PreparedLaunch>& prepared) {
  try {
    return {gpu, JobSlot::primary, prepared};
  } catch (const Error& error) {
    if (error.get_diagnostic().kind != ErrorKind::out_of_memory || setup.custom) throw;
    const auto smaller = suggest_smaller_shape(setup.selection, gpu, pipeline);
    throw_error(ErrorKind::out_of_memory, "{}{}", error.what(),
                smaller ? ". " + smaller->label : "");
  }
}

TimingReport measure_experiment(const TimeCommandOptions& options) {
  const Setup setup = options.experiment.make_setup();
  const Experiment experiment = setup.make_experiment();
  const auto gpu = connect_gpu(options.gpu);
  Pipeline pipeline;
  const auto prepared =
      prepare_selected_launch(experiment, options.experiment.file, options.program,
                              LaunchContents::recompiled, pipeline, make_target(gpu->get_info()));
  const Totals totals = compute_totals_within(prepared->plan, kCommandCountTimeout);
  if (!options.ignore_faults && !totals.faults.empty()) {
    const Finding fault = collect_findings(*prepared, totals).front();
    throw Error(ErrorKind::at_fault, fault.line,
                fault.format_message() + "\nIt was not run on the GPU; --anyway runs it.");
  }
  GpuProfiler profiler = load_experiment(*gpu, pipeline, setup, prepared);

  TimingReport report{.title = setup.custom
                                   ? prepared->get_kernel().name
                                   : format_selection_title(setup.selection) + ", " +
                                         format_dim3(get_array_shape(setup.selection), "×")};
  TimingContext& context = report.context;
  context.cache = options.warm ? CacheMode::warm : CacheMode::cold;
  const auto start = std::chrono::steady_clock::now();
  const std::vector<double> durations_us =
      sample_until_stable([&] { return profiler.collect_samples(context.cache); });
  report.timing_ms =
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  report.sample_count = std::ssize(durations_us);
  context.time = summarize_samples(durations_us);
  context.time.gpu = gpu->get_info().name;
  context.time.moved_bytes = compute_moved_bytes(prepared->launch, totals);
  context.time.memcpy_us =
      time_memcpy(*gpu, context.time.moved_bytes, context.cache).value_or(GpuTiming{}).median_us;
  context.l2_bytes = gpu->get_info().l2_bytes;
  context.set_emulated_counts(*prepared, totals);
  context.health = gpu->send_request<GpuHealth>(HealthRequest{});
  report.check = profiler.check_output(200ms);
  const Result<void> counters_result = try_invoke([&] {
    if (options.counters) context.counters = profiler.read_hardware_counters(context.cache);
  });
  report.notes = make_timing_notes(context);
  if (!counters_result) report.notes.push_back(counters_result.error().message);
  if (!setup.custom) report.suggestion = suggest_larger_shape(setup.selection, context);
  return report;
}

void print_json_report(const TimingReport& report) {
  const GpuTiming& time = report.context.time;
  Json out = {
      {"experiment", report.title},
      {"gpu", time.gpu},
      {"cache", to_string(report.context.cache)},
      {"median_us", time.median_us},
      {"spread_us", time.spread_us},
      {"samples", report.sample_count},
      {"timing_ms", report.timing_ms},
      {"moved_bytes", time.moved_bytes},
      {"gb_per_s", time.get_gigabytes_per_second()},
      {"memcpy_us", time.memcpy_us},
      {"share_of_memcpy", time.get_fraction_of_memcpy()},
      {"output",
       {{"verdict", get_check_kind_name(report.check.kind)}, {"detail", report.check.text}}},
      {"notes", report.notes}};
  if (const auto& counters = report.context.counters) {
    out["counters"] = {
        {"requests", counters->requests},       {"sectors", counters->sectors},
        {"wavefronts", counters->wavefronts},   {"l1_hit_rate", counters->l1_hit_rate},
        {"l2_hit_rate", counters->l2_hit_rate}, {"l2_bytes", counters->l2_bytes},
        {"dram_bytes", counters->dram_bytes}};
  }
  if (report.suggestion)
    out["larger_shape"] = format_dim3(get_array_shape(report.suggestion->selection));
  print_json(out);
}

void print_text_report(const TimingReport& report) {
  const GpuTiming& time = report.context.time;
  std::println("{}\nMeasured on {}, {} cache\n", report.title, time.gpu,
               to_string(report.context.cache));
  std::println("  time        {} ± {} (median of {})", format_duration(time.median_us),
               format_duration(time.spread_us), report.sample_count);
  std::println("  bandwidth   {:.0f} GB/s for {} read and written", time.get_gigabytes_per_second(),
               format_bytes(time.moved_bytes));
  if (time.memcpy_us > 0) {
    std::println("  cudaMemcpy  {} for as many bytes; the kernel runs at {:.0f}% of its speed",
                 format_duration(time.memcpy_us), 100 * time.get_fraction_of_memcpy());
  }
  if (const auto& counters = report.context.counters) {
    std::println("  counters    {}, {}, {}", format_count(counters->requests, "request"),
                 format_count(counters->sectors, "sector"),
                 format_count(counters->wavefronts, "wavefront"));
    std::println("  caches      {:.0f}% hit L1; {} reached L2, where {:.0f}% hit; DRAM moved {}",
                 100 * counters->l1_hit_rate, format_bytes(counters->l2_bytes),
                 100 * counters->l2_hit_rate, format_bytes(counters->dram_bytes));
  }
  std::println("  check       {}", report.check.text);
  for (const std::string& note : report.notes) std::println("\n{}", note);
  if (report.suggestion) std::println("{}.", report.suggestion->label);
}

}  // namespace

void add_time_command(Command root) {
  const auto options = std::make_shared<TimeCommandOptions>();
  Command command = root.add_subcommand("time", "Time a kernel on a GPU and check its output");
  command.add_experiment_options(options->experiment);
  add_program_options(command, options->program);
  add_gpu_options(command, options->gpu);
  command.add_flag("--warm", options->warm, "leave the L2 cache as the launch before left it");
  command.add_flag("--counters", options->counters, "also read the hardware counters");
  command.add_flag("--anyway", options->ignore_faults, "run it even if the emulator finds a fault");
  command.add_flag("--json", options->json, "print JSON");
  command.set_action([options]() -> int {
    const TimingReport report = measure_experiment(*options);
    (options->json ? print_json_report : print_text_report)(report);
    return report.check.kind == OutputCheck::Kind::differs ? kExitKernelFault : kExitSuccess;
  });
}

}  // namespace wg
