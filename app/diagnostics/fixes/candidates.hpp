// The edits that rewrite.cpp tries, best first. Each function has a file of its own.
#pragma once

#include "diagnostics/fixes/automatic_fix.hpp"
#include "diagnostics/fixes/kernel_source.hpp"

namespace wg {

struct FixCandidate {
  std::string label;
  std::string text;  // KernelSource::text, edited; no line is added or removed
  Dim3 grid;
  Dim3 block;
};

// Exchanges x with `axis` in the kernel and in its launches.
std::vector<FixCandidate> propose_axis_swaps(const KernelSource& source, int axis,
                                             const PrepareFunction& prepare_launch);

// Adds `padding` elements to each row of the shared array `tile`.
std::vector<FixCandidate> propose_tile_padding(const KernelSource& source, const Array& tile,
                                               i64 padding, const PrepareFunction& prepare_launch);

// `text` with x and `axis` exchanged in the block, and the grid if `includes_grid`, of every launch
// of the kernel. `text` has the offsets of `source.text`. Nothing if a launch cannot be edited, or
// could then exceed CUDA's limits.
std::optional<std::string> transpose_host_launches(const KernelSource& source,
                                                   const std::string& text, int axis,
                                                   bool includes_grid);

}  // namespace wg
