// Checks each launch for hazards, and follows which bytes of device memory have been written. The
// host's own stores are not seen, so pinned and managed memory count as written, and so do
// variables.
#pragma once

#include "analysis/execution/run_launch.hpp"
#include "analysis/hazards/hazard_report.hpp"
#include "runtime/runtime.hpp"

namespace wg {

struct HazardCheck {
  // A later copy to the host sets its `is_output_copied`.
  std::shared_ptr<HazardReport> report;
  i64 write_generation = 0;  // of the written bytes that it saw

  [[nodiscard]] bool reads_unwritten_device_memory() const;
};

// Call before the launch runs. `previous` is that of the same KernelCall, and is returned if other
// contents cannot change it.
HazardCheck check_launch_hazards(Runtime& runtime, const CompiledKernel& compiled,
                                 const Launch& launch, const HazardCheck* previous);

// False if memory that the launch found unwritten may have been written since.
bool is_hazard_check_current(Runtime& runtime, const HazardCheck& check);

// Call after the launch has run, or was repeated. `record` is the LaunchRecord that reports its
// hazards.
void track_launch_output(Runtime& runtime, int record, const HazardCheck& check,
                         const LaunchRun& run);

// One row of a copy or a set. The source is 0 for a set.
void track_transfer(Runtime& runtime, u64 destination, u64 source, i64 bytes);

}  // namespace wg
