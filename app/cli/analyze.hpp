// The report of `warpglass analyze`, which the window prints too where there is no display.
#pragma once

#include "cli/program_options.hpp"

namespace wg {

struct AnalyzeOptions {
  SetupOptions experiment;
  ProgramCommandOptions program;
  std::string gpu_profile;
  bool json = false;
  bool exact = false;
  bool source = false;
  bool ptx = false;
};

// `experiment` is that of `options.experiment`. Returns the exit status.
int run_analysis(const Experiment& experiment, AnalyzeOptions options);

}  // namespace wg
