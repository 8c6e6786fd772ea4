// The order and scope of an access or a fence, as in PTX's memory consistency model.
#pragma once

#include "base/numbers.hpp"

namespace wg {

// PTX treats a volatile access as relaxed with system scope; it is kept distinct here because
// CUDA C++ promises no atomicity for it.
enum class MemoryOrder : u8 { weak, volatile_access, relaxed, acquire, release, acq_rel, seq_cst };

// The threads that the order applies to. `none` goes with a weak access.
enum class MemoryScope : u8 { none, block, cluster, device, system };

struct MemorySemantics {
  MemoryOrder order = MemoryOrder::weak;
  MemoryScope scope = MemoryScope::none;
  bool operator==(const MemorySemantics&) const = default;
};

}  // namespace wg
