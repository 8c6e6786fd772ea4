// The verdict on a launch in which nothing was found. It claims only what was checked.
#pragma once

#include "diagnostics/findings.hpp"

namespace wg {

// What this launch cannot show, however it is counted: other kernels, and other values of its
// assumed inputs. Each entry is a noun phrase.
std::vector<std::string> list_unchecked_inputs(const PreparedLaunch& prepared);

// The same, and the blocks that `totals` leaves out.
std::vector<std::string> list_unchecked(const PreparedLaunch& prepared, const Totals& totals);

// "Not checked: ...; ... ." Empty if `unchecked` is.
std::string format_unchecked(const std::vector<std::string>& unchecked);

// `fine` if nothing was left out; otherwise `partly_checked` or `no_access`, saying what was.
Finding make_verdict(const PreparedLaunch& prepared, const Totals& totals, bool has_requests);

// Whether `finding` is a result of make_verdict, and so already lists what was not checked.
bool is_verdict(const Finding& finding);

// Whether `finding` reports a fault, including one that is a note because of an assumption.
bool is_fault_report(const Finding& finding);

}  // namespace wg
