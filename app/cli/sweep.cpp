// `warpglass sweep`: sectors and times over a series of values, as CSV.
#include "profiling/sweep.hpp"

#include <algorithm>
#include <print>

#include "base/text.hpp"
#include "cli/gpu_options.hpp"
#include "formats/gpu_profile_file.hpp"
#include "platform/output_file.hpp"

namespace wg {
namespace {

constexpr std::size_t kMaxAxisValues = 1000;

struct SweepCommandOptions {
  SetupOptions experiment;
  GpuSelection gpu;
  std::string axis_name;
  std::string values;
  std::string output;
  std::string gpu_profile;
  bool heat_map = false;
  bool warm = false;
};

// Parses `1,2,4`, `0..32`, or a combination.
std::vector<std::string> parse_values(const std::string& text) {
  std::vector<std::string> values;
  const auto add_value = [&](std::string_view value) {
    if (value.empty() || values.size() == kMaxAxisValues)
      throw_invalid_input("--values takes 1 to {} values, as in 1,2,4 or 0..32", kMaxAxisValues);
    values.emplace_back(value);
  };
  for (const std::string& part : split_string(text, ',')) {
    const auto range_separator = part.find("..");
    if (range_separator == std::string::npos) {
      add_value(trim_whitespace(part));
      continue;
    }
    const auto first = parse_integer(trim_whitespace(part.substr(0, range_separator)));
    const auto last = parse_integer(trim_whitespace(part.substr(range_separator + 2)));
    if (!first || !last || *first > *last)
      throw_invalid_input("'{}' is not an integer range such as 0..32", part);
    for (i64 value = *first; value < *last; ++value) add_value(std::to_string(value));
    add_value(std::to_string(*last));
  }
  return values;
}

SweepPlan make_plan(const SweepCommandOptions& options, const Setup& setup, Pipeline& pipeline,
                    LiveGpu& gpu) {
  const CacheMode cache = options.warm ? CacheMode::warm : CacheMode::cold;
  if (options.heat_map) {
    if (setup.custom || !setup.selection.classic.empty() || !options.axis_name.empty() ||
        !options.values.empty()) {
      throw_invalid_input(
          "--heat-map tries every layout and mapping, so it takes no file, --classic, --over or "
          "--values");
    }
    SweepPlan plan = make_heat_map_plan(setup.selection, cache);
    plan.base.arch = setup.arch;
    return plan;
  }
  std::vector<std::string> names;
  for (SweepAxis axis : list_sweep_axes(
           setup, *pipeline.prepare_launch(setup.make_experiment(), gpu.wait_for_target({})))) {
    names.push_back(axis.name);
    if (axis.name != options.axis_name && axis.name != "arg." + options.axis_name) continue;
    if (!options.values.empty()) axis.values = parse_values(options.values);
    return {.base = setup, .x = axis, .cache = cache};
  }
  throw_invalid_input("give --heat-map, or --over with one of: {}", join_strings(names, ", "));
}

int run_sweep(const SweepCommandOptions& options) {
  const Setup setup = options.experiment.make_setup();
  OutputFile output(options.output);
  Pipeline pipeline;
  pipeline.set_gpu_profile(load_gpu_profile(options.gpu_profile));
  LiveGpu gpu(pipeline, options.gpu, {}, PromptMode::on_terminal);
  const SweepPlan plan = make_plan(options, setup, pipeline, gpu);
  gpu.wait_for_target({});
  if (const auto view = gpu.get_view(); view->state != GpuView::State::ready) {
    if (options.gpu != GpuSelection{}) throw_error(ErrorKind::no_gpu, "{}", view->message);
    std::println(stderr, "Times are recorded or predicted, not measured: {}", view->message);
  }
  Sweep sweep(pipeline, gpu, plan, {});
  sweep.wait_until_done();
  const auto view = sweep.get_view();
  if (std::ranges::none_of(view->points, &SweepPoint::is_counted))
    throw_invalid_input("no point could be counted: {}", view->points.at(0).error_message);
  if (options.output.empty()) {
    std::print("{}", format_sweep_csv(*view));
  } else {
    output.write(format_sweep_csv(*view));
  }
  return kExitSuccess;
}

}  // namespace

void add_sweep_command(Command root) {
  const auto options = std::make_shared<SweepCommandOptions>();
  Command command =
      root.add_subcommand("sweep", "Count and time an experiment over a series of values, as CSV");
  command.add_experiment_options(options->experiment);
  add_gpu_options(command, options->gpu);
  command.add_option(
      "--over", options->axis_name,
      "a setting such as stride; width, pitch or block; or a file's scalar argument");
  command.add_option("--values", options->values, "the values, as in 1,2,4 or 0..32");
  command.add_option("--gpu-profile", options->gpu_profile, kGpuProfileHelp);
  command.add_flag("--heat-map", options->heat_map, "every layout with every mapping");
  command.add_flag("--warm", options->warm, "leave the L2 cache as the launch before left it");
  command.add_option("-o,--output", options->output, "write the CSV to this file");
  command.set_action([options] { return run_sweep(*options); });
}

}  // namespace wg
