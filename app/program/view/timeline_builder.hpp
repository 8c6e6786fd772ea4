// Folds the calls of a finished program, and gives each the status of its findings.
#pragma once

#include "program/run_program.hpp"
#include "runtime/view/call_timeline.hpp"

namespace wg {

// Entries get their line only if it is in `file`, a ProgramFile::path.
CallTimeline make_call_timeline(const ProgramResult& result, const std::string& file);

}  // namespace wg
