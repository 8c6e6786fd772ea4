// Executes a captured launch on a program's memory: every value is computed, every request counted.
#pragma once

#include "analysis/traffic/totals.hpp"
#include "base/limits.hpp"
#include "launch/captured/capture_launch.hpp"

namespace wg {

// Called on the caller's thread, once for each set of blocks that runs on one thread.
using ObserverFactory = std::function<std::unique_ptr<Observer>(const Plan& plan)>;

struct RunOptions {
  Deadline deadline;
  int threads = 0;                       // 0: one for each core, if the launch is long enough
  std::function<void(double)> progress;  // fraction done; called from any thread
  i64 max_printed_bytes = 1 << 20;       // cudaLimitPrintfFifoSize
  i64 max_warp_steps = limits::kMaxWarpSteps;
  ObserverFactory make_observer;
};

// Each range extends from the first byte that was accessed to the last.
struct AllocationUse {
  DeviceAllocationId id{};
  ByteRange read;  // an atomic both reads and writes
  ByteRange written;
};

struct LaunchRun {
  // False if the deadline expired. Memory is then partly updated, and the totals are incomplete.
  bool is_finished = true;
  // With the faults and the printf output in block order. After a bad access the lane reads zero
  // or writes nothing, and goes on; an access to a pitch's padding is reported but takes effect.
  // `get_real_address` and `find_captured_allocation` resolve a fault's address.
  Totals totals;
  std::vector<AllocationUse> uses;  // by ascending ID
  // Each has seen a disjoint set of blocks, in ascending order, with the sync events if it asks for
  // them. No byte of global memory that one set writes is read or written by another.
  std::vector<std::unique_ptr<Observer>> observers;
  std::shared_ptr<const Plan> plan;  // that the observers were given; points to the arguments
  std::optional<u64> repeat_stamp;   // see `is_repeated_launch`
};

// The result is that of running the blocks one by one in order, whatever `options.threads` is,
// except for the contents of memory after a fatal fault.
// `launch` must come from `capture_launch` on `memory` as it is now. Throws Error.
LaunchRun run_launch(const Program& program, const Launch& launch, DeviceMemory& memory,
                     const RunOptions& options = {});

// Whether the kernel and KernelCall that gave `run` would, if run again now, give `run` again and
// leave `memory` as it is. Such a launch needs only to be counted.
bool is_repeated_launch(const LaunchRun& run, const DeviceMemory& memory);

// Whether an address may derive from a pointer that the kernel loads from memory.
bool may_follow_stored_pointers(const Program& program);

}  // namespace wg
