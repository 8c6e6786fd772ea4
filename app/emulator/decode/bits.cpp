// Logic, shifts, and instructions that count, find or move bits.
#include <algorithm>

#include "base/text.hpp"
#include "emulator/decode/emitter.hpp"
#include "emulator/lanewise.hpp"

namespace wg {
namespace {

template <class T>
Unsigned<sizeof(T)> to_unsigned(T value) {
  return value;
}

// Past the top bit, a signed field is filled with its sign.
template <class T>
T extract_field(T a, u32 position, u32 length) {
  if (length == 0) return 0;
  const u32 field_bits = position >= kBitWidth<T> ? 0 : std::min(length, kBitWidth<T> - position);
  const bool negative = std::is_signed_v<T> &&
                        (a >> std::min<u64>(u64{position} + length - 1, kBitWidth<T> - 1) & 1) != 0;
  const u64 mask = field_bits == 64 ? ~u64{0} : (u64{1} << field_bits) - 1;
  return static_cast<T>((static_cast<u64>(a) >> (position & 63) & mask) | (negative ? ~mask : 0));
}

template <class T>
T make_field_mask(u32 position, u32 length) {
  return position >= kBitWidth<T> ? 0 : extract_field(~T{}, 0, length) << position;
}

u32 permute_bytes(u32 a, u32 b, u32 selector) {
  u32 result = 0;
  for (int i = 0; i < 4; ++i) {
    const u32 byte_selector = selector >> (4 * i);
    u32 byte = (u64{b} << 32 | a) >> (8 * (byte_selector & 7)) & 255;
    if ((byte_selector & 8) != 0) byte = byte >= 128 ? 255 : 0;
    result |= byte << (8 * i);
  }
  return result;
}

u32 apply_lookup_table(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
  for (u32 i = 0; i < 8; ++i) {
    if ((table >> i & 1) != 0)
      result |= ((i & 4) != 0 ? a : ~a) & ((i & 2) != 0 ? b : ~b) & ((i & 1) != 0 ? c : ~c);
  }
  return result;
}

// The index of the n-th set bit from `base`, searching downwards if `n` is negative. All ones if
// there is none.
u32 find_set_bit(u32 mask, u32 base, i32 n) {
  const i32 step = n < 0 ? -1 : 1;
  for (u32 bit_index = base; bit_index < 32; bit_index += step) {
    const bool is_set = (mask >> bit_index & 1) != 0;
    if (is_set && (n == 0 || n == step)) return bit_index;
    if (n == 0) break;
    if (is_set) n -= step;
  }
  return ~0U;
}

template <class Operation>
Register emit_bitwise(Emitter& emitter, Register a, Register b, Operation operation) {
  const Handler predicate_handler = [](u32* r, const Op& op) {
    r[op.out[0].word] = Operation{}(r[op.in[0].word], r[op.in[1].word]);
  };
  return emitter.emit_compute(
      a.bits == 1 ? predicate_handler
                  : dispatch_bit_width(
                        a.bits, [&]<class T>(T) { return make_lanewise<T, T, T>(operation); }),
      a.bits, {a, b});
}

class BitDecoder {
 public:
  explicit BitDecoder(Emitter& emitter)
      : emitter_(emitter), type_(emitter.consume_type()), bits_(ptx::get_type_bits(type_)) {}

  Register decode_opcode(const std::string& opcode) {
    if (is_one_of(opcode, {"and", "or", "xor"}))
      return emit_logic(emitter_, opcode, read_input(1), read_input(2));
    if (opcode == "not")
      return emit_logic(emitter_, "xor", read_input(1), emitter_.add_literal(~u64{0}, bits_));
    if (bits_ == 1) emitter_.throw_unsupported();
    if (opcode == "shl" || opcode == "shr") return decode_shift(opcode == "shl");
    if (opcode == "cnot") return emit_unary([](auto a) { return a == 0 ? 1 : 0; }, bits_);
    if (opcode == "popc")
      return emit_unary([](auto a) { return std::popcount(to_unsigned(a)); }, 32);
    if (opcode == "clz")
      return emit_unary([](auto a) { return std::countl_zero(to_unsigned(a)); }, 32);
    if (opcode == "bfind") return decode_bfind();
    if (opcode == "brev") return decode_brev();
    if (opcode == "bfe") return emit_extract(read_input(1), read_low_byte(2), read_low_byte(3));
    if (opcode == "bfi") return decode_bfi();
    if (bits_ != 32) emitter_.throw_unsupported();
    if (opcode == "prmt")
      return emit_word_op<3>([](u32 a, u32 b, u32 c) { return permute_bytes(a, b, c); },
                             {read_input(1), read_input(2), read_input(3)});
    if (opcode == "lop3") {
      const Handler handler = make_lanewise<u32, u32, u32, u32, u32>(
          [](u32 a, u32 b, u32 c, u32 table) { return apply_lookup_table(a, b, c, table); });
      return emitter_.emit_compute(handler, 32,
                                   {read_input(1), read_input(2), read_input(3), read_input(4)});
    }
    if (opcode == "fns")
      return emit_word_op<3>(
          [](u32 mask, u32 base, u32 n) { return find_set_bit(mask, base, static_cast<i32>(n)); },
          {read_input(1), read_input(2), read_input(3)});
    return decode_wrap_or_clamp(opcode);
  }

 private:
  Register read_input(std::size_t index) { return emitter_.read_operand(index, type_); }
  Register read_low_byte(std::size_t index) {
    return emit_logic(emitter_, "and", emitter_.read_operand(index, "b32"),
                      emitter_.add_literal(255, 32));
  }

