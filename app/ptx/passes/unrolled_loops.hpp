// Which loops ptxas unrolls, for the analyses that need no change to the code.
#pragma once

#include "ptx/module.hpp"

namespace wg::ptx {

constexpr i64 kUnrollFactor = 4;

struct InstructionRange {
  int first = 0;
  int end = 0;
};

// `function` has been through order_blocks, and not through unroll_loops.
std::vector<InstructionRange> find_unrolled_loops(Function function);

}  // namespace wg::ptx
