#include "ptx/blocks.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wg::ptx {
namespace {

constexpr std::size_t kMaxInstructions = 1 << 20;

bool is_terminator(const Instruction& instruction) {
  return is_one_of(instruction.opcode, {"bra", "ret", "exit", "trap"});
}

}  // namespace

std::vector<BasicBlock> split_basic_blocks(const Function& function) {
  const auto count = static_cast<int>(function.instructions.size());
  std::set<int> starts{0, count};
  for (const auto& [name, label_index] : function.labels) starts.insert(label_index);
  for (int index = 0; index < count; ++index) {
    if (is_terminator(function.instructions[index])) starts.insert(index + 1);
  }
  const std::vector<int> boundaries(starts.begin(), starts.end());
  std::vector<BasicBlock> blocks;
  for (std::size_t i = 0; i + 1 < boundaries.size(); ++i) {
    BasicBlock block{.first = boundaries[i], .end = boundaries[i + 1]};
    const Instruction& last = function.instructions[block.end - 1];
    if (!is_terminator(last) || last.guard) block.fallthrough = static_cast<int>(i) + 1;
    if (last.opcode == "bra") {
      const auto label = last.operands.size() == 1 ? function.labels.find(last.operands[0].name)
                                                   : function.labels.end();
      if (label == function.labels.end())
        throw Error(ErrorKind::unsupported, last.line, "a branch has no target");
      block.branch_target = static_cast<int>(std::ranges::lower_bound(boundaries, label->second) -
                                             boundaries.begin());
    }
    blocks.push_back(block);
  }
  return blocks;
}

DepthFirstWalk walk_depth_first(const std::vector<BasicBlock>& blocks) {
  DepthFirstWalk walk{.entry_times = std::vector(blocks.size(), -1),
                      .exit_times = std::vector(blocks.size(), -1)};
  int time = 0;
  walk.entry_times[0] = time++;
  // Each block on the path from block 0, and the number of its edges that have been followed.
  for (std::vector<std::pair<int, int>> path{{0, 0}}; !path.empty();) {
    const int block = path.back().first;
    const int edge_index = path.back().second++;
    if (edge_index == 2) {
      walk.exit_times[block] = time++;
      walk.postorder.push_back(block);
      path.pop_back();
      continue;
    }
    const int next = edge_index == 0 ? blocks[block].branch_target : blocks[block].fallthrough;
    if (next < 0 || next >= std::ssize(blocks)) continue;
    const bool is_visited = walk.entry_times[next] >= 0;
    walk.edges.push_back({block, next, is_visited && walk.exit_times[next] < 0});
    if (is_visited) continue;
    walk.entry_times[next] = time++;
    path.emplace_back(next, 0);
  }
  return walk;
}

Instruction make_jump(const std::string& label, const Instruction& original) {
  return {.opcode = "bra",
          .operands = {{.name = label}},
          .line = original.line,
          .column = original.column};
}

void rewrite_instructions(Function& function,
                          const std::function<std::optional<Code>(const Instruction&)>& rewrite) {
  Code code;
  std::vector<int> new_indices;
  for (Instruction& instruction : function.instructions) {
    new_indices.push_back(static_cast<int>(code.size()));
    const std::optional<Code> replacement = rewrite(instruction);
    if (!replacement) {
      code.push_back(std::move(instruction));
      continue;
    }
    code.insert(code.end(), replacement->begin(), replacement->end());
    if (replacement->size() > 1 && code.size() > kMaxInstructions)
      throw_error(
          ErrorKind::limit,
          "the compiled kernel is too long to emulate; call fewer functions through pointers");
  }
  new_indices.push_back(static_cast<int>(code.size()));
  for (auto& [name, label_index] : function.labels) label_index = new_indices[label_index];
  function.instructions = std::move(code);
}

}  // namespace wg::ptx
