// Iteration over the lanes of a warp's 32-bit lane mask.
#pragma once

#include <bit>

#include "base/numbers.hpp"

namespace wg {

// Calls `visit` with the index of each lane in `mask`, in ascending order.
template <class Visit>
void for_each_lane(u32 mask, const Visit& visit) {
  for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
}

}  // namespace wg
