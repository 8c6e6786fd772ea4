// An experiment that is compiled, completed and ready to run anywhere.
#pragma once

#include "analysis/inference/guess.hpp"

namespace wg {

struct CompiledKernel {
  Kernel kernel;
  Program program;
};

// `plan` points into the other members, so this can be neither copied nor moved.
struct PreparedLaunch {
  PreparedLaunch(std::shared_ptr<const CompiledKernel> compiled_kernel, const Experiment& requested,
                 i64 pitch_alignment);
  // For a running program's launch. Nothing is guessed, and `description` is only for display.
  PreparedLaunch(std::shared_ptr<const CompiledKernel> compiled_kernel, Experiment description,
                 Launch captured);
  PreparedLaunch(const PreparedLaunch&) = delete;
  PreparedLaunch& operator=(const PreparedLaunch&) = delete;

  std::shared_ptr<const CompiledKernel> compiled;
  Experiment experiment;  // with every value filled in
  ValueSources sources;
  Launch launch;
  Plan plan;

  [[nodiscard]] const Kernel& get_kernel() const { return compiled->kernel; }
  [[nodiscard]] const Program& get_program() const { return compiled->program; }
};

}  // namespace wg
