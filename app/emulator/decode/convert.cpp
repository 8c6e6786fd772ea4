// Conversions between types.
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/text.hpp"
#include "emulator/decode/emitter.hpp"
#include "emulator/decode/float_formats.hpp"
#include "emulator/lanewise.hpp"

namespace wg {
namespace {

constexpr auto kIdentity = [](auto a) { return a; };

template <class Factory>
Handler dispatch_any_integer_type(std::string_view type, const Factory& factory) {
  return type == "u8"   ? factory(u8{})
         : type == "s8" ? factory(i8{})
                        : dispatch_integer_type(type, factory);
}

// The register-wide type that holds a T after sign or zero extension.
template <class T>
using Extended =
    std::conditional_t<sizeof(T) == 8, T, std::conditional_t<std::is_signed_v<T>, i32, u32>>;

Register emit_extend(Emitter& emitter, Register value, std::string_view type) {
  if (ptx::get_type_bits(type) >= 32) return value;
  return emitter.emit_compute(
      dispatch_any_integer_type(
          type, []<class T>(T) { return make_lanewise<Extended<T>, T>(kIdentity); }),
      32, {value});
}

Register emit_round_to_integer(Emitter& emitter, Register value, std::string_view rounding) {
  const Handler round = dispatch_float_type(get_float_type(value), [&]<class T>(T) {
    if (rounding == "rzi")
      return make_lanewise<T, T>([](T a) { return canonicalize_nan(std::trunc(a)); });
    if (rounding == "rmi")
      return make_lanewise<T, T>([](T a) { return canonicalize_nan(std::floor(a)); });
    if (rounding == "rpi")
      return make_lanewise<T, T>([](T a) { return canonicalize_nan(std::ceil(a)); });
    return make_lanewise<T, T>([](T a) { return canonicalize_nan(std::nearbyint(a)); });
  });
  return emitter.emit_compute(round, value.bits, {value});
}

// Out of range saturates. NaN gives 0, or the top bit alone from a double or into 64 bits.
template <class To, class From>
To saturate_to(From value) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(value)) {
    return sizeof(From) == 8 || sizeof(To) == 8 ? static_cast<To>(u64{1} << (8 * sizeof(To) - 1))
                                                : 0;
  }
  if (value >= static_cast<From>(Limits::max())) return Limits::max();
  return value <= static_cast<From>(Limits::min()) ? Limits::min() : static_cast<To>(value);
}

Register emit_float_to_integer(Emitter& emitter, Register value, std::string_view to) {
  const Handler convert = dispatch_float_type(get_float_type(value), [&]<class From>(From) {
    return dispatch_any_integer_type(to, []<class To>(To) {
      return make_lanewise<Extended<To>, From>([](From a) { return saturate_to<To>(a); });
    });
  });
  return emitter.emit_compute(convert, ptx::get_type_bits(to), {value});
}

// The next two functions take a sign- or zero-extended register.
Register emit_integer_convert(Emitter& emitter, Register value, bool is_signed,
                              std::string_view to) {
  if (!emitter.consume_modifier("sat"))
    return emit_extend(emitter, emit_copy(emitter, value, ptx::get_type_bits(to), is_signed), to);
  const Handler clamp = dispatch_any_integer_type(to, []<class To>(To) {
    return make_lanewise<Extended<To>, u64, u32>([](u64 bits, u32 has_sign) {
      const __int128 exact = has_sign != 0 ? __int128{static_cast<i64>(bits)} : __int128{bits};
      return std::clamp<__int128>(exact, std::numeric_limits<To>::min(),
                                  std::numeric_limits<To>::max());
    });
  });
  return emitter.emit_compute(
      clamp, ptx::get_type_bits(to),
      {emit_copy(emitter, value, 64, is_signed), emitter.add_literal(is_signed ? 1 : 0, 32)});
}

// For a narrow type the result is a double, which the caller must round.
Register emit_integer_to_float(Emitter& emitter, Register value, bool is_signed,
                               std::string_view to, std::string_view rounding) {
  const std::string from = (is_signed ? "s" : "u") + std::to_string(value.bits);
  const Handler convert = dispatch_integer_type(from, [&]<class From>(From) {
    if (!find_narrow_type(to))
      return dispatch_float_type(to,
                                 []<class To>(To) { return make_lanewise<To, From>(kIdentity); });
    return make_lanewise<double, From>([](From a) {
      return add_round_to_odd(static_cast<double>(a - a % 4096), static_cast<double>(a % 4096));
    });
  });
  const Register result = emitter.emit_compute(convert, to == "f32" ? 32 : 64, {value});
  if (!find_narrow_type(to)) set_rounding(emitter, rounding);
  return result;
}

