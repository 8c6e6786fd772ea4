// Opens the launch that one call of a finished program made, with the contents that it had.
#pragma once

#include "program/view/program_run.hpp"

namespace wg {

// The call whose arguments and contents stand for those of `call`, a launch: `call` itself if they
// were kept, and otherwise an earlier launch from the same line.
i64 find_captured_call(const ProgramRun& run, i64 call);

// The call's ProgramLaunch must have a prepared launch.
std::shared_ptr<const PreparedLaunch> prepare_recorded_launch(const ProgramRun& run, i64 call);

}  // namespace wg
