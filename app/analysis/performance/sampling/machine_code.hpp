// An estimate, from PTX, of the machine code that ptxas generates: what each basic block costs to
// issue, which results its instructions wait for, and where loads can overlap.
#pragma once

#include "analysis/performance/workload.hpp"
#include "emulator/listing.hpp"

namespace wg::sampling {

struct MachineInstruction {
  float issue_count = 0;     // machine instructions; a fraction if ptxas often removes it
  float latency_cycles = 0;  // of anything but an access
  int first_operand = 0;     // in MachineCode::operands: the inputs, then the outputs
  u16 input_count = 0;
  u16 output_count = 0;
  int first_site = 0;  // its accesses are the sites up to `end_site`
  int end_site = 0;
  int line = 0;
  bool is_read_only = false;  // ld.global.nc, which may pass a store
  bool is_shuffle = false;
};

struct MachineBlock {
  int first_op = 0;  // in the Program
  int first_instruction = 0;
  int end_instruction = 0;
  double issue_count = 0;
  std::array<double, kPipeCount> pipe_counts{};
  double shuffle_count = 0;
  double lane_flops = 0;
  // No instruction moves across the end of every n-th execution of this block. 0 if the block ends
  // with no branch, or one that ptxas replaces by predicates.
  int boundary_period = 0;
  bool is_back_edge = false;
  bool uses_tensor_cores = false;
  bool uses_textures = false;
};

struct MachineCode {
  Program program;
  std::vector<MachineBlock> blocks;  // by ascending `first_op`
  std::vector<MachineInstruction> instructions;
  std::vector<int> operands;  // register indices
  int register_count = 0;
};

MachineCode estimate_machine_code(const ptx::Module& module, const std::string& entry,
                                  const std::vector<Variable>& variables);

}  // namespace wg::sampling
