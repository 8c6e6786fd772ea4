// What an instruction reads and writes, and which registers may differ between the lanes of a warp.
#pragma once

#include <set>

#include "ptx/module.hpp"

namespace wg::ptx {

template <class Visit>
void for_each_name(const Operand& operand, const Visit& visit) {
  if (!operand.name.empty()) visit(operand.name);
  for (const Operand& item : operand.items) for_each_name(item, visit);
}

// The result, if there is one, is the first operand.
bool has_result(const Instruction& instruction);

template <class Visit>
void for_each_result(const Instruction& instruction, const Visit& visit) {
  if (has_result(instruction)) for_each_name(instruction.operands[0], visit);
}

const Operand* find_address_operand(const Instruction& instruction);  // null if it has none

// bar.sync or bar.arrive with a thread count.
bool is_named_barrier(const Instruction& instruction);

// An instruction that the decoder turns into several accesses, or into a protocol on a barrier.
bool is_compound_access(const Instruction& instruction);

// ptxas lowers exact divisions and square roots to subroutine calls.
bool is_lowered_to_call(const Instruction& instruction);

std::set<std::string> find_read_registers(const Function& function);

// As far as ptxas can prove. Call after order_blocks.
std::set<std::string> find_varying_registers(const Function& function);

}  // namespace wg::ptx
