// Integer arithmetic.
#include <algorithm>
#include <limits>

#include "base/text.hpp"
#include "emulator/decode/emitter.hpp"
#include "emulator/lanewise.hpp"

namespace wg {
namespace {

template <class T>
using DoubleWidth =
    std::conditional_t<sizeof(T) == 8,
                       std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>,
                       std::conditional_t<std::is_signed_v<T>, i64, u64>>;

// PTX leaves division by zero unspecified; the hardware returns all ones. The only overflow, MIN /
// -1, wraps.
template <class T>
T compute_quotient(T a, T b) {
  constexpr auto kOnes = static_cast<T>(-1);
  const bool negates = std::is_signed_v<T> && b == kOnes;
  const T divisor = b == 0 || negates ? 1 : b;
  // Doubles are exact for 32 bits, and they vectorise.
  using Exact = std::conditional_t<sizeof(T) == 4, double, T>;
  const auto truncated = static_cast<T>(static_cast<Exact>(a) / static_cast<Exact>(divisor));
  return b == 0 ? kOnes : negates ? static_cast<T>(Unsigned<sizeof(T)>{} - truncated) : truncated;
}

template <class T>
T compute_remainder(T a, T b) {
  using U = Unsigned<std::max<std::size_t>(sizeof(T), 4)>;
  return static_cast<T>(b == 0 ? static_cast<U>(-1)
                               : static_cast<U>(a) -
                                     static_cast<U>(compute_quotient(a, b)) * static_cast<U>(b));
}

// Field `index` of `word`, `bits` wide, sign- or zero-extended.
u32 extract_part(u32 word, u32 index, u32 bits, bool is_signed) {
  const u32 left_aligned = word >> (index * bits) << (32 - bits);
  return is_signed ? static_cast<i32>(left_aligned) >> (32 - bits) : left_aligned >> (32 - bits);
}

class IntegerDecoder {
 public:
  explicit IntegerDecoder(Emitter& emitter)
      : emitter_(emitter),
        opcode_(emitter.get_instruction().opcode),
        packed_type_(emitter.consume_type()),
        type_(get_part_type(packed_type_)),
        bits_(ptx::get_type_bits(type_)),
        clamps_at_zero_(emitter.consume_modifier("relu")) {}

  Register decode_instruction() {
    if (bits_ < 16) emitter_.throw_unsupported();
    return emit_parts(emitter_, packed_type_, [&](int part) {
      part_ = part;
      const Register result = decode_part();
      return clamps_at_zero_ ? emit_max(result, emitter_.add_literal(0, bits_)) : result;
    });
  }

 private:
  Register decode_part() {
    if (is_one_of(opcode_, {"add", "addc", "sub", "subc"}))
      return emit_add_or_subtract(read_input(1), read_input(2));
    if (is_one_of(opcode_, {"mul", "mad", "madc", "mul24", "mad24"})) return decode_multiply();
    if (opcode_ == "neg") return emit_wrapping<1>([](auto a) { return 0 - a; });
    if (opcode_ == "abs")
      return emit_typed<1>(
          []<class T>(T a) { return a > T{} ? static_cast<u64>(a) : 0 - static_cast<u64>(a); });
    if (opcode_ == "min") return emit_typed<2>([](auto a, auto b) { return a < b ? a : b; });
    if (opcode_ == "max") return emit_max(read_input(1), read_input(2));
    if (opcode_ == "div")
      return emit_typed<2>([](auto a, auto b) { return compute_quotient(a, b); });
    if (opcode_ == "rem")
      return emit_typed<2>([](auto a, auto b) { return compute_remainder(a, b); });
    if (opcode_ == "sad")
      return emit_typed<3>([](auto a, auto b, auto c) {
        return static_cast<u64>(std::max(a, b)) - std::min(a, b) + c;
      });
    if (is_one_of(opcode_, {"dp4a", "dp2a"})) return decode_dot_product();
    if (is_one_of(opcode_, {"vabsdiff2", "vabsdiff4"})) return decode_absolute_difference();
    emitter_.throw_unsupported();
  }

  Register read_input(std::size_t index) { return read_part(emitter_, index, packed_type_, part_); }

