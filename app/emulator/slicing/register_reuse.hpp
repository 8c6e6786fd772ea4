// PTX gives each value a register of its own, so the warps of an unrolled kernel outgrow the host's
// caches. This lets values that live within one basic block share registers.
#pragma once

#include <unordered_set>

#include "emulator/slicing/plan.hpp"

namespace wg {

// `pinned_words` are the registers to leave alone: the search for infinite loops compares those
// that addresses and branches depend on, and needs each to hold one value.
void reuse_registers(Plan& plan, const std::unordered_set<u32>& pinned_words);

}  // namespace wg
