// Turns the record of a run into its launches, findings and verdict.
#pragma once

#include "program/program_symbols.hpp"
#include "program/run_program.hpp"

namespace wg {

// Fills in `launches`, `findings` and `unchecked` from `record`, `end` and `exit_code`.
void diagnose_program(ProgramResult& result, const ProgramSymbols& symbols,
                      const ProgramOptions& options);

}  // namespace wg
