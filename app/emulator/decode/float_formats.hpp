// GPU floating-point formats and behaviour that the CPU lacks or implements differently.
#pragma once

#include <bit>
#include <optional>
#include <string_view>

#include "base/numbers.hpp"

namespace wg {

enum class NarrowFloat : u8 { f16, bf16, e4m3, e5m2 };
std::optional<NarrowFloat> find_narrow_type(std::string_view type);

enum class Rounding : u8 { nearest, zero, down, up };

// Exact. The bits above the type's own are ignored.
float widen_float(u32 bits, NarrowFloat type);

// With `saturate_finite`, infinities and overflows become the largest finite value.
u32 narrow_float(double value, NarrowFloat type, Rounding rounding = Rounding::nearest,
                 bool saturate_finite = false);

// An inexact sum gets an odd last bit, so that narrowing it rounds as the exact sum would.
double add_round_to_odd(double a, double b);

// GPU float arithmetic produces one canonical NaN. Double arithmetic propagates NaNs, as a CPU
// does.
inline float canonicalize_nan(float value) {
  return value == value ? value : std::bit_cast<float>(0x7fffffff);
}
inline double canonicalize_nan(double value) { return value; }

// Applies .ftz to a value's bits: a subnormal becomes zero of the same sign.
template <class Bits>
Bits flush_subnormal_bits(Bits value, Bits exponent_mask, Bits sign_mask) {
  return (value & exponent_mask) == 0 ? value & sign_mask : value;
}

}  // namespace wg
