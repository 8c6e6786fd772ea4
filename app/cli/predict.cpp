// `warpglass predict`: a launch's time on a GPU profile, from a sample of its blocks.
#include "analysis/prepared_launch.hpp"
#include "base/text.hpp"
#include "cli/prediction_report.hpp"
#include "cli/program_options.hpp"
#include "formats/gpu_profile_file.hpp"
#include "worker/pipeline.hpp"
#include "worker/predictor.hpp"

namespace wg {

void add_predict_command(Command root) {
  struct PredictOptions {
    SetupOptions experiment;
    ProgramCommandOptions program;
    std::string gpu_profile;
    bool warm = false;
    bool json = false;
  };
  const auto options = std::make_shared<PredictOptions>();
  Command command =
      root.add_subcommand("predict", "Predict a kernel's time and its bottleneck, with no GPU");
  command.add_experiment_options(options->experiment);
  add_program_options(command, options->program);
  command.add_option("--gpu-profile", options->gpu_profile, kGpuProfileHelp);
  command.add_flag("--warm", options->warm, "with the L2 cache as the launch before left it");
  command.add_flag("--json", options->json, "print JSON");
  command.set_action([options]() -> int {
    Predictor predictor(load_gpu_profile(options->gpu_profile));
    Pipeline pipeline;
    const auto prepared = prepare_selected_launch(
        options->experiment.make_setup().make_experiment(), options->experiment.file,
        options->program, LaunchContents::captured, pipeline);
    const Prediction prediction = predictor.predict_time(*prepared);
    const CacheMode cache = options->warm ? CacheMode::warm : CacheMode::cold;
    const std::vector<std::string> guessed(std::from_range, prepared->sources.guessed);
    if (options->json) {
      Json json = serialize_prediction(prediction, cache);
      json.update({{"kernel", prepared->get_kernel().name}, {"guessed", guessed}});
      print_json(json);
      return kExitSuccess;
    }
    std::println("{}: grid {}, block {}", prepared->get_kernel().name,
                 format_dim3(prepared->launch.grid), format_dim3(prepared->launch.block));
    if (!guessed.empty()) std::println("  Guessed: {}", join_strings(guessed, ", "));
    print_prediction(prediction, cache);
    return kExitSuccess;
  });
}

}  // namespace wg
