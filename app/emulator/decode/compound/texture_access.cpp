// Texture fetches and surface accesses, as loads and stores through a TextureDescriptor. They have
// no sites: a GPU keeps arrays in a layout of its own, and counts these apart from global requests.
#include <algorithm>

#include "base/text.hpp"
#include "emulator/decode/emitter.hpp"
#include "emulator/lanewise.hpp"
#include "emulator/texture.hpp"

namespace wg {
namespace {

constexpr int kChannelCount = 4;
// Far enough below zero that any sum of offsets which includes it is negative.
constexpr i64 kOutsideOffset = -(i64{1} << 60);

using Channels = std::array<Register, kChannelCount>;

enum class Boundary : u8 { trap, clamp, zero };

class TextureDecoder {
 public:
  // `address` is [object, {layer, x, y, z}], with the parts that the geometry has.
  TextureDecoder(Emitter& emitter, const ptx::Operand& address)
      : emitter_(emitter), coordinates_(address.items) {
    std::string geometry =
        emitter.consume_any_modifier({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"});
    const bool is_layered = geometry.starts_with('a');
    is_cubemap_ = geometry.ends_with("cube");
    if (geometry.empty() || emitter.get_register_bits(address) != 64) emitter.throw_unsupported();
    rank_ = is_cubemap_ ? 2 : geometry[is_layered ? 1 : 0] - '0';
    if (std::ssize(coordinates_) < rank_ + (is_layered ? 1 : 0) + (is_cubemap_ ? 1 : 0))
      emitter.throw_unsupported();
    if (is_layered) {
      layer_ = emitter.read_operand(coordinates_[0], "u32");
      coordinates_ = coordinates_.subspan(1);
    }
    object_ = emitter.read_operand({.name = address.name}, "u64");
    load_descriptor();
    emitter.get_program().texture_lines.push_back(emitter.get_instruction().line);
  }

  // tex{.base,.level,.grad}.geometry.v4.type.coordinate_type {r, g, b, a}, [address]{, ...}
  Channels decode_fetch() {
    // With no mipmaps, every level of detail is the base level.
    const std::string mipmap_mode = emitter_.consume_any_modifier({"base", "level", "grad"});
    if (mipmap_mode == "level" || mipmap_mode == "grad") emitter_.consume_operand(2);
    if (mipmap_mode == "grad") emitter_.consume_operand(3);
    const bool has_indices = consume_fetch_types() == "s32";
    select_slice();
    if (has_indices) {
      for (int axis = 0; axis < rank_; ++axis) {
        offsets_[axis][0] = emit_index_offset(emitter_.read_operand(coordinates_[axis], "s32"),
                                              axis, Boundary::zero);
      }
    } else {
      locate_side(0);
    }
    const Channels result = fetch_corner(0);
    if (has_indices) return result;
    const Register is_filtered =
        emitter_.emit_compute(make_lanewise<bool, TextureFormat>(
                                  [](TextureFormat format) { return format.is_filtered != 0; }),
                              1, {format_});
    emitter_.emit_conditional(is_filtered, [&] { filter_corners(result); });
    return result;
  }

  // tld4.channel.geometry.v4.type.f32 returns one channel of the four texels that a filtered fetch
  // would read, anticlockwise from the lower left.
  Channels decode_gather() {
    const std::string channel = emitter_.consume_any_modifier({"r", "g", "b", "a"});
    if (channel.empty() || rank_ != 2 || consume_fetch_types() != "f32")
      emitter_.throw_unsupported();
    format_ =
        emitter_.emit_compute(make_lanewise<TextureFormat, TextureFormat>([](TextureFormat format) {
                                format.is_filtered = true;
                                return format;
                              }),
                              64, {format_});
    select_slice();
    locate_side(0);
    locate_side(1);
    const std::size_t index = std::string_view("rgba").find(channel);
    return {fetch_corner(2)[index], fetch_corner(3)[index], fetch_corner(1)[index],
            fetch_corner(0)[index]};
  }

  // suld.b.geometry{.vector}.type.boundary {values}, [address];  sust ... [address], {values}
  // The x coordinate is in bytes.
  void decode_surface_access(bool is_load, const std::vector<ptx::Operand>& items) {
    const std::string mode = emitter_.consume_any_modifier({"trap", "clamp", "zero"});
    emitter_.consume_any_modifier({"v2", "v4"});
    emitter_.consume_any_modifier({"ca", "cg", "cs", "cv", "wb", "wt"});
    const std::string type = emitter_.consume_type();
    const int item_bytes = ptx::get_type_bits(type) / 8;
    const i64 bytes = item_bytes * std::ssize(items);
    if (!emitter_.consume_modifier("b") || mode.empty() || is_cubemap_ || items.size() > 4 ||
        !std::has_single_bit<u64>(bytes))
      emitter_.throw_unsupported();
    const Boundary boundary = mode == "clamp" ? Boundary::clamp : Boundary::zero;
    const Register access_bytes = emitter_.add_literal(bytes, 32);
    const Register x = emitter_.read_operand(coordinates_[0], "s32");
    emit_trap(emitter_, emit_test([](u32 a, u32 b) { return (a & (b - 1)) != 0; }, x, access_bytes),
              "The x coordinate of its surface access is not a multiple of the size of the value. "
              "That coordinate is in bytes, as in x * sizeof(float).");

    // Along x, count in accesses rather than texels.
    const Handler divide =
        make_lanewise<i32, i32, i32>([](i32 a, i32 b) { return a / std::max(b, 1); });
    sizes_[0] = emitter_.emit_compute(
        make_lanewise<u32, u32, u64, u32>([](u32 width, u64 texel_bytes, u32 b) {
          return width * texel_bytes / std::max(b, 1U);
        }),
        32, {sizes_[0], strides_[0], access_bytes});
    strides_[0] = emitter_.add_literal(bytes, 64);
    offsets_[0][0] =
        emit_index_offset(emitter_.emit_compute(divide, 32, {x, access_bytes}), 0, boundary);
    for (int axis = 1; axis < rank_; ++axis) {
      offsets_[axis][0] =
          emit_index_offset(emitter_.read_operand(coordinates_[axis], "s32"), axis, boundary);
    }
    if (layer_) offsets_[2][0] = emit_index_offset(layer_, 2, boundary);
    const Register address = emit_corner_address(0, emitter_.add_literal(0, 64));
    const Register is_inside =
        emitter_.emit_compute(make_lanewise<bool, u64>([](u64 a) { return a != 0; }), 1, {address});
    if (mode == "trap") {
      emit_trap(emitter_, emit_not(emitter_, is_inside),
                "Its surface access is outside the surface, with cudaBoundaryModeTrap. Check the "
                "coordinates against the array's extent; x is in bytes.");
    }

    Op op{.access = is_load ? AccessKind::load : AccessKind::store,
          .item_bytes = static_cast<u8>(item_bytes),
          .item_count = static_cast<u8>(items.size())};
    op.in[0] = address;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (is_load) {
        op.out[i] = emit_zero(8 * item_bytes);
      } else {
        op.in[i + 1] = emitter_.read_operand(items[i], type);
      }
    }
    emitter_.emit_conditional(is_inside, [&] { emit_access(emitter_, op, Counting::uncounted); });
    for (std::size_t i = 0; is_load && i < items.size(); ++i)
      emitter_.assign_result(items[i], op.out[i]);
  }

 private:
  template <class Test>
  Register emit_test(Test test, Register a, Register b) {
    return emitter_.emit_compute(make_lanewise<bool, u32, u32>(test), 1, {a, b});
  }
  Register emit_zero(int bits) { return emit_copy(emitter_, emitter_.add_literal(0, 32), bits); }

  // Returns the type of the coordinates.
  std::string consume_fetch_types() {
    if (!emitter_.consume_modifier("v4") ||
        !is_one_of(emitter_.consume_type(), {"u32", "s32", "f32"}))
      emitter_.throw_unsupported();
    std::string type = emitter_.consume_type();
    if (type != "f32" && (type != "s32" || is_cubemap_)) emitter_.throw_unsupported();
    return type;
  }

  void load_descriptor() {
    Op load{.item_bytes = 8, .item_count = 4};
    load.in[0] = object_;
    for (Register& word : load.out) word = emitter_.allocate_temporary(64);
    emit_access(emitter_, load, Counting::uncounted);
    base_ = load.out[0];
    format_ = load.out[3];
    sizes_ = {emit_part(emitter_, load.out[1], 0, 32), emit_part(emitter_, load.out[1], 1, 32),
              emit_part(emitter_, load.out[2], 0, 32)};
    strides_[0] = emitter_.emit_compute(make_lanewise<u64, TextureFormat>([](TextureFormat format) {
                                          return format.get_texel_bytes();
                                        }),
                                        64, {format_});
    strides_[1] = emit_copy(emitter_, emit_part(emitter_, load.out[2], 1, 32), 64);
    strides_[2] = emitter_.emit_compute(make_lanewise<u64, u64, u32>(std::multiplies()), 64,
                                        {strides_[1], sizes_[1]});
    for (auto& sides : offsets_) sides.fill(emitter_.add_literal(0, 64));
  }

  // Reads the floating-point coordinates, and moves `base_` to the layer or the cubemap's face.
  void select_slice() {
    for (int axis = 0; axis < (is_cubemap_ ? 3 : rank_); ++axis)
      positions_[axis] = emitter_.read_operand(coordinates_[axis], "b32");
    if (is_cubemap_) select_face();
    if (layer_) offsets_[2].fill(emit_index_offset(layer_, 2, Boundary::clamp));
  }

  void select_face() {
    const auto [x, y, z] = positions_;
    layer_ = emitter_.emit_compute(
        make_lanewise<u32, float, float, float, u32>([](float a, float b, float c, u32 layer) {
          return 6 * layer + locate_cubemap_face(a, b, c).face;
        }),
        32, {x, y, z, layer_ ? layer_ : emitter_.add_literal(0, 32)});
    for (const int axis : {0, 1}) {
      positions_[axis] = emitter_.emit_compute(
          make_lanewise<float, float, float, float, u32>([](float a, float b, float c, u32 index) {
            return locate_cubemap_face(a, b, c).coordinates[index & 1];
          }),
          32, {x, y, z, emitter_.add_literal(axis, 32)});
    }
    format_ =
        emitter_.emit_compute(make_lanewise<TextureFormat, TextureFormat>([](TextureFormat format) {
                                format.has_normalized_coordinates = true;
                                format.address_modes.fill(AddressMode::clamp);
                                return format;
                              }),
                              64, {format_});
  }

  Register emit_index_offset(Register index, int axis, Boundary boundary) {
    const Handler handler =
        make_lanewise<i64, i32, u32, i64, Boundary>([](i64 i, i64 size, i64 stride, Boundary mode) {
          if (mode == Boundary::clamp) i = std::max<i64>(std::min(i, size - 1), 0);
          return i >= 0 && i < size ? static_cast<i64>(static_cast<u64>(i) * stride)
                                    : kOutsideOffset;
        });
    return emitter_.emit_compute(handler, 64,
                                 {index, sizes_[axis], strides_[axis],
                                  emitter_.add_literal(static_cast<u64>(boundary), 32)});
  }

  // Side 0 is the first texel of a TexelPair, and side 1 the second.
  void locate_side(int side) {
    const Handler handler = make_lanewise<i64, float, u32, TextureFormat, u64, u32>(
        [](float coordinate, u32 size, TextureFormat format, u64 stride, u32 selector) {
          const i64 index =
              locate_texels(coordinate, size, format, selector / 2 % 3).indices[selector % 2];
          return index == TexelPair::kBorder ? kOutsideOffset : static_cast<i64>(index * stride);
        });
    for (int axis = 0; axis < rank_; ++axis) {
      offsets_[axis][side] =
          emitter_.emit_compute(handler, 64,
                                {positions_[axis], sizes_[axis], format_, strides_[axis],
                                 emitter_.add_literal(2 * axis + side, 32)});
    }
  }

  // Bit i of `corner` is the side on axis i.
  Register emit_corner_address(int corner, Register outside_address) {
    const Handler handler =
        make_lanewise<u64, u64, u64, u64, u64, u64>([](u64 base, u64 outside, u64 x, u64 y, u64 z) {
          return static_cast<i64>(x + y + z) < 0 ? outside : base + x + y + z;
        });
    return emitter_.emit_compute(handler, 64,
                                 {base_, outside_address, offsets_[0][corner & 1],
                                  offsets_[1][corner >> 1 & 1], offsets_[2][corner >> 2]});
  }

  // The texel's size is known only at run time, so there is a load for each.
  Channels fetch_corner(int corner) {
    if (!border_address_) {
      border_address_ =
          emitter_.emit_compute(make_lanewise<u64, u64>([](u64 object) {
                                  return object + offsetof(TextureDescriptor, border_texel);
                                }),
                                64, {object_});
    }
    Op load;
    load.in[0] = emit_corner_address(corner, border_address_);
    const Register low = load.out[0] = emit_zero(64);
    const Register high = emit_zero(64);
    for (const int bytes : {1, 2, 4, 8, 16}) {
      load.item_bytes = std::min(bytes, 8);
      load.item_count = bytes / load.item_bytes;
      if (bytes == 16) load.out[1] = high;
      const Register has_size =
          emitter_.emit_compute(make_lanewise<bool, u64, u64>(std::equal_to()), 1,
                                {strides_[0], emitter_.add_literal(bytes, 64)});
      emitter_.emit_conditional(has_size,
                                [&] { emit_access(emitter_, load, Counting::uncounted); });
    }
    const Handler decode = make_lanewise<u32, u64, u64, TextureFormat, i32>(
        [](u64 a, u64 b, TextureFormat format, i32 index) {
          return decode_channel(a, b, format, index);
        });
    Channels channels;
    for (int channel = 0; channel < kChannelCount; ++channel) {
      channels[channel] = emitter_.emit_compute(
          decode, 32, {low, high, format_, emitter_.add_literal(channel, 32)});
    }
    return channels;
  }

  // `result` holds corner 0 before, and the weighted sum of all corners after.
  void filter_corners(const Channels& result) {
    locate_side(1);
    std::array<Register, 3> weights;
    weights.fill(emitter_.add_literal(0, 32));
    for (int axis = 0; axis < rank_; ++axis) {
      weights[axis] = emitter_.emit_compute(
          make_lanewise<float, float, u32, TextureFormat, u32>(
              [](float coordinate, u32 size, TextureFormat format, u32 index) {
                return locate_texels(coordinate, size, format, index % 3).weight;
              }),
          32, {positions_[axis], sizes_[axis], format_, emitter_.add_literal(axis, 32)});
    }
    const Handler multiply_weights =
        make_lanewise<float, float, float, float, u32>([](float x, float y, float z, u32 corner) {
          return ((corner & 1) != 0 ? x : 1 - x) * ((corner & 2) != 0 ? y : 1 - y) *
                 ((corner & 4) != 0 ? z : 1 - z);
        });
    const Handler accumulate =
        make_lanewise<double, double, float, float>([](double sum, double weight, double value) {
          return weight == 0 ? sum : sum + weight * value;
        });
    Channels sums;
    sums.fill(emitter_.add_literal(0, 64));
    for (int corner = 0; corner < 1 << rank_; ++corner) {
      const Channels values = corner == 0 ? result : fetch_corner(corner);
      const Register weight = emitter_.emit_compute(
          multiply_weights, 32,
          {weights[0], weights[1], weights[2], emitter_.add_literal(corner, 32)});
      for (int channel = 0; channel < kChannelCount; ++channel)
        sums[channel] =
            emitter_.emit_compute(accumulate, 64, {sums[channel], weight, values[channel]});
    }
    for (int channel = 0; channel < kChannelCount; ++channel)
      emitter_.assign_register(result[channel],
                               emit_float_convert(emitter_, sums[channel], "f64", "f32"));
  }

  Emitter& emitter_;
  std::span<const ptx::Operand> coordinates_;
  int rank_ = 1;
  bool is_cubemap_ = false;
  Register layer_;
  Register object_;
  Register border_address_;
  Register base_;
  Register format_;
  // By axis. Layers and faces lie along axis 2.
  std::array<Register, 3> positions_;
  std::array<Register, 3> sizes_;
  std::array<Register, 3> strides_;                 // in bytes
  std::array<std::array<Register, 2>, 3> offsets_;  // in bytes, by side
};

}  // namespace

bool decode_texture_access(Emitter& emitter) {
  const std::string& opcode = emitter.get_instruction().opcode;
  if (!is_one_of(opcode, {"tex", "tld4", "suld", "sust"})) return false;
  const bool is_store = opcode == "sust";
  TextureDecoder decoder(emitter, emitter.consume_operand(is_store ? 0 : 1));
  const std::vector<ptx::Operand> items = get_items(emitter.consume_operand(is_store ? 1 : 0));
  if (opcode.starts_with("su")) {
    decoder.decode_surface_access(!is_store, items);
    return true;
  }
  if (items.size() != kChannelCount) emitter.throw_unsupported();
  const Channels channels = opcode == "tex" ? decoder.decode_fetch() : decoder.decode_gather();
  for (int channel = 0; channel < kChannelCount; ++channel)
    emitter.assign_result(items[channel], channels[channel]);
  return true;
}

}  // namespace wg
