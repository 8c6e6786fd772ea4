#include "ptx/passes/passes.hpp"

#include "ptx/blocks.hpp"

namespace wg::ptx {

void run_passes(Function& function, const PassContext& context, PassSet passes) {
  if (passes.contains(Pass::order_blocks)) {
    order_blocks(function);
  } else {
    split_basic_blocks(function);  // throws for a branch with no target, as order_blocks does
  }
  if (passes.contains(Pass::unroll_loops)) unroll_loops(function);
  if (passes.contains(Pass::combine_atomics)) combine_atomics(function, context.compute_capability);
  if (passes.contains(Pass::reuse_values)) reuse_values(function);
  if (passes.contains(Pass::merge_shared_accesses))
    merge_shared_accesses(function, context.shared_offsets);
  if (passes.contains(Pass::narrow_loads)) narrow_loads(function);
}

}  // namespace wg::ptx
