// `warpglass analyze`: emulates a whole launch, or a whole program; needs no GPU or display.
#include "cli/analyze.hpp"

#include <print>

#include "cli/prediction_report.hpp"
#include "cli/program_report.hpp"
#include "cli/report.hpp"
#include "cli/report_parts.hpp"
#include "formats/gpu_profile_file.hpp"
#include "worker/predictor.hpp"

namespace wg {
namespace {

// The keys of a single kernel's report describe the selected launch.
int print_program_analysis(const ProgramAttempt& attempt, bool json, Predictor& predictor) {
  const ProgramResult& result = *attempt.result;
  const ProgramLaunch* launch = attempt.launch < 0 ? nullptr : &result.launches[attempt.launch];
  const bool has_time =
      launch != nullptr && std::ranges::none_of(launch->totals->faults, &Fault::is_certain);
  const Result<Prediction> prediction =
      has_time ? try_invoke([&] { return predictor.predict_time(*launch->prepared); })
               : std::unexpected(Diagnostic{});
  if (json) {
    Json report = launch != nullptr ? serialize_analysis(*launch->prepared, *launch->totals, {})
                                    : Json{{"exact", false}, {"totals", Json::object()}};
    report["launch"] = launch != nullptr ? Json(attempt.launch + 1) : Json();
    report["prediction"] = prediction ? serialize_prediction(*prediction, CacheMode::cold) : Json();
    report.update(serialize_program(result, attempt.output_directory));
    print_json(report);
    return get_program_exit_status(result);
  }
  std::println("The program ran with no GPU{}.",
               result.output.empty() ? ", and printed nothing" : "");
  if (!result.output.empty())
    std::print("\nIt printed:\n{}{}", result.output, result.output.ends_with('\n') ? "" : "\n");
  print_launches(result);
  if (launch != nullptr) {
    std::print("\nLaunch {}: ", attempt.launch + 1);
    print_launch(*launch->prepared);
    if (launch->totals->complete) print_totals(*launch->prepared, *launch->totals);
  }
  if (prediction) std::println("\n{}", format_prediction_summary(*prediction, CacheMode::cold));
  print_program_findings(stdout, result, attempt.output_directory);
  return get_program_exit_status(result);
}

}  // namespace

int run_analysis(const Experiment& experiment, AnalyzeOptions options) {
  const std::string& file = options.experiment.file;
  if (options.source || options.ptx) {
    const auto prepared = Pipeline().prepare_launch(experiment);
    std::print("{}", options.ptx ? prepared->get_kernel().ptx : prepared->experiment.source);
    return kExitSuccess;
  }
  if (options.exact && options.program.time_limit_s < 0) options.program.time_limit_s = 0;
  Predictor predictor(load_gpu_profile(options.gpu_profile));
  const ProgramAttempt attempt = attempt_program(experiment, file, options.program);
  if (attempt.result) return print_program_analysis(attempt, options.json, predictor);
  return print_analysis(*Pipeline().prepare_launch(experiment), options.json, options.exact, file,
                        options.gpu_profile, attempt.fallback_reason);
}

void add_analyze_command(Command root) {
  const auto options = std::make_shared<AnalyzeOptions>();
  Command command =
      root.add_subcommand("analyze", "Count requests, sectors and wavefronts, and say what to fix");
  command.add_experiment_options(options->experiment);
  command.add_option("--gpu-profile", options->gpu_profile, kGpuProfileHelp);
  add_program_options(command, options->program);
  command.add_flag("--json", options->json, "print JSON");
  command.add_flag("--exact", options->exact, "count every block, however long it takes");
  command.add_flag("--source", options->source, "print the kernel instead");
  command.add_flag("--ptx", options->ptx, "print its PTX instead");
  command.set_action([options]() -> int {
    return run_analysis(options->experiment.make_setup().make_experiment(), *options);
  });
}

}  // namespace wg
