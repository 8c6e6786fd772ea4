// Each cell of a notebook that defines kernels is a program of its own, so only one is compiled.
#pragma once

#include "compiler/kernel.hpp"

namespace wg {

bool has_cells(std::string_view source);

// Calls `compile` with the cell that defines `experiment.kernel` and the cells that define no
// kernel. The result lists the kernels of all cells. The markers are not passed on.
Kernel compile_selected_cell(const Experiment& experiment,
                             const std::function<Kernel(const Experiment&)>& compile);

}  // namespace wg
