// Runs a launch under the race detector and the initialisation checker. This is a run of its own:
// it judges the accesses of the source, without the passes that model ptxas, and computes only the
// values that addresses and branches need, unless two stores have to be compared.
#pragma once

#include "analysis/hazards/hazard_report.hpp"
#include "analysis/prepared_launch.hpp"
#include "base/deadline.hpp"

namespace wg {

class DeviceInitialisation;

namespace limits {
constexpr i64 kMaxShadowBytes = 2LL << 30;
}

// A kernel as the check runs it.
struct HazardKernel {
  std::shared_ptr<const Program> program;
  bool is_library = false;  // one of CUB's or Thrust's: only a functor's accesses are judged
};
HazardKernel decode_hazard_kernel(const Kernel& kernel);

struct HazardOptions {
  Deadline deadline;
  i64 max_shadow_bytes = limits::kMaxShadowBytes;
  std::vector<i64> blocks;  // empty: all
  // Returns the state of global memory before the launch, which the check then updates. It is
  // called for each run. With none, global memory counts as written, and missed edges are searched
  // for.
  std::function<DeviceInitialisation*()> start_initialisation;
};

HazardReport check_hazards(const HazardKernel& kernel, const Launch& launch,
                           const HazardOptions& options = {});

// Runs on the calling thread. See HazardReport::has_hazard and is_complete.
HazardReport check_hazards(const PreparedLaunch& prepared, const Deadline& deadline = {});

}  // namespace wg
