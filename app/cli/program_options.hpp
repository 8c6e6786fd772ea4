// Runs the source that a command was given as a whole program, where it is one.
#pragma once

#include "cli/command.hpp"
#include "program/run_program.hpp"
#include "worker/pipeline.hpp"

namespace wg {

struct ProgramCommandOptions {
  bool is_trusted = false;
  int launch_number = 0;  // from 1; 0 selects by `--kernel`, or else the representative launch
  int time_limit_s = -1;  // -1: the default; 0: none
  std::vector<std::string> arguments;
  std::string output_directory;
};

// `--trust`, `--launch`, `--time-limit` and the arguments after `--`.
void add_program_options(Command& command, ProgramCommandOptions& options);

// Where `options` keep the files that `source` writes; sets the isolation and the arguments too.
ProgramOptions make_program_options(const ProgramCommandOptions& options,
                                    const ProgramSource& source);

struct ProgramAttempt {
  // Unset if the experiment is no program, or one of its kernels is to be analysed alone.
  std::optional<ProgramResult> result;
  int launch = -1;  // the selected one in `result`; -1 if none was captured
  std::filesystem::path output_directory;
  std::string fallback_reason;  // why a program's kernel is analysed alone; a sentence
};

// Throws for an invalid `--launch`, and the build's errors if there is no kernel to fall back on.
ProgramAttempt attempt_program(const Experiment& experiment, const std::string& file,
                               const ProgramCommandOptions& options);

// How much of a program's launch a command can take.
enum class LaunchContents : u8 {
  captured,    // all of it
  recompiled,  // its arguments and memory, for NVRTC's build of the kernel, as a GPU worker needs
  generated,   // its sizes, shapes and scalars
};

// For a command that takes one launch: a program's selected launch, or else the experiment's.
std::shared_ptr<const PreparedLaunch> prepare_selected_launch(
    const Experiment& experiment, const std::string& file, const ProgramCommandOptions& options,
    LaunchContents contents, Pipeline& pipeline, const CompileTarget& target = {});

}  // namespace wg
