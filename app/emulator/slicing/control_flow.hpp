// Reachability among the operations of one function. Each result is indexed by operation.
#pragma once

#include "emulator/program.hpp"

namespace wg {

std::vector<bool> find_ops_leading_to(const std::vector<Op>& ops, int target);
std::vector<bool> find_reachable_ops(const std::vector<Op>& ops, int start);

}  // namespace wg
