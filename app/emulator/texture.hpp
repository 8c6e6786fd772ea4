// A texture or surface object is the address of a TextureDescriptor in global memory. A fetch is
// therefore a few ordinary loads, and snapshots and bounds checks cover it like any other.
#pragma once

#include <array>

#include "base/numbers.hpp"

namespace wg {

// A fetch converts the normalised kinds of integers to floats in [-1, 1] and [0, 1].
enum class ChannelKind : u8 {
  signed_integer,
  unsigned_integer,
  floating,
  signed_normalized,
  unsigned_normalized,
};
enum class AddressMode : u8 { wrap, clamp, mirror, border };  // as cudaTextureAddressMode

// A kernel can pass any bytes as a descriptor, so every bit pattern is a valid value.
struct TextureFormat {
  ChannelKind kind;
  u8 channel_bytes;  // 1, 2 or 4
  u8 channel_count;  // 1, 2 or 4
  std::array<AddressMode, 3> address_modes;
  u8 has_normalized_coordinates;
  u8 is_filtered;  // cudaFilterModeLinear

  [[nodiscard]] int get_texel_bytes() const { return channel_bytes * channel_count; }
  [[nodiscard]] bool is_normalized() const { return kind >= ChannelKind::signed_normalized; }
  [[nodiscard]] bool is_signed() const {
    return kind == ChannelKind::signed_integer || kind == ChannelKind::signed_normalized;
  }
};

struct TextureDescriptor {
  u64 address = 0;
  u32 width = 0;  // in texels
  u32 height = 1;
  u32 depth = 1;  // or layers, or faces
  u32 pitch_bytes = 0;
  TextureFormat format{};
  std::array<u8, 16> border_texel{};
};
static_assert(sizeof(TextureFormat) == 8 && sizeof(TextureDescriptor) == 48);

// The texels on one axis that a fetch reads. A fetch that is not filtered reads only the first.
struct TexelPair {
  static constexpr i64 kBorder = -1;
  std::array<i64, 2> indices{};
  float weight = 0;  // of the second, a multiple of 1/256
};
TexelPair locate_texels(float coordinate, u32 size, TextureFormat format, int axis);

// The register that a fetch returns for a channel of the texel with the bytes `low` and `high`.
u32 decode_channel(u64 low, u64 high, TextureFormat format, int channel);

// The texel that is closest to a cudaTextureDesc's `borderColor`.
std::array<u8, 16> encode_border_texel(std::array<float, 4> color, TextureFormat format);

// A cubemap's face, and normalised coordinates on it.
struct CubemapLocation {
  u32 face = 0;
  std::array<float, 2> coordinates{};
};
CubemapLocation locate_cubemap_face(float x, float y, float z);

}  // namespace wg
