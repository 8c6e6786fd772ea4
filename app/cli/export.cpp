// `warpglass export`: the experiment as a stand-alone CUDA program.
#include "exporter/export.hpp"

#include <print>

#include "cli/program_options.hpp"
#include "platform/output_file.hpp"
#include "worker/compile_client.hpp"

namespace wg {

void add_export_command(Command root) {
  struct Options {
    SetupOptions experiment;
    ProgramCommandOptions program;
    std::string output;
    bool host_only = false;
  };
  const auto options = std::make_shared<Options>();
  Command command = root.add_subcommand(
      "export", "Write a stand-alone CUDA program that allocates, launches, checks and times");
  command.add_experiment_options(options->experiment);
  add_program_options(command, options->program);
  command.add_option("-o,--output", options->output,
                     "the .cu file to write; without it, the program is printed");
  command.add_flag("--host", options->host_only, "only the allocations, copies and launch");
  command.set_action([options]() -> int {
    const Setup setup = options->experiment.make_setup();
    OutputFile output(options->output);
    Pipeline pipeline;
    const auto prepared =
        prepare_selected_launch(setup.make_experiment(), options->experiment.file, options->program,
                                LaunchContents::generated, pipeline);
    const std::string text = options->host_only ? generate_host_code(*prepared)
                                                : export_program(*prepared, make_worker_backend());
    if (options->output.empty()) {
      std::print("{}", text);
    } else {
      output.write(text);
    }
    return kExitSuccess;
  });
}

}  // namespace wg
