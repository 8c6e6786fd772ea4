// Guesses the values that neither the user nor the pasted host code specified, so that the kernel
// runs in bounds.
#pragma once

#include <set>

#include "base/deadline.hpp"
#include "compiler/kernel.hpp"
#include "emulator/fault.hpp"
#include "emulator/observer.hpp"
#include "emulator/slicing/plan.hpp"

namespace wg {

// Keys are `grid`, `block`, `shared_bytes`, and the names of arguments.
struct ValueSources {
  std::set<std::string> from_host;
  std::set<std::string> guessed;
  std::set<std::string> guessed_contents;
};

struct CompletedExperiment {
  Experiment experiment;
  ValueSources sources;
};

CompletedExperiment complete_experiment(const Experiment& requested, const Kernel& kernel,
                                        const Program& program, i64 pitch_alignment);

}  // namespace wg
