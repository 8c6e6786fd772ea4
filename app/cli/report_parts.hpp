// The parts that the report on one kernel and the report on a program share.
#pragma once

#include "cli/json_output.hpp"
#include "diagnostics/findings.hpp"

namespace wg {

std::string format_source_location(const std::string& file, int line);  // "a.cu:7: ", or empty

// The kinds of access that have a hardware counter, or else the others.
Json serialize_totals(const PreparedLaunch& prepared, const Totals& totals, bool has_counter);
Json serialize_finding(const Finding& finding);
Json serialize_analysis(const PreparedLaunch& prepared, const Totals& totals,
                        const std::vector<Finding>& findings);

void print_launch(const PreparedLaunch& prepared);
void print_totals(const PreparedLaunch& prepared, const Totals& totals);
void print_finding(std::FILE* stream, const Finding& finding, const std::string& file);

}  // namespace wg
