// Maps memory instructions back to the user's source.
#pragma once

#include "diagnostics/findings.hpp"

namespace wg {

// Global and shared accesses, summed by source line; those in a header count for its #include.
std::map<int, Cost> sum_costs_by_line(const PreparedLaunch& prepared, const Totals& totals);

// The source line for `line`; for a line of a header, that of its #include.
int get_source_line(const PreparedLaunch& prepared, int line);

// Moves a finding in a header to its #include, and names the header and its line in the cause.
Finding locate_finding(const PreparedLaunch& prepared, Finding finding);

// `load in[row][col]`: the access as the source spells it, or the array's name if it cannot be
// found.
std::string format_request_label(std::string_view source, const Program& program,
                                 const Launch& launch, const Request& request);

}  // namespace wg
