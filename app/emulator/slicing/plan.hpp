// A program specialised for one launch, with the results of static analysis.
#pragma once

#include <bitset>

#include "emulator/program.hpp"
#include "launch/memory_image.hpp"

namespace wg {

// A set of allocation ids: arrays, and local memory.
class AllocationSet : public std::bitset<kAllocationIdCount> {
 public:
  AllocationSet() = default;
  AllocationSet(const std::bitset<kAllocationIdCount>& bits) : bitset(bits) {}
  [[nodiscard]] bool has_array(int array) const { return test(get_array_allocation_id(array)); }
};

enum class ValueMode : u8 {
  needed,  // only those that an address, a branch or a printf depends on
  all,
};

// Whether the plan can serve an observer of synchronization events. If so it keeps the fences, and
// whatever their guards depend on. Barriers, warp syncs and atomics are in every plan.
enum class SyncEvents : u8 { dropped, kept };

struct Plan {
  const Program* program = nullptr;
  const Launch* launch = nullptr;
  SyncEvents sync_events = SyncEvents::dropped;
  std::vector<Op> ops;
  std::vector<Call> calls;
  std::vector<u32> registers;  // a warp's initial values: constants, including folded ones
  std::vector<std::vector<u8>> parameters;
  std::shared_ptr<const MemoryImage> initial_memory;

  // These are conservative: they may contain extra allocations, but never omit one.
  AllocationSet loaded;
  AllocationSet stored;                // by stores or atomics
  AllocationSet atomically_updated;    // by atomics
  AllocationSet address_dependencies;  // its contents are used as indices or pointers
  AllocationSet control_dependencies;  // its contents determine an address or a branch
  bool is_sequential = false;          // a block may see what an earlier block wrote
  // A block may wait for another, or uses the heap. One Executor must then run all of the blocks.
  bool has_block_interaction = false;

  // Memory for one run of the launch. Runs do not see each other's stores.
  [[nodiscard]] MemoryImage fork_memory() const { return MemoryImage::create_fork(initial_memory); }
};

// The plan points at `program` and `launch`.
Plan make_plan(const Program& program, const Launch& launch, ValueMode value_mode,
               SyncEvents sync_events = SyncEvents::dropped);

}  // namespace wg
