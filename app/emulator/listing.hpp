// The PTX instructions that a Program's operations were decoded from.
#pragma once

#include "emulator/program.hpp"

namespace wg {

struct ListedFunction {
  ptx::Function function;      // after the passes
  std::vector<int> first_ops;  // by instruction, and then the function's end
};

struct ProgramListing {
  Program program;
  std::vector<ListedFunction> functions;  // the kernel first, in the order of their operations
};

// As decode_program.
ProgramListing decode_listing(const ptx::Module& module, const std::string& entry,
                              const std::vector<Variable>& variables, ptx::PassSet passes);

}  // namespace wg