// cvt.{rna,rn,rz}.tf32.f32 d, a keeps 10 of the 23 fraction bits. .rna rounds ties away from zero.
void decode_tf32_convert(Emitter& emitter) {
  constexpr u32 kDroppedBits = 0x1fff;
  const std::string rounding = emitter.consume_any_modifier({"rna", "rn", "rz"});
  if (rounding.empty() || !emitter.consume_modifier("f32")) emitter.throw_unsupported();
  const Handler round = make_lanewise<u32, u32, u32, u32>([](u32 a, u32 increment, u32 tie_bit) {
    if (std::isnan(std::bit_cast<float>(a))) return 0x7fffffffU & ~kDroppedBits;
    return (a + increment + (a >> 13 & tie_bit)) & ~kDroppedBits;
  });
  const u32 increment = rounding == "rz" ? 0 : kDroppedBits / 2 + (rounding == "rna" ? 1 : 0);
  emitter.assign_result(
      emitter.consume_operand(0),
      emitter.emit_compute(round, 32,
                           {emitter.read_operand(1, "f32"), emitter.add_literal(increment, 32),
                            emitter.add_literal(rounding == "rn" ? 1 : 0, 32)}));
}

}  // namespace

Register emit_float_convert(Emitter& emitter, Register value, std::string_view from,
                            std::string_view to, std::string_view rounding, bool saturate_finite) {
  if (from == to) return value;
  const auto make_literal = [&](auto enumerator) {
    return emitter.add_literal(static_cast<u64>(enumerator), 32);
  };
  if (const auto type = find_narrow_type(from)) {
    value = emitter.emit_compute(
        make_lanewise<float, u32, NarrowFloat>(
            [](u32 a, NarrowFloat source_type) { return widen_float(a, source_type); }),
        32, {value, make_literal(*type)});
    return emit_float_convert(emitter, value, "f32", to, rounding, saturate_finite);
  }
  if (const auto type = find_narrow_type(to)) {
    const Handler narrow = dispatch_float_type(from, []<class T>(T) {
      return make_lanewise<u32, T, NarrowFloat, Rounding, u32>(
          [](T a, NarrowFloat target_type, Rounding mode, u32 finite) {
            return narrow_float(a, target_type, mode, finite != 0);
          });
    });
    const Rounding mode = rounding == "rz"   ? Rounding::zero
                          : rounding == "rm" ? Rounding::down
                          : rounding == "rp" ? Rounding::up
                                             : Rounding::nearest;
    return emitter.emit_compute(
        narrow, 32,
        {value, make_literal(*type), make_literal(mode), make_literal(saturate_finite)});
  }
  const Handler convert = dispatch_float_type(from, [&]<class From>(From) {
    return dispatch_float_type(to, []<class To>(To) { return make_lanewise<To, From>(kIdentity); });
  });
  value = emitter.emit_compute(convert, ptx::get_type_bits(to), {value});
  set_rounding(emitter, rounding);
  return value;
}

// cvt{.rounding}{.ftz}{.sat,.relu}{.satfinite}.to.from d, a{, b}
bool decode_convert(Emitter& emitter) {
  if (emitter.get_instruction().opcode != "cvt") return false;
  if (emitter.consume_modifier("tf32")) {
    decode_tf32_convert(emitter);
    return true;
  }
  const std::string result_type = emitter.consume_type();
  const std::string source_type = emitter.consume_type();
  const std::string to = get_part_type(result_type);
  const std::string from = get_part_type(source_type);
  const bool is_packed = to != result_type;
  if (from == "pred" || to == "pred" || (from != source_type && !is_packed))
    emitter.throw_unsupported();
  const auto read_source = [&](int part) {
    // Of two sources, the first goes to the high half.
    return read_part(emitter, is_packed && from == source_type ? 2 - part : 1, source_type, part);
  };
  if (!is_float_type(from) && !is_float_type(to)) {
    const Register value = emit_extend(emitter, read_source(0), from);
    emitter.assign_result(emitter.consume_operand(0),
                          emit_integer_convert(emitter, value, from[0] == 's', result_type),
                          to[0] == 's');
    return true;
  }

  const std::string rounding =
      emitter.consume_any_modifier({"rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"});
  const std::string clamp = emitter.consume_any_modifier({"sat", "relu"});
  const bool flushes = emitter.consume_modifier("ftz");  // floats only
  const bool saturate_finite = find_narrow_type(to) && emitter.consume_modifier("satfinite");
  const auto convert_part = [&](int part) {
    Register value = read_source(part);
    if (!is_float_type(from))
      value = emit_integer_to_float(emitter, emit_extend(emitter, value, from), from[0] == 's', to,
                                    rounding);
    // When converting to f16, the hardware does not flush a subnormal input.
    if (flushes && from == "f32" && to != "f16") value = emit_flush(emitter, value, from);
    if (find_narrow_type(from)) value = emit_float_convert(emitter, value, from, "f32");
    if (rounding.ends_with('i')) value = emit_round_to_integer(emitter, value, rounding);
    if (!is_float_type(to)) return emit_float_to_integer(emitter, value, result_type);
    value = emit_clamp(emitter, value, clamp);
    value =
        emit_float_convert(emitter, value, get_float_type(value), to, rounding, saturate_finite);
    return flushes && to == "f32" ? emit_flush(emitter, value, to) : value;
  };
  emitter.assign_result(emitter.consume_operand(0), emit_parts(emitter, result_type, convert_part),
                        to[0] == 's');
  return true;
}

}  // namespace wg
