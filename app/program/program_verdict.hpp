// What a run left unchecked, and the verdict on a run in which nothing was found.
#pragma once

#include "program/run_program.hpp"

namespace wg {

// The finding for a run that a limit or a signal ended, unless `result.findings` explains it.
std::optional<ProgramFinding> diagnose_program_end(const ProgramResult& result,
                                                   const ProgramOptions& options);

// "the rest of the program, ...", or empty if it ran to a successful end.
std::string describe_unfinished_part(const ProgramResult& result);

ProgramFinding make_program_verdict(const ProgramResult& result);

i64 get_program_memory_limit_bytes();

}  // namespace wg
