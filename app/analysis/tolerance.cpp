#include "analysis/tolerance.hpp"

#include <algorithm>
#include <cmath>

namespace wg {
namespace {

// Relative tolerances.
constexpr double kHalfTolerance = 2e-2;
constexpr double kFloatTolerance = 2e-4;
constexpr double kDoubleTolerance = 1e-9;
constexpr double kAtomicSumTolerance = 5e-3;  // atomics add in any order

// Below this magnitude the tolerance is absolute, since cancellation leaves few correct digits.
constexpr double kMinMagnitude = 0.05;

bool is_floating_point(const Field& field) {
  return field.scalar == Scalar::floating || field.scalar == Scalar::bfloat;
}

}  // namespace

bool is_within_tolerance(const Field& field, double a, double b) {
  if (!is_floating_point(field)) return false;
  const double tolerance = field.bytes == 2   ? kHalfTolerance
                           : field.bytes == 4 ? kFloatTolerance
                                              : kDoubleTolerance;
  return a == b || (std::isnan(a) && std::isnan(b)) ||
         std::abs(a - b) <= tolerance * std::max(std::min(std::abs(a), std::abs(b)), kMinMagnitude);
}

double get_export_tolerance(const Field& field, bool has_atomic_updates) {
  if (!is_floating_point(field)) return 0;
  if (field.bytes == 2) return kHalfTolerance;
  // Expected values are written with 7 digits, so a double has the tolerance of a float.
  return has_atomic_updates ? kAtomicSumTolerance : kFloatTolerance;
}

}  // namespace wg
