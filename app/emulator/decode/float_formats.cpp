#include "emulator/decode/float_formats.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace wg {
namespace {

// | sign | exponent | fraction |
struct Format {
  std::string_view name;
  int exponent_bits = 0;
  int fraction_bits = 0;
  u32 max_finite = 0;  // the next code is infinity, unless it is the last; all the rest are NaNs

  [[nodiscard]] u32 get_sign_mask() const { return 1U << (exponent_bits + fraction_bits); }
  [[nodiscard]] u32 get_nan_bits() const { return get_sign_mask() - 1; }
  [[nodiscard]] int get_bias() const { return (1 << (exponent_bits - 1)) - 1; }
};
constexpr std::array<Format, 4> kFormats{
    {{"f16", 5, 10, 0x7bff}, {"bf16", 8, 7, 0x7f7f}, {"e4m3", 4, 3, 0x7e}, {"e5m2", 5, 2, 0x7b}}};

constexpr int kDoubleBias = 1023;
constexpr int kDoubleFractionBits = 52;

double make_power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<u64>(exponent + kDoubleBias) << kDoubleFractionBits);
}

}  // namespace

std::optional<NarrowFloat> find_narrow_type(std::string_view type) {
  const auto* const found = std::ranges::find(kFormats, type, &Format::name);
  if (found == kFormats.end()) return std::nullopt;
  return static_cast<NarrowFloat>(found - kFormats.begin());
}

float widen_float(u32 bits, NarrowFloat type) {
  const Format& format = kFormats[static_cast<int>(type)];
  const u32 code = bits & format.get_nan_bits();
  if (code > format.max_finite + 1 || code == format.get_nan_bits())
    return canonicalize_nan(std::numeric_limits<float>::quiet_NaN());
  // Subnormals have the scale of the first binade.
  const u32 binade = std::max(code >> format.fraction_bits, 1U) - 1;
  const double magnitude = code > format.max_finite
                               ? std::numeric_limits<double>::infinity()
                               : (code - (binade << format.fraction_bits)) *
                                     make_power_of_two(static_cast<int>(binade) + 1 -
                                                       format.get_bias() - format.fraction_bits);
  return static_cast<float>((bits & format.get_sign_mask()) != 0 ? -magnitude : magnitude);
}

u32 narrow_float(double value, NarrowFloat type, Rounding rounding, bool saturate_finite) {
  const Format& format = kFormats[static_cast<int>(type)];
  if (std::isnan(value)) return format.get_nan_bits();
  const bool negative = std::signbit(value);
  const double magnitude = std::min(std::abs(value), make_power_of_two(format.get_bias() + 3));
  const int exponent =
      std::max(static_cast<int>(std::bit_cast<u64>(magnitude) >> kDoubleFractionBits) - kDoubleBias,
               1 - format.get_bias());
  const double scaled = magnitude * make_power_of_two(format.fraction_bits - exponent);
  const auto truncated = static_cast<u32>(scaled);
  const double fraction = scaled - truncated;
  const bool is_away_from_zero = rounding == (negative ? Rounding::down : Rounding::up);
  const bool rounds_up = rounding == Rounding::nearest
                             ? fraction > 0.5 || (fraction == 0.5 && truncated % 2 == 1)
                             : is_away_from_zero && fraction > 0;
  const u32 code = (static_cast<u32>(exponent + format.get_bias() - 1) << format.fraction_bits) +
                   truncated + (rounds_up ? 1 : 0);
  const bool may_be_infinite =
      !saturate_finite && (rounding == Rounding::nearest || is_away_from_zero || std::isinf(value));
  return std::min(code, format.max_finite + (may_be_infinite ? 1 : 0)) |
         (negative ? format.get_sign_mask() : 0);
}

double add_round_to_odd(double a, double b) {
  const double sum = a + b;
  const double rounding_error = std::abs(a) > std::abs(b) ? b - (sum - a) : a - (sum - b);
  if (!std::isfinite(sum) || rounding_error == 0 || std::bit_cast<u64>(sum) % 2 == 1) return sum;
  return std::nextafter(sum,
                        std::copysign(std::numeric_limits<double>::infinity(), rounding_error));
}

}  // namespace wg
