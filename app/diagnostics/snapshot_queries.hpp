// What the views ask about a snapshot's selected warp. Each reads only the traced block.
#pragma once

#include "diagnostics/analysis_snapshot.hpp"

namespace wg {

// Returns the selected request, preceded by the loads that its address depends on and followed by
// the requests that depend on it.
std::vector<const Request*> get_dependency_chain(const AnalysisSnapshot& snapshot);

// Returns the selected warp's request to `array` that is closest to the selected one; null if
// there is none.
const Request* find_nearest_request(const AnalysisSnapshot& snapshot, int array);

// Returns the array that the selected request accesses or, for a pointer table, the data array
// that it points to.
int find_main_array(const AnalysisSnapshot& snapshot);

// Returns `request`, one of the selected warp's, and its counterpart in each other warp that has
// one.
std::vector<const Request*> find_requests_in_all_warps(const AnalysisSnapshot& snapshot,
                                                       const Request& request);

bool is_pointer_load(const AnalysisSnapshot& snapshot, const Request& request);
Cost get_request_cost(const AnalysisSnapshot& snapshot, const Request& request);
Wavefronts get_request_wavefronts(const AnalysisSnapshot& snapshot, const Request& request);
ArrayGrid get_array_grid(const AnalysisSnapshot& snapshot, int array);

}  // namespace wg
