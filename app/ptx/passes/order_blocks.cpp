#include <algorithm>
#include <set>

#include "ptx/blocks.hpp"
#include "ptx/passes/passes.hpp"

namespace wg::ptx {
namespace {

struct Block : BasicBlock {
  std::vector<int> forward;  // successors, without back edges
  std::vector<int> predecessors;
  std::vector<int> latches;  // blocks that branch back here
  std::set<int> loop;        // if it is a loop's header
};

// Tells forward edges from back edges, and finds each loop's blocks.
std::vector<Block> find_loops(const std::vector<BasicBlock>& basic_blocks) {
  const DepthFirstWalk walk = walk_depth_first(basic_blocks);
  std::vector<Block> blocks;
  blocks.reserve(basic_blocks.size());
  for (const BasicBlock& block : basic_blocks) blocks.push_back({block});
  for (const auto& [from, to, is_back_edge] : walk.edges) {
    (is_back_edge ? blocks[to].latches : blocks[to].predecessors).push_back(from);
    if (!is_back_edge) blocks[from].forward.push_back(to);
  }
  for (int header = 0; header < std::ssize(blocks); ++header) {
    Block& header_block = blocks[header];
    if (!header_block.latches.empty()) header_block.loop.insert(header);
    for (std::vector<int> worklist = header_block.latches; !worklist.empty();) {
      const Block& block = blocks[worklist.back()];
      const bool added = walk.is_descendant(worklist.back(), header) &&
                         header_block.loop.insert(worklist.back()).second;
      worklist.pop_back();
      if (!added) continue;
      worklist.insert(worklist.end(), block.predecessors.begin(), block.predecessors.end());
      worklist.insert(worklist.end(), block.latches.begin(), block.latches.end());
    }
  }
  return blocks;
}

bool is_reachable(const std::vector<Block>& blocks, int from, int to) {
  std::set<int> visited;
  for (std::vector<int> worklist{from}; !worklist.empty();) {
    const int index = worklist.back();
    worklist.pop_back();
    if (visited.insert(index).second)
      worklist.insert(worklist.end(), blocks[index].forward.begin(), blocks[index].forward.end());
  }
  return visited.contains(to);
}

// The hardware may execute such a block once for each iteration that exits through it; the emulator
// executes it once.
void mark_breaks(const std::vector<Block>& blocks, Function& function) {
  for (const Block& header_block : blocks) {
    std::set<int> exits;
    for (const int member : header_block.loop) {
      for (const int next : blocks[member].forward) {
        if (!header_block.loop.contains(next)) exits.insert(next);
      }
    }
    for (const int exit : exits) {
      if (std::ranges::all_of(exits, [&](int other) { return is_reachable(blocks, other, exit); }))
        continue;
      // The exit taken by the loop's own condition is not a break.
      if (std::ranges::any_of(
              header_block.latches,
              [&](int latch) { return std::ranges::contains(blocks[latch].forward, exit); }) &&
          header_block.loop.size() > 1 && std::ranges::any_of(exits, [&](int other) {
            return other != exit && is_reachable(blocks, other, exit);
          })) {
        continue;
      }
      for (int index = blocks[exit].first; index < blocks[exit].end; ++index)
        function.instructions[index].after_break = true;
    }
  }
}

// A topological order that finishes each loop before leaving it. ~header marks a loop's end.
std::vector<int> sort_blocks(const std::vector<Block>& blocks) {
  std::vector<std::size_t> pending_counts(blocks.size());
  std::ranges::transform(blocks, pending_counts.begin(),
                         [](const Block& block) { return block.predecessors.size(); });
  std::set<int> ready{0};
  std::vector<int> loops;
  std::vector<int> order;
  while (!ready.empty() || !loops.empty()) {
    const auto next = std::ranges::find_if(ready, [&](int index) {
      return loops.empty() || blocks[loops.back()].loop.contains(index);
    });
    if (next == ready.end()) {
      order.push_back(~loops.back());
      loops.pop_back();
      continue;
    }
    const int index = *next;
    ready.erase(next);
    order.push_back(index);
    if (!blocks[index].loop.empty()) loops.push_back(index);
    for (const int successor : blocks[index].forward) {
      if (--pending_counts[successor] == 0) ready.insert(successor);
    }
  }
  return order;
}

}  // namespace

void order_blocks(Function& function) {
  std::vector<Block> blocks = find_loops(split_basic_blocks(function));
  mark_breaks(blocks, function);
  std::vector<int> order = sort_blocks(blocks);

  // Multiple back edges first reconverge at the loop's end, so that no lane runs an iteration
  // ahead.
  std::erase_if(order, [&](int index) { return index < 0 && blocks[~index].latches.size() == 1; });
  const auto get_label = [&](int from, int to) {
    const auto& latches = blocks[to].latches;
    return std::to_string(latches.size() > 1 && std::ranges::contains(latches, from) ? ~to : to);
  };
  std::vector<Instruction> code;
  std::map<std::string, int> labels;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const int index = order[i];
    labels[std::to_string(index)] = static_cast<int>(code.size());
    if (index < 0) {
      code.push_back(make_jump(std::to_string(~index), code.back()));
      continue;
    }
    const Block& block = blocks[index];
    for (int k = block.first; k < block.end; ++k)
      code.push_back(std::move(function.instructions[k]));
    if (block.branch_target >= 0)
      code.back().operands[0].name = get_label(index, block.branch_target);
    if (block.fallthrough >= 0 &&
        (i + 1 == order.size() ||
         std::to_string(order[i + 1]) != get_label(index, block.fallthrough))) {
      code.push_back(make_jump(get_label(index, block.fallthrough), code.back()));
    }
  }
  function.instructions = std::move(code);
  function.labels = std::move(labels);
}

}  // namespace wg::ptx