  template <int Count, class Operation>
  Register emit_word_op(Operation operation, std::initializer_list<Register> inputs) {
    return emitter_.emit_compute(make_uniform_lanewise<Count, u32, u32>(operation), 32, inputs);
  }
  template <class Operation>
  Register emit_unary(Operation operation, int result_bits) {
    const Handler handler = dispatch_integer_type(type_, [&]<class T>(T) {
      return result_bits == 64 ? make_lanewise<u64, T>(operation)
                               : make_lanewise<u32, T>(operation);
    });
    return emitter_.emit_compute(handler, result_bits, {read_input(1)});
  }

  // A shift amount beyond the width gives zero, or the sign bit in every position.
  Register decode_shift(bool is_left) {
    const Handler handler =
        is_left ? dispatch_bit_width(bits_,
                                     []<class T>(T) {
                                       return make_lanewise<T, T, u32>([](T a, u32 shift_bits) {
                                         return shift_bits >= kBitWidth<T> ? 0 : a << shift_bits;
                                       });
                                     })
                : dispatch_integer_type(type_, []<class T>(T) {
                    return make_lanewise<T, T, u32>([](T a, u32 shift_bits) {
                      return shift_bits >= kBitWidth<T> && !std::is_signed_v<T>
                                 ? 0
                                 : a >> std::min(shift_bits, kBitWidth<T> - 1);
                    });
                  });
    return emitter_.emit_compute(handler, bits_, {read_input(1), emitter_.read_operand(2, "b32")});
  }

  // bfind{.shiftamt}: the most significant non-sign bit, counted from the bottom or the top
  Register decode_bfind() {
    const Register top = emit_unary(
        []<class T>(T a) { return std::bit_width(to_unsigned<T>(a >= T{} ? a : ~a)) - 1; }, 32);
    if (!emitter_.consume_modifier("shiftamt")) return top;
    return emit_word_op<2>(
        [](u32 bit_index, u32 last) { return bit_index > last ? bit_index : last - bit_index; },
        {top, emitter_.add_literal(bits_ - 1, 32)});
  }

  Register decode_brev() {
    return emit_unary(
        []<class T>(T a) {
          u64 reversed = 0;
          for (u32 i = 0; i < kBitWidth<T>; ++i) reversed = reversed << 1 | (a >> i & 1);
          return reversed;
        },
        bits_);
  }

  Register emit_extract(Register value, Register position, Register length) {
    const Handler handler = dispatch_integer_type(type_, []<class T>(T) {
      return make_lanewise<T, T, u32, u32>(
          [](T a, u32 first, u32 count) { return extract_field(a, first, count); });
    });
    return emitter_.emit_compute(handler, bits_, {value, position, length});
  }

  // bfi d, field, base, position, length
  Register decode_bfi() {
    const Handler handler = dispatch_bit_width(bits_, []<class T>(T) {
      return make_lanewise<T, T, T, u32, u32>([](T field, T base, u32 position, u32 length) {
        const T mask = make_field_mask<T>(position, length);
        return (base & ~mask) | (field << position % kBitWidth<T> & mask);
      });
    });
    return emitter_.emit_compute(
        handler, bits_, {read_input(1), read_input(2), read_low_byte(3), read_low_byte(4)});
  }

  // shf.{l,r} d, low, high, amount;  szext d, a, length;  bmsk d, position, length
  // Their amounts either .wrap or .clamp at 32.
  Register decode_wrap_or_clamp(const std::string& opcode) {
    const bool clamps = emitter_.consume_any_modifier({"wrap", "clamp"}) == "clamp";
    const auto read_amount = [&](std::size_t index) {
      return clamps ? emit_word_op<1>([](u32 shift_bits) { return std::min(shift_bits, 32U); },
                                      {read_input(index)})
                    : emit_word_op<1>([](u32 shift_bits) { return shift_bits % 32; },
                                      {read_input(index)});
    };
    if (opcode == "szext")
      return emit_extract(read_input(1), emitter_.add_literal(0, 32), read_amount(2));
    if (opcode == "bmsk")
      return emit_word_op<2>(
          [](u32 position, u32 length) { return make_field_mask<u32>(position, length); },
          {read_amount(1), read_amount(2)});
    if (emitter_.consume_any_modifier({"l", "r"}) == "l")
      return emit_word_op<3>(
          [](u64 low, u64 high, u32 shift_bits) {
            return (high << 32 | low) << shift_bits % 64 >> 32;
          },
          {read_input(1), read_input(2), read_amount(3)});
    return emit_word_op<3>(
        [](u64 low, u64 high, u32 shift_bits) { return (high << 32 | low) >> shift_bits % 64; },
        {read_input(1), read_input(2), read_amount(3)});
  }

  Emitter& emitter_;
  std::string type_;
  int bits_;
};

}  // namespace

Register emit_logic(Emitter& emitter, std::string_view operation, Register a, Register b) {
  if (operation == "and") return emit_bitwise(emitter, a, b, std::bit_and());
  return operation == "or" ? emit_bitwise(emitter, a, b, std::bit_or())
                           : emit_bitwise(emitter, a, b, std::bit_xor());
}

Register emit_not(Emitter& emitter, Register predicate) {
  if (predicate.bits != 1) emitter.throw_unsupported();
  return emit_logic(emitter, "xor", predicate, emitter.add_literal(1, 1));
}

bool decode_bits(Emitter& emitter) {
  const std::string& opcode = emitter.get_instruction().opcode;
  if (!is_one_of(opcode, {"and", "or", "xor", "not", "cnot", "lop3", "shl", "shr", "shf", "popc",
                          "clz", "bfind", "fns", "brev", "bfe", "bfi", "bmsk", "szext", "prmt"}))
    return false;
  const Register result = BitDecoder(emitter).decode_opcode(opcode);
  emitter.assign_result(emitter.consume_operand(0), result);
  return true;
}

}  // namespace wg