  template <int Count>
  Register emit_handler(Handler handler, int bits) {
    return emitter_.emit_compute(handler, bits,
                                 {read_input(1), Count > 1 ? read_input(2) : Register{},
                                  Count > 2 ? read_input(3) : Register{}});
  }
  template <int Count, class Operation>
  Register emit_typed(Operation operation) {
    return emit_handler<Count>(
        dispatch_integer_type(
            type_, [&]<class T>(T) { return make_uniform_lanewise<Count, T, T>(operation); }),
        bits_);
  }
  template <int Count, class Operation>
  Register emit_wrapping(Operation operation) {
    return emit_handler<Count>(
        dispatch_bit_width(
            bits_, [&]<class T>(T) { return make_uniform_lanewise<Count, T, T>(operation); }),
        bits_);
  }

  Register emit_max(Register a, Register b) {
    const Handler handler = dispatch_integer_type(type_, []<class T>(T) {
      return make_lanewise<T, T, T>([](T x, T y) { return std::max(x, y); });
    });
    return emitter_.emit_compute(handler, bits_, {a, b});
  }

  // add{.sat}, sub{.sat}
  Register emit_add_or_subtract(Register a, Register b) {
    const bool subtracts = opcode_.starts_with("sub");
    if (opcode_.ends_with('c') || emitter_.get_instruction().has_modifier("cc"))
      return emit_carry_add(a, b, subtracts);
    if (packed_type_ == "s32" && emitter_.consume_modifier("sat")) {
      const Handler clamped = make_uniform_lanewise<3, i32, i32>([](i64 x, i64 y,
                                                                    i32 is_subtraction) {
        using Limits = std::numeric_limits<i32>;
        return std::clamp<i64>(is_subtraction != 0 ? x - y : x + y, Limits::min(), Limits::max());
      });
      return emitter_.emit_compute(clamped, 32,
                                   {a, b, emitter_.add_literal(subtracts ? 1 : 0, 32)});
    }
    const Handler handler = dispatch_bit_width(a.bits, [&]<class T>(T) {
      return subtracts ? make_lanewise<T, T, T>(std::minus()) : make_lanewise<T, T, T>(std::plus());
    });
    return emitter_.emit_compute(handler, a.bits, {a, b});
  }

  // add{c}{.cc}, sub{c}{.cc}: `c` reads the carry and `.cc` writes it. A difference is a + ~b + 1,
  // whose carry is the inverse of a borrow; 128-bit division relies on that.
  Register emit_carry_add(Register a, Register b, bool subtracts) {
    const ptx::Operand flag{.name = "carry#"};
    const Register carry = opcode_.ends_with('c') ? emitter_.read_operand(flag, "u32")
                                                  : emitter_.add_literal(subtracts ? 1 : 0, 32);
    const auto emit_half = [&]<bool High>(std::bool_constant<High>) {
      const Handler handler = dispatch_bit_width(a.bits, []<class T>(T) {
        return make_lanewise<std::conditional_t<High, u32, T>, T, T, u32, u32>(
            [](DoubleWidth<T> x, T y, u32 c, u32 is_subtraction) {
              const DoubleWidth<T> total = x + (is_subtraction != 0 ? ~y : y) + c;
              return High ? total >> kBitWidth<T> & 1 : total;
            });
      });
      return emitter_.emit_compute(handler, High ? 32 : a.bits,
                                   {a, b, carry, emitter_.add_literal(subtracts ? 1 : 0, 32)});
    };
    const Register result = emit_half(std::false_type());
    if (emitter_.consume_modifier("cc")) emitter_.assign_result(flag, emit_half(std::true_type()));
    return result;
  }

