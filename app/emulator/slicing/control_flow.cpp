#include "emulator/slicing/control_flow.hpp"

#include <utility>

namespace wg {
namespace {

using Kind = Op::Kind;

bool falls_through(const Op& op) {
  return op.guard || (op.kind != Kind::branch && op.kind != Kind::exit && op.kind != Kind::ret);
}

}  // namespace

std::vector<bool> find_ops_leading_to(const std::vector<Op>& ops, int target) {
  std::vector<bool> leads_to_target(ops.size() + 1);
  leads_to_target[target] = true;
  for (bool changed = true; std::exchange(changed, false);) {
    for (std::size_t index = ops.size(); index-- > 0;) {
      const Op& op = ops[index];
      if (!leads_to_target[index] && ((op.kind == Kind::branch && leads_to_target[op.target]) ||
                                      (falls_through(op) && leads_to_target[index + 1])))
        leads_to_target[index] = changed = true;
    }
  }
  return leads_to_target;
}

std::vector<bool> find_reachable_ops(const std::vector<Op>& ops, int start) {
  std::vector<bool> is_reached(ops.size());
  for (std::vector<int> worklist{start}; !worklist.empty();) {
    const int index = worklist.back();
    worklist.pop_back();
    if (index >= std::ssize(ops) || is_reached[index]) continue;
    is_reached[index] = true;
    const Op& op = ops[index];
    if (op.kind == Kind::branch) worklist.push_back(op.target);
    if (falls_through(op)) worklist.push_back(index + 1);
  }
  return is_reached;
}

}  // namespace wg
