// The formulas are those of "Texture Fetching" in the CUDA C++ Programming Guide.
#include "emulator/texture.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "emulator/decode/float_formats.hpp"

namespace wg {
namespace {

constexpr int kWeightBits = 8;

i64 apply_address_mode(i64 index, i64 size, AddressMode mode) {
  if (index >= 0 && index < size) return index;
  if (mode == AddressMode::border || size == 0) return TexelPair::kBorder;
  if (mode == AddressMode::clamp) return std::clamp<i64>(index, 0, size - 1);
  const i64 period = mode == AddressMode::wrap ? size : 2 * size;
  index -= floor_div(index, period) * period;
  return index < size ? index : period - 1 - index;
}

// The integer that stands for 1.0.
double get_normalized_one(TextureFormat format) {
  const int bits = 8 * format.channel_bytes - (format.is_signed() ? 1 : 0);
  return static_cast<double>((u64{1} << (bits & 63)) - 1);
}

}  // namespace

TexelPair locate_texels(float coordinate, u32 size, TextureFormat format, int axis) {
  constexpr double kMaxCoordinate = 1LL << 40;
  AddressMode mode = format.address_modes[axis];
  if (!format.has_normalized_coordinates && mode != AddressMode::border) mode = AddressMode::clamp;
  double x = format.has_normalized_coordinates ? coordinate * static_cast<float>(size) : coordinate;
  x = std::isnan(x) ? 0 : std::clamp(x, -kMaxCoordinate, kMaxCoordinate);
  if (!format.is_filtered) {
    const i64 index = apply_address_mode(static_cast<i64>(std::floor(x)), size, mode);
    return {{index, index}};
  }
  // Texel i has its centre at i + 0.5.
  const auto fixed = static_cast<i64>(std::floor((x - 0.5) * (1 << kWeightBits) + 0.5));
  const i64 index = fixed >> kWeightBits;
  return {{apply_address_mode(index, size, mode), apply_address_mode(index + 1, size, mode)},
          static_cast<float>(fixed - (index << kWeightBits)) / (1 << kWeightBits)};
}

u32 decode_channel(u64 low, u64 high, TextureFormat format, int channel) {
  const bool is_float = format.kind == ChannelKind::floating || format.is_normalized();
  if (channel >= format.channel_count)
    return channel < 3 ? 0 : is_float ? std::bit_cast<u32>(1.0F) : 1;
  const int first_bit = 8 * format.channel_bytes * channel;
  const int unused_bits = (32 - 8 * format.channel_bytes) & 31;
  const u32 aligned = static_cast<u32>((first_bit < 64 ? low : high) >> (first_bit & 63))
                      << unused_bits;
  if (format.kind == ChannelKind::floating) {
    return format.channel_bytes == 4
               ? aligned
               : std::bit_cast<u32>(widen_float(aligned >> unused_bits, NarrowFloat::f16));
  }
  const i64 value = format.is_signed() ? i64{static_cast<i32>(aligned) >> unused_bits}
                                       : i64{aligned >> unused_bits};
  if (!format.is_normalized()) return static_cast<u32>(value);
  return std::bit_cast<u32>(
      static_cast<float>(std::max(static_cast<double>(value) / get_normalized_one(format), -1.0)));
}

std::array<u8, 16> encode_border_texel(std::array<float, 4> color, TextureFormat format) {
  std::array<u8, 16> texel{};
  for (i64 channel = 0; channel < format.channel_count; ++channel) {
    // For an integer read, the colour holds the bits of integers.
    auto bits = std::bit_cast<u32>(color[channel]);
    if (format.kind == ChannelKind::floating && format.channel_bytes == 2) {
      bits = narrow_float(color[channel], NarrowFloat::f16);
    } else if (format.is_normalized()) {
      const float lowest = format.is_signed() ? -1 : 0;
      bits = static_cast<u32>(
          std::lround(std::clamp(color[channel], lowest, 1.0F) * get_normalized_one(format)));
    }
    std::memcpy(&texel[channel * format.channel_bytes], &bits, format.channel_bytes);
  }
  return texel;
}

CubemapLocation locate_cubemap_face(float x, float y, float z) {
  const auto make_location = [](u32 positive_face, float major, float s, float t) {
    return CubemapLocation{positive_face + (major < 0 ? 1 : 0),
                           {(s / std::abs(major) + 1) / 2, (t / std::abs(major) + 1) / 2}};
  };
  if (std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y))
    return make_location(4, z, z < 0 ? -x : x, -y);
  if (std::abs(y) >= std::abs(x)) return make_location(2, y, x, y < 0 ? -z : z);
  return make_location(0, x, x < 0 ? z : -z, -y);
}

}  // namespace wg
