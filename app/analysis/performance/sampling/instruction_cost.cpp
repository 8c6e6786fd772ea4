// Counts follow the code of ptxas 12.9 for sm_90. A fraction is an instruction that is often folded
// into its consumer, or that ptxas gives to either of two pipes.
#include "analysis/performance/sampling/instruction_cost.hpp"

#include "base/text.hpp"

namespace wg::sampling {
namespace {

constexpr double kAluCycles = 4.5;
constexpr double kFp64Cycles = 8;
constexpr double kSpecialCycles = 20;
constexpr double kShuffleCycles = 25;
constexpr double kSpecialRegisterCycles = 25;
constexpr double kTextureCycles = 300;

struct Counts {
  double fp32 = 0;  // with integer multiplications, which run there
  double integer = 0;
  double fp64 = 0;
  double special = 0;
  double other = 0;  // accesses, branches and the uniform datapath
};

// The instructions are taken to depend on each other, unless `latency_cycles` is given.
InstructionCost make_cost(Counts counts, double lane_flops = 0, double latency_cycles = 0) {
  const double serial_cycles = (counts.fp32 + counts.integer) * kAluCycles +
                               counts.fp64 * kFp64Cycles + counts.special * kSpecialCycles;
  return {counts.fp32 + counts.integer + counts.fp64 + counts.special + counts.other,
          {counts.fp32, counts.integer, counts.fp64, counts.special},
          latency_cycles > 0 ? latency_cycles : serial_cycles,
          lane_flops};
}

InstructionCost estimate_move(const ptx::Instruction& instruction) {
  const std::string& source = instruction.operands.back().name;
  if (source.starts_with("%ntid") || source.starts_with("%nctaid")) return make_cost({.other = 1});
  if (source.starts_with("%tid") || source.starts_with("%ctaid") || source == "%laneid")
    return make_cost({.other = 1}, 0, kSpecialRegisterCycles);
  return make_cost(
      {.other = instruction.operands.back().kind == ptx::Operand::Kind::name ? 0.1 : 0.5});
}

InstructionCost estimate_conversion(const ptx::Instruction& instruction) {
  const std::string& from = instruction.modifiers.back();
  const std::string& to = instruction.modifiers[instruction.modifiers.size() - 2];
  if (!from.contains('f') && !to.contains('f'))
    return make_cost({.integer = ptx::get_type_bits(to) > ptx::get_type_bits(from) ? 0.5 : 0});
  const bool is_integer_to_float = to == "f32" && ptx::get_type_bits(from) == 32 && from != "f32";
  if (from.contains("f16") || to.contains("f16") || is_integer_to_float)
    return make_cost({.integer = 1});
  return make_cost({.special = 1});
}

InstructionCost estimate_float(const ptx::Instruction& instruction, const std::string& type) {
  const std::string& opcode = instruction.opcode;
  const bool is_double = type == "f64";
  const double width = type.ends_with("x2") ? 2 : 1;
  if (is_one_of(opcode, {"neg", "abs"})) return {};
  if (is_one_of(opcode, {"add", "sub", "mul", "fma", "mad"})) {
    return make_cost(is_double ? Counts{.fp64 = 1} : Counts{.fp32 = 1},
                     width * (is_one_of(opcode, {"fma", "mad"}) ? 2 : 1));
  }
  if (is_one_of(opcode, {"div", "rcp", "sqrt", "rsqrt", "ex2", "lg2", "sin", "cos", "tanh"})) {
    if (is_double) return make_cost({.integer = 4, .fp64 = 8, .special = 1, .other = 3}, 1, 110);
    if (instruction.has_modifier("approx") || instruction.has_modifier("full")) {
      const bool is_single = instruction.has_modifier("ftz") || is_one_of(opcode, {"sin", "cos"});
      return make_cost({.fp32 = is_single ? 0.5 : 2, .integer = is_single ? 0.0 : 1, .special = 1},
                       1);
    }
    return make_cost({.fp32 = 4.5, .integer = 1.5, .special = 1, .other = 3}, 1, 60);
  }
  if (is_double && is_one_of(opcode, {"min", "max"})) return make_cost({.integer = 3, .fp64 = 1});
  return make_cost(is_double ? Counts{.fp64 = 1} : Counts{.integer = 1});
}

InstructionCost estimate_integer(const ptx::Instruction& instruction, int bits,
                                 bool adds_wide_product) {
  const std::string& opcode = instruction.opcode;
  const std::vector<ptx::Operand>& operands = instruction.operands;
  const bool is_wide = bits == 64;
  if (is_one_of(opcode, {"div", "rem"}))
    return make_cost({.fp32 = 6, .integer = is_wide ? 14.0 : 9, .special = 2.5}, 0, 110);
  if (is_one_of(opcode, {"mul", "mad", "mul24", "mad24"})) {
    if (opcode == "mul" && instruction.has_modifier("wide")) return {};
    return make_cost({.fp32 = is_wide ? 3.0 : 1});
  }
  if (is_one_of(opcode, {"popc", "clz", "bfind", "brev"})) return make_cost({.special = 1});
  if (is_one_of(opcode, {"add", "sub"})) {
    // A constant added to another address becomes the access's offset.
    if (is_wide && operands[2].kind == ptx::Operand::Kind::integer &&
        operands[0].name != operands[1].name)
      return make_cost({.integer = 0.25});
    if (adds_wide_product) return make_cost({.fp32 = 1});
    return is_wide ? make_cost({.fp32 = 0.5, .integer = 1.5})
                   : make_cost({.fp32 = 0.3, .integer = 0.5});
  }
  if (opcode == "shl") return make_cost({.integer = is_wide ? 0.25 : 0.5});
  if (bits == 1) return make_cost({.integer = 0.25});
  return make_cost({.integer = is_wide ? 2.0 : 1});
}

}  // namespace

bool is_tensor_instruction(const ptx::Instruction& instruction) {
  return instruction.opcode == "mma" || instruction.has_modifier("mma");
}

bool is_texture_instruction(const ptx::Instruction& instruction) {
  return is_one_of(instruction.opcode, {"tex", "tld4", "suld", "sust"});
}

InstructionCost estimate_instruction_cost(const ptx::Instruction& instruction,
                                          bool adds_wide_product) {
  const std::string& opcode = instruction.opcode;
  const std::string type = instruction.modifiers.empty() ? "" : instruction.modifiers.back();
  const int bits = ptx::get_type_bits(type);
  if (is_one_of(opcode, {"cvta", "nop", "pragma"})) return {};
  if (opcode == "mov") return estimate_move(instruction);
  if (opcode == "cvt") return estimate_conversion(instruction);
  if (is_one_of(opcode, {"shfl", "redux", "match"}))
    return make_cost({.other = 1}, 0, kShuffleCycles);
  if (is_texture_instruction(instruction)) return make_cost({.special = 1}, 0, kTextureCycles);
  if (is_tensor_instruction(instruction)) {
    // A 16 x 16 x 16 product is two machine instructions, and 256 operations for each lane.
    const double count = opcode == "wmma" ? 2 : 1;
    return make_cost({.special = count}, 128 * count);
  }
  if (bits == 0 || is_one_of(opcode, {"ld", "ldu", "st", "atom", "red", "wmma", "ldmatrix"}))
    return make_cost({.other = 1});
  if (opcode != "selp" && (type.starts_with('f') || type.starts_with("bf")))
    return estimate_float(instruction, type);
  return estimate_integer(instruction, bits, adds_wide_product);
}

}  // namespace wg::sampling
