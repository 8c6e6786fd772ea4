// Chooses another legal schedule for a suspended block: some lanes yield before their next
// operation.
#pragma once

#include "emulator/block_state.hpp"

namespace wg {

struct PendingOperation {
  int warp = 0;
  int pc = 0;  // index into Plan::ops
  u32 mask = 0;
};

// What Executor::resume_block would execute first; nullopt if the block is between two warps.
std::optional<PendingOperation> find_pending_operation(const execution::BlockState& state);

// `lanes`, some of the pending operation's, execute it on their warp's next turn instead.
void delay_lanes(execution::BlockState& state, u32 lanes);

}  // namespace wg
