// The experiments that `warpglass record` times.
#pragma once

#include "catalogue/catalogue.hpp"
#include "worker/pipeline.hpp"

namespace wg {

constexpr std::array<Dim3, 4> kPresetShapes{
    {{1024, 1024}, {4096, 4096}, {1025, 1024}, {8192, 8192}}};

// Returns, without duplicates: every layout and mapping at the default and preset shapes, every
// element, operation and classic, the standard sweeps, `extra_setups`, and the comparison bars of
// the main ones.
std::vector<Setup> collect_standard_setups(Pipeline& pipeline, const CompileTarget& target,
                                           const std::vector<Setup>& extra_setups);

}  // namespace wg
