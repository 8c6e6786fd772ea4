// The part of an exported program that compares its output with the emulator's.
#pragma once

#include "exporter/host_writer.hpp"

namespace wg {

// Returns statements that define `mismatch_count`, the number of sampled values that differ, and
// print the result.
std::vector<std::string> generate_output_check(const PreparedLaunch& prepared,
                                               const HostWriter& writer, const Deadline& deadline);

}  // namespace wg
