// Keeps the guesser from hiding an off-by-one error by sizing an array to fit the overrun.
#pragma once

#include "analysis/inference/probe.hpp"

namespace wg {

// Whether an array's name suggests n + 1 boundaries of n ranges, as CSR row offsets are.
bool is_offset_array_name(const std::string& name);

// `probe.ends` with each extent that exceeds the data's size because of an off-by-one error cut to
// that size. `size_names` are the integer arguments that are sizes of the data.
std::vector<Dim3> clamp_off_by_one_extents(const Plan& plan, const ProbeResult& probe,
                                           const std::vector<std::string>& size_names);

}  // namespace wg
