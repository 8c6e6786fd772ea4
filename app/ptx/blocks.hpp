// Splits a function into basic blocks, walks them, and rewrites its instructions while preserving
// labels.
#pragma once

#include <functional>

#include "ptx/module.hpp"

namespace wg::ptx {

struct BasicBlock {
  int first = 0;
  int end = 0;
  int branch_target = -1;  // block index, or -1
  int fallthrough = -1;    // block index, or -1
};

std::vector<BasicBlock> split_basic_blocks(const Function& function);

// A depth-first walk from block 0 that visits a branch's target before its fall-through successor.
struct DepthFirstWalk {
  struct Edge {
    int from = 0;
    int to = 0;
    bool is_back_edge = false;
  };
  std::vector<Edge> edges;  // those of reachable blocks, in the order of the walk
  std::vector<int> postorder;
  std::vector<int> entry_times;  // by block; -1 if it is unreachable
  std::vector<int> exit_times;

  // In the walk's spanning tree. No block is its own descendant.
  [[nodiscard]] bool is_descendant(int block, int ancestor) const {
    return entry_times[block] > entry_times[ancestor] && exit_times[block] < exit_times[ancestor];
  }
};

DepthFirstWalk walk_depth_first(const std::vector<BasicBlock>& blocks);  // `blocks` is not empty

// An unconditional branch to `label`, with the source location of `original`.
Instruction make_jump(const std::string& label, const Instruction& original);

using Code = std::vector<Instruction>;

// `rewrite` returns an instruction's replacement, or nullopt to keep it.
void rewrite_instructions(Function& function,
                          const std::function<std::optional<Code>(const Instruction&)>& rewrite);

}  // namespace wg::ptx
