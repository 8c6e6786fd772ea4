// The machine instructions that one PTX instruction becomes, on Volta and later.
#pragma once

#include "analysis/performance/workload.hpp"
#include "ptx/module.hpp"

namespace wg::sampling {

struct InstructionCost {
  double issue_count = 0;
  std::array<double, kPipeCount> pipe_counts{};  // of those, by Pipe
  double latency_cycles = 0;
  double lane_flops = 0;
};

// `adds_wide_product` is true if an input comes from mul.wide, which one instruction does with it.
InstructionCost estimate_instruction_cost(const ptx::Instruction& instruction,
                                          bool adds_wide_product);

bool is_tensor_instruction(const ptx::Instruction& instruction);
bool is_texture_instruction(const ptx::Instruction& instruction);

}  // namespace wg::sampling
