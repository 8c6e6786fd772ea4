// Lists the block sizes to try, from the shared arrays and special registers that a kernel uses.
#include <algorithm>

#include "analysis/inference/guess/steps.hpp"

namespace wg {

std::vector<Dim3> list_candidate_blocks(const GuessContext& context) {
  if (context.specified.experiment.block) return {*context.specified.experiment.block};
  std::vector<Dim3> blocks;
  // A shared array usually has the block's size, apart from padding and a halo.
  for (const Variable& variable : context.signature.variables) {
    if (variable.space != Space::shared || std::ssize(variable.dimensions) != context.rank)
      continue;
    const auto side =
        static_cast<i64>(std::bit_floor(static_cast<u64>(std::ranges::min(variable.dimensions))));
    const Dim3 block{side, context.rank > 1 ? side : 1, context.rank > 2 ? side : 1};
    if (block.get_count() > kWarpSize && block.get_count() <= 1024) blocks.push_back(block);
  }
  const std::vector<Dim3> default_blocks[] = {
      {{256}, {128}, {64}, {32}, {512}, {1024}, {1}},
      {{16, 16}, {32, 8}, {32, 32}, {8, 8}, {32, 4}, {4, 4}},
      {{32, 4, 2}, {16, 16, 1}, {8, 8, 8}, {4, 4, 4}}};
  // A kernel that reads blockDim and uses no shared memory gets a block one warp wide.
  const bool uses_shared =
      std::ranges::contains(context.signature.variables, Space::shared, &Variable::space);
  if (context.rank == 2 && !uses_shared &&
      context.program.has_special_register(SpecialRegister::Kind::block_size, 0) &&
      context.program.has_special_register(SpecialRegister::Kind::block_size, 1))
    blocks.push_back({32, 8});
  blocks.insert(blocks.end(), default_blocks[context.rank - 1].begin(),
                default_blocks[context.rank - 1].end());
  if (context.rank > 1 && !context.program.has_special_register(SpecialRegister::Kind::thread, 1))
    blocks.insert(blocks.begin(), default_blocks[0].begin(), default_blocks[0].end());
  if (!context.program.has_special_register(SpecialRegister::Kind::thread, 0) &&
      !context.program.has_special_register(SpecialRegister::Kind::thread, 1))
    blocks = {{1}};
  return blocks;
}

}  // namespace wg
