#include "analysis/performance/sampling/machine_code.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "analysis/performance/sampling/instruction_cost.hpp"
#include "base/text.hpp"
#include "ptx/passes/unrolled_loops.hpp"
#include "ptx/registers.hpp"

namespace wg::sampling {
namespace {

constexpr double kEntryInstructions = 2;  // the stack pointer and the memory descriptor
constexpr double kMaxPredicatedInstructions = 10;

bool is_barrier(const ptx::Instruction& instruction) {
  return is_one_of(instruction.opcode, {"bar", "barrier"}) && !instruction.has_modifier("warp");
}

// Lanes may stop after it, so that the next instruction is executed by another set of them.
bool ends_block(const ptx::Instruction& instruction) {
  return is_barrier(instruction) ||
         is_one_of(instruction.opcode, {"bra", "call", "ret", "exit", "trap"});
}

// The counter, the comparison and the branch, which an unrolled loop executes once for all copies.
bool is_loop_overhead(const ptx::Instruction& instruction) {
  const auto& operands = instruction.operands;
  return is_one_of(instruction.opcode, {"bra", "setp"}) ||
         (instruction.opcode == "add" && operands[0].name == operands[1].name &&
          operands[2].kind == ptx::Operand::Kind::integer);
}

class FunctionEstimator {
 public:
  FunctionEstimator(MachineCode& code, const ListedFunction& listed)
      : code_(code),
        listed_(listed),
        instructions_(listed.function.instructions),
        is_unrolled_(instructions_.size()) {
    for (const auto [first, end] : ptx::find_unrolled_loops(listed.function))
      std::fill(is_unrolled_.begin() + first, is_unrolled_.begin() + end, true);
    compute_costs();
  }

  void add_blocks() {
    std::set<int> targets;
    for (const ptx::Instruction& instruction : instructions_) {
      if (instruction.opcode == "bra") targets.insert(get_target(instruction));
    }
    for (int index = 0; index < std::ssize(instructions_); ++index) {
      if (index == 0 || targets.contains(index) || ends_block(instructions_[index - 1])) {
        code_.blocks.push_back({.first_op = listed_.first_ops[index],
                                .first_instruction = static_cast<int>(code_.instructions.size())});
      }
      add_instruction(index);
    }
  }

 private:
  [[nodiscard]] int get_target(const ptx::Instruction& branch) const {
    return listed_.function.labels.at(branch.operands[0].name);
  }

  void compute_costs() {
    std::set<std::string> wide_products;
    for (const ptx::Instruction& instruction : instructions_) {
      const bool adds_wide_product = std::ranges::any_of(
          instruction.operands,
          [&](const ptx::Operand& operand) { return wide_products.contains(operand.name); });
      costs_.push_back(estimate_instruction_cost(instruction, adds_wide_product));
      if (instruction.opcode == "mul" && instruction.has_modifier("wide"))
        wide_products.insert(instruction.operands[0].name);
    }
  }

  // A short forward branch becomes a predicate on the instructions that it skips.
  [[nodiscard]] bool is_predicated(int branch) const {
    const int target = get_target(instructions_[branch]);
    double length = 0;
    for (int index = branch + 1; index < target; ++index) {
      const ptx::Instruction& skipped = instructions_[index];
      length += costs_[index].issue_count;
      if (length > kMaxPredicatedInstructions ||
          (skipped.opcode == "bra" ? get_target(skipped) <= index : ends_block(skipped)))
        return false;
    }
    return target > branch;
  }

  void add_operand(const std::string& name) {
    if (listed_.function.get_register_bits(name) == 0) return;
    const auto [entry, is_new] = registers_.try_emplace(name, code_.register_count);
    code_.register_count += is_new ? 1 : 0;
    code_.operands.push_back(entry->second);
  }

  void add_operands(const ptx::Instruction& source, MachineInstruction& instruction) {
    const auto add = [&](const std::string& name) { add_operand(name); };
    instruction.first_operand = static_cast<int>(code_.operands.size());
    for (const ptx::Operand& operand :
         std::span(source.operands).subspan(ptx::has_result(source) ? 1 : 0))
      ptx::for_each_name(operand, add);
    if (source.guard) add_operand(source.guard->name);
    instruction.input_count = static_cast<u16>(code_.operands.size() - instruction.first_operand);
    ptx::for_each_result(source, add);
    instruction.output_count = static_cast<u16>(code_.operands.size() - instruction.first_operand -
                                                instruction.input_count);
  }

  void add_sites(int index, MachineInstruction& instruction) const {
    for (int op_index = listed_.first_ops[index]; op_index < listed_.first_ops[index + 1];
         ++op_index) {
      const Op& op = code_.program.ops[op_index];
      if (op.kind != Op::Kind::access || op.target < 0) continue;
      if (instruction.end_site == 0) instruction.first_site = op.target;
      instruction.end_site = op.target + 1;
    }
  }

  void add_instruction(int index) {
    const ptx::Instruction& source = instructions_[index];
    const InstructionCost& cost = costs_[index];
    MachineBlock& block = code_.blocks.back();
    const bool is_branch = source.opcode == "bra";
    double weight = is_unrolled_[index] && is_loop_overhead(source) ? 1.0 / ptx::kUnrollFactor : 1;
    if (is_branch && is_predicated(index)) {
      weight = 0;
    } else if (ends_block(source)) {
      block.boundary_period = is_unrolled_[index] ? ptx::kUnrollFactor : 1;
      block.is_back_edge = is_branch && get_target(source) <= index;
    }
    MachineInstruction instruction{
        .issue_count = static_cast<float>(weight * cost.issue_count),
        .latency_cycles = static_cast<float>(weight * cost.latency_cycles),
        .line = source.line,
        .is_read_only = source.has_modifier("nc"),
        .is_shuffle = source.opcode == "shfl"};
    add_operands(source, instruction);
    add_sites(index, instruction);
    code_.instructions.push_back(instruction);
    block.end_instruction = static_cast<int>(code_.instructions.size());
    block.issue_count += instruction.issue_count;
    for (int pipe = 0; pipe < kPipeCount; ++pipe)
      block.pipe_counts[pipe] += weight * cost.pipe_counts[pipe];
    block.shuffle_count += instruction.is_shuffle ? 1 : 0;
    block.lane_flops += cost.lane_flops;
    block.uses_tensor_cores = block.uses_tensor_cores || is_tensor_instruction(source);
    block.uses_textures = block.uses_textures || is_texture_instruction(source);
  }

  MachineCode& code_;
  const ListedFunction& listed_;
  const std::vector<ptx::Instruction>& instructions_;
  std::vector<bool> is_unrolled_;  // by instruction
  std::vector<InstructionCost> costs_;
  std::unordered_map<std::string, int> registers_;
};

}  // namespace

MachineCode estimate_machine_code(const ptx::Module& module, const std::string& entry,
                                  const std::vector<Variable>& variables) {
  // That pass adds bookkeeping instructions, which the GPU does not execute.
  ProgramListing listing = decode_listing(module, entry, variables,
                                          ptx::PassSet::get_all_except({ptx::Pass::unroll_loops}));
  MachineCode code{.program = std::move(listing.program)};
  for (const ListedFunction& function : listing.functions)
    FunctionEstimator(code, function).add_blocks();
  code.blocks.front().issue_count += kEntryInstructions;
  return code;
}

}  // namespace wg::sampling
