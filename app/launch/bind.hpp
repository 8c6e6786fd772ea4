// Binds a complete experiment to a kernel's signature.
#pragma once

#include "launch/launch.hpp"
#include "launch/signature.hpp"

namespace wg {

// The row alignment of cudaMallocPitch, used until a GPU reports its own.
constexpr i64 kDefaultPitchAlignment = 512;

// Every slot must have an argument. A variable may have one, which replaces its contents.
Launch bind_launch(const Experiment& experiment, const Signature& signature,
                   i64 pitch_alignment = kDefaultPitchAlignment);

// The same with no parameters: the grid, and an array for each variable.
Launch bind_variables(const Experiment& experiment, const Signature& signature);

// The offset of each variable in shared memory (0 for the others), as ptxas lays them out.
std::vector<i64> compute_shared_offsets(const std::vector<Variable>& variables);

}  // namespace wg
