// Prints the result of a whole program, for `exec` and `analyze`.
#pragma once

#include "cli/json_output.hpp"
#include "program/run_program.hpp"

namespace wg {

Json serialize_program(const ProgramResult& result, const std::filesystem::path& output_directory);

void print_launches(const ProgramResult& result);

// The findings, what was not checked, and where the files that the program wrote are.
void print_program_findings(std::FILE* stream, const ProgramResult& result,
                            const std::filesystem::path& output_directory);

int get_program_exit_status(const ProgramResult& result);

}  // namespace wg
