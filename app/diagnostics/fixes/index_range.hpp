// Interval analysis of integer expressions in device code, for every input of a launch.
#pragma once

#include "diagnostics/fixes/kernel_source.hpp"

namespace wg {

struct IndexRange {
  i64 low = 0;
  i64 high = 0;  // inclusive
};

// Bounds `expression`, a part of the tokens of `function`, which lie in `source.constants`. It
// knows constants, the built-in indices under `block`, variables that are set once, and the
// counters of rising for loops. Nothing if the value depends on anything else.
std::optional<IndexRange> compute_index_range(const KernelSource& source, Tokens function,
                                              Tokens expression, Dim3 block);

}  // namespace wg
