// Guesses a grid that covers the data.
#include <algorithm>

#include "analysis/inference/guess/steps.hpp"

namespace wg {

Dim3 guess_grid(const GuessContext& context, Dim3 size, Dim3 block) {
  if (context.rank == 1) size.x *= size.y;
  Dim3 grid;
  for (int axis = 0; axis < context.rank; ++axis) {
    if (!context.program.has_special_register(SpecialRegister::Kind::block, axis)) continue;
    // A kernel that never reads blockDim has a fixed tile size, usually square.
    const i64 tile = context.program.has_special_register(SpecialRegister::Kind::block_size, axis)
                         ? block[axis]
                     : context.rank == 1 ? block.x
                                         : std::min<i64>(block.x, kWarpSize);
    grid[axis] = std::clamp<i64>(ceil_div(size[axis], tile), 1, axis == 0 ? 1 << 22 : 65535);
  }
  return grid;
}

void fit_grid(const GuessContext& context, Experiment& experiment, Dim3 size) {
  Dim3 grid = experiment.grid.value_or(Dim3{});
  for (int axis = 0; axis < context.rank; ++axis) {
    if (!context.program.has_special_register(SpecialRegister::Kind::block, axis)) continue;
    Experiment enlarged = experiment;
    Dim3 enlarged_grid = grid;
    enlarged_grid[axis] =
        std::min<i64>(2 * std::max({size.x, size.y, grid[axis]}), axis == 0 ? 1 << 22 : 65535);
    enlarged.grid = enlarged_grid;
    const Launch launch = bind_launch(enlarged, context.signature, context.pitch_alignment);
    grid[axis] = count_active_blocks(make_plan(context.program, launch, ValueMode::needed), axis)
                     .value_or(grid[axis]);
  }
  experiment.grid = grid;
}

}  // namespace wg