  // mul{24}.{lo,hi,wide} d, a, b;  mad adds c
  Register decode_multiply() {
    const std::string half = emitter_.consume_any_modifier({"lo", "hi", "wide"});
    Register result;
    if (half.empty() || (half == "wide" && bits_ == 64)) {
      emitter_.throw_unsupported();
    } else if (opcode_.ends_with("24")) {
      const Handler handler = dispatch_integer_type(type_, []<class T>(T) {
        return make_lanewise<u32, u32, u32, u32>([](u32 a, u32 b, u32 shift_bits) {
          const auto extract_low_24_bits = [](u32 word) -> i64 {
            return static_cast<i32>(extract_part(word, 0, 24, std::is_signed_v<T>));
          };
          return extract_low_24_bits(a) * extract_low_24_bits(b) >> shift_bits;
        });
      });
      result = emitter_.emit_compute(
          handler, 32,
          {read_input(1), read_input(2), emitter_.add_literal(half == "hi" ? 16 : 0, 32)});
    } else if (half == "lo") {
      if (opcode_ == "mad" && !emitter_.get_instruction().has_modifier("cc"))
        return emit_wrapping<3>([](auto a, auto b, auto c) { return a * b + c; });
      result = emit_wrapping<2>([](auto a, auto b) { return a * b; });
    } else if (half == "hi") {
      result =
          emit_typed<2>([]<class T>(T a, T b) { return DoubleWidth<T>{a} * b >> kBitWidth<T>; });
    } else {
      const Handler handler = dispatch_integer_type(type_, []<class T>(T) {
        return make_lanewise<Unsigned<sizeof(T) == 2 ? 4 : 8>, T, T>(
            [](DoubleWidth<T> a, T b) { return a * b; });
      });
      result = emit_handler<2>(handler, 2 * bits_);
    }
    if (opcode_.starts_with("mul")) return result;
    return emit_add_or_subtract(result,
                                emitter_.read_operand(3, result.bits == 64 ? "b64" : "b32"));
  }

  // dp4a.atype.btype d, a, b, c multiplies four pairs of bytes. dp2a.{lo,hi} takes a's two halves
  // and two of b's bytes.
  Register decode_dot_product() {
    enum Mode : u8 { kSignedA = 1, kSignedB = 2, kHalves = 4, kHigh = 8 };
    const bool is_dp2a = opcode_ == "dp2a";
    const bool high = is_dp2a && emitter_.consume_any_modifier({"lo", "hi"}) == "hi";
    const u32 mode = (type_ == "s32" ? kSignedA : 0) |
                     (emitter_.consume_type() == "s32" ? kSignedB : 0) | (is_dp2a ? kHalves : 0) |
                     (high ? kHigh : 0);
    const Handler handler = make_lanewise<u32, u32, u32, u32, u32>([](u32 a, u32 b, u32 c,
                                                                      u32 mode_bits) {
      const u32 count = (mode_bits & kHalves) != 0 ? 2 : 4;
      for (u32 i = 0; i < count; ++i) {
        c += extract_part(a, i, 32 / count, (mode_bits & kSignedA) != 0) *
             extract_part(b, (mode_bits & kHigh) != 0 ? i + 2 : i, 8, (mode_bits & kSignedB) != 0);
      }
      return c;
    });
    return emitter_.emit_compute(
        handler, 32, {read_input(1), read_input(2), read_input(3), emitter_.add_literal(mode, 32)});
  }

  // vabsdiff{2,4}.u32.u32.u32{.add} d, a, b, c: of each half or byte, packed again or added to c
  Register decode_absolute_difference() {
    if (type_ != "u32" || !emitter_.consume_modifier("u32") || !emitter_.consume_modifier("u32"))
      emitter_.throw_unsupported();
    const Handler handler =
        make_lanewise<u32, u32, u32, u32, u32, u32>([](u32 a, u32 b, u32 c, u32 bits, u32 adds) {
          u32 result = adds != 0 ? c : 0;
          for (u32 i = 0; i * bits < 32; ++i) {
            const auto [low, high] =
                std::minmax({extract_part(a, i, bits, false), extract_part(b, i, bits, false)});
            result += (high - low) << (adds != 0 ? 0 : i * bits);
          }
          return result;
        });
    return emitter_.emit_compute(
        handler, 32,
        {read_input(1), read_input(2), read_input(3),
         emitter_.add_literal(opcode_.ends_with('2') ? 16 : 8, 32),
         emitter_.add_literal(emitter_.consume_modifier("add") ? 1 : 0, 32)});
  }

  Emitter& emitter_;
  std::string opcode_;
  std::string packed_type_;
  std::string type_;  // of one part
  int bits_;
  bool clamps_at_zero_;
  int part_ = 0;
};

}  // namespace

void decode_integer(Emitter& emitter) {
  const Register result = IntegerDecoder(emitter).decode_instruction();
  emitter.assign_result(emitter.consume_operand(0), result);
}

}  // namespace wg
