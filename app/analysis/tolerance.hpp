// The floating-point tolerances with which outputs are compared. Summation order, fused
// multiply-add and approximate functions all change the last digits of a result.
#pragma once

#include "launch/array.hpp"

namespace wg {

// Whether two different bit patterns of `field`, with the values `a` and `b`, count as the same
// result. Never true for an integer. Used by challenges, automatic fixes and the GPU output check.
bool is_within_tolerance(const Field& field, double a, double b);

// The relative tolerance of an exported program's self-check; 0 for an integer.
double get_export_tolerance(const Field& field, bool has_atomic_updates);

}  // namespace wg
