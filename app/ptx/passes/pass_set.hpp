// The list of passes that model ptxas, and a selection from it. passes.hpp describes each.
#pragma once

#include <initializer_list>

#include "base/numbers.hpp"

namespace wg::ptx {

// In the order in which they run. None changes the values that a race-free kernel computes.
enum class Pass : u8 {
  order_blocks,  // changes only which lanes run together
  unroll_loops,  // the same
  combine_atomics,
  reuse_values,
  merge_shared_accesses,
  narrow_loads,
};

class PassSet {
 public:
  constexpr PassSet() = default;  // no pass: the accesses are those of the PTX
  constexpr PassSet(std::initializer_list<Pass> passes) {
    for (const Pass pass : passes) bits_ |= get_bit(pass);
  }

  static constexpr PassSet get_all() { return get_all_except({}); }
  static constexpr PassSet get_all_except(PassSet excluded) {
    excluded.bits_ = ~excluded.bits_;
    return excluded;
  }
  [[nodiscard]] constexpr bool contains(Pass pass) const { return (bits_ & get_bit(pass)) != 0; }

 private:
  static constexpr u32 get_bit(Pass pass) { return 1U << static_cast<u32>(pass); }

  u32 bits_ = 0;
};

}  // namespace wg::ptx
