#include "emulator/slicing/branch_slice.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace wg {

BranchSlice find_branch_slice(const std::vector<Op>& ops, const ExecutedOps& executed_ops) {
  using Kind = Op::Kind;
  BranchSlice slice;
  std::set<u32> words;
  const auto add_register = [&](Register input) {
    if (input && words.insert(input.word).second) slice.registers.push_back(input);
  };
  // A collective or a barrier may take its inputs from another one, across a branch.
  std::set<Kind> exchanging_kinds;
  const auto get_size = [&] {
    return words.size() + slice.memory.count() + exchanging_kinds.size();
  };
  std::size_t previous_size = 0;
  do {
    previous_size = get_size();
    for (const auto& [pc, allocations] : executed_ops | std::views::reverse) {
      const Op& op = ops[pc];
      bool is_needed = std::ranges::any_of(
          op.out, [&](Register output) { return output && words.contains(output.word); });
      if (op.kind == Kind::access) {
        if (is_needed) slice.memory |= allocations;
        is_needed =
            is_needed || (op.access != AccessKind::load && (allocations & slice.memory).any());
      } else if (op.kind == Kind::collective || op.kind == Kind::barrier) {
        add_register(op.kind == Kind::collective ? op.in[0] : Register{});
        if (is_needed) exchanging_kinds.insert(op.kind);
        is_needed = exchanging_kinds.contains(op.kind);
      }
      if (is_needed || op.kind != Kind::compute) add_register(op.guard);
      if (is_needed) std::ranges::for_each(op.in, add_register);
    }
  } while (get_size() != previous_size);
  return slice;
}

}  // namespace wg
