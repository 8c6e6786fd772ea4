#include "analysis/prepared_launch.hpp"

#include "launch/bind.hpp"

namespace wg {

PreparedLaunch::PreparedLaunch(std::shared_ptr<const CompiledKernel> compiled_kernel,
                               const Experiment& requested, i64 pitch_alignment)
    : compiled(std::move(compiled_kernel)) {
  CompletedExperiment completed =
      complete_experiment(requested, get_kernel(), get_program(), pitch_alignment);
  experiment = std::move(completed.experiment);
  sources = std::move(completed.sources);
  launch = bind_launch(experiment, get_kernel().signature, pitch_alignment);
  plan = make_plan(get_program(), launch, ValueMode::needed);
}

PreparedLaunch::PreparedLaunch(std::shared_ptr<const CompiledKernel> compiled_kernel,
                               Experiment description, Launch captured)
    : compiled(std::move(compiled_kernel)),
      experiment(std::move(description)),
      launch(std::move(captured)),
      plan(make_plan(get_program(), launch, ValueMode::needed)) {}

}  // namespace wg
