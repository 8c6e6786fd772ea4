// What a function keeps on the stack.
//
// The compiler packs all local variables of a function into one array, the depot, and takes the
// address of each with `add.u64 d, %SP, offset` (%SPL for the local state space). Members and
// elements are reached from that address by further arithmetic, so those offsets are exactly where
// the variables begin. Variables that share a stack slot share an offset.
#pragma once

#include "ptx/module.hpp"

namespace wg::ptx {

struct LocalVariable {
  std::string depot;
  i64 begin = 0;
  i64 end = 0;  // the next variable's offset, so any alignment padding is included
};

std::optional<i64> get_local_variable_offset(const Instruction& instruction);
std::vector<LocalVariable> find_local_variables(const Function& function);
i64 count_local_bytes(const Function& function);

// For each call: the size of the registers that are in use both before and after it. Empty for a
// kernel, which saves none. Run it after order_blocks.
std::map<const Instruction*, i64> find_live_bytes_at_calls(const Function& function);

}  // namespace wg::ptx
