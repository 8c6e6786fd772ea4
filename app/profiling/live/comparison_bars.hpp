// The selections whose times are shown beside the current one's.
#pragma once

#include "profiling/live/gpu_view.hpp"

namespace wg {

std::vector<ComparisonBar> make_comparison_bars(const CatalogueSelection& selection);  // no times

bool should_compare_per_byte(const CatalogueSelection& selection,
                             std::span<const ComparisonBar> bars);

}  // namespace wg
