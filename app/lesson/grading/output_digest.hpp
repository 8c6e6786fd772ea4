// Lets a student's copy check an output that it has no solution to compute. A hash would reject
// rounding differences, so a digest holds the element count, and then one sum for each of at most
// 128 ranges of elements, with pseudo-random weights.
#pragma once

#include "analysis/outputs.hpp"
#include "lesson/lesson.hpp"

namespace wg {

// By name, for each array that the launch writes.
std::map<std::string, OutputDigest> digest_outputs(const Launch& launch, const Outputs& outputs);

// Describes the first range of elements that differs by more than rounding error.
std::optional<std::string> compare_digests(const Launch& launch, const Outputs& outputs,
                                           const std::map<std::string, OutputDigest>& expected);

}  // namespace wg
