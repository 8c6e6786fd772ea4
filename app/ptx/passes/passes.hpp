// Models the transformations of ptxas and the hardware that change the counts.
#pragma once

#include "ptx/module.hpp"
#include "ptx/passes/pass_set.hpp"

namespace wg::ptx {

struct PassContext {
  int compute_capability = 0;
  const std::map<std::string, i64>& shared_offsets;  // by symbol
};

// Runs `passes` in the order of enum Pass. `function` has been through `normalize_control_flow`.
void run_passes(Function& function, const PassContext& context, PassSet passes);

// Reorders the basic blocks so that always running the lanes with the lowest program counter
// reconverges a warp as the hardware does: reverse post-order, with a loop's exits after the loop.
void order_blocks(Function& function);

// ptxas unrolls short counted loops further than the compiler did. Where lanes have different trip
// counts, this reconverges them as the unrolled copies do.
void unroll_loops(Function& function);

// Marks the atomics on a uniform address that ptxas combines into one for the warp.
void combine_atomics(Function& function, int compute_capability);

// The compiler reloads memory after a shuffle or a vote. ptxas knows that those write no memory,
// and reuses the value that was just loaded or stored.
void reuse_values(Function& function);

// Merges a thread's adjacent 4- or 8-byte shared accesses where their alignment can be proved.
void merge_shared_accesses(Function& function, const std::map<std::string, i64>& shared_offsets);

// Narrows vector loads to the parts that are used.
void narrow_loads(Function& function);

}  // namespace wg::ptx
