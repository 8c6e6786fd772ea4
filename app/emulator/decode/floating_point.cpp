// Floating-point arithmetic. Approximate instructions give the exact result, which is within their
// stated error. Narrow values are computed as doubles and rounded back.
#include <xmmintrin.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "emulator/decode/emitter.hpp"
#include "emulator/decode/float_formats.hpp"
#include "emulator/lanewise.hpp"

namespace wg {
namespace {

struct FloatOperation {
  std::size_t input_count = 0;
  Handler handler = nullptr;
};

// For operations that change only the sign, and so preserve a NaN's payload.
template <int Count, class Function>
FloatOperation make_sign_operation(std::string_view type, Function function) {
  return {Count, dispatch_float_type(type, [&]<class T>(T) {
            return make_uniform_lanewise<Count, T, T>(function);
          })};
}

template <int Count, class Function>
FloatOperation make_float_operation(std::string_view type, Function /*function*/) {
  return make_sign_operation<Count>(type, []<class T>(T a, auto... rest) {
    return canonicalize_nan(static_cast<T>(Function{}(a, rest...)));
  });
}

// Returns the other operand if one is NaN; -0 is less than +0.
template <class T>
T compute_min(T a, T b) {
  return a < b || std::isnan(b) || (a == b && std::signbit(a)) ? a : b;
}

FloatOperation find_float_operation(std::string_view opcode, std::string_view type) {
  if (opcode == "add") return make_float_operation<2>(type, std::plus());
  if (opcode == "sub") return make_float_operation<2>(type, std::minus());
  if (opcode == "mul") return make_float_operation<2>(type, std::multiplies());
  if (opcode == "div") return make_float_operation<2>(type, std::divides());
  if (opcode == "fma" || opcode == "mad")
    return make_float_operation<3>(type, [](auto a, auto b, auto c) { return std::fma(a, b, c); });
  if (opcode == "min")
    return make_float_operation<2>(type, [](auto a, auto b) { return compute_min(a, b); });
  if (opcode == "max")
    return make_float_operation<2>(type, [](auto a, auto b) { return -compute_min(-a, -b); });
  if (opcode == "copysign")
    return make_sign_operation<2>(
        type, [](auto sign, auto magnitude) { return std::copysign(magnitude, sign); });
  if (opcode == "neg") return make_sign_operation<1>(type, std::negate());
  if (opcode == "abs") return make_sign_operation<1>(type, [](auto a) { return std::abs(a); });
  if (opcode == "rcp") return make_float_operation<1>(type, [](auto a) { return 1 / a; });
  if (opcode == "sqrt") return make_float_operation<1>(type, [](auto a) { return std::sqrt(a); });
  if (opcode == "rsqrt")
    return make_float_operation<1>(type, [](double a) { return 1 / std::sqrt(a); });
  if (opcode == "sin") return make_float_operation<1>(type, [](auto a) { return std::sin(a); });
  if (opcode == "cos") return make_float_operation<1>(type, [](auto a) { return std::cos(a); });
  if (opcode == "tanh") return make_float_operation<1>(type, [](auto a) { return std::tanh(a); });
  if (opcode == "lg2") return make_float_operation<1>(type, [](auto a) { return std::log2(a); });
  if (opcode == "ex2") return make_float_operation<1>(type, [](auto a) { return std::exp2(a); });
  return {};
}

// `op.immediate` holds the bits to set in the MXCSR control register.
void execute_with_rounding(u32* registers, const Op& op) {
  const u32 saved_mxcsr = _mm_getcsr();
  _mm_setcsr(saved_mxcsr | static_cast<u32>(op.immediate));
  op.rounded_handler(registers, op);
  _mm_setcsr(saved_mxcsr);
}

// opcode{.rounding}{.ftz}{.sat,.relu}.type d, a{, b{, c}}; the parts of a packed pair are decoded
// separately.
class FloatDecoder {
 public:
  explicit FloatDecoder(Emitter& emitter)
      : emitter_(emitter),
        opcode_(emitter.get_instruction().opcode),
        type_(emitter.consume_type()),
        part_type_(get_part_type(type_)),
        compute_type_(find_narrow_type(part_type_) ? "f64" : part_type_),
        mixed_type_(type_ == "f32" ? emitter.consume_any_modifier({"f16", "bf16"}) : ""),
        rounding_(emitter.consume_any_modifier({"rn", "rz", "rm", "rp", "approx", "full"})),
        flushes_(emitter.consume_modifier("ftz")),
        clamp_(emitter.consume_any_modifier({"sat", "relu"})),
        is_min_max_(opcode_ == "min" || opcode_ == "max"),
        keeps_nan_(is_min_max_ && emitter.consume_modifier("NaN")),
        uses_abs_(is_min_max_ && emitter.consume_modifier("abs")),
        uses_xorsign_(uses_abs_ && emitter.consume_modifier("xorsign")) {}

  Register decode_part(int part) {
    const FloatOperation operation = this->get_operation();
    if (operation.handler == nullptr) emitter_.throw_unsupported();
    const std::size_t count = is_min_max_ && emitter_.has_operand(3) ? 3 : operation.input_count;
    std::array<Register, 3> raw_inputs{};
    std::array<Register, 3> inputs{};
    for (std::size_t i = 0; i < count; ++i) {
      // In mixed-precision forms such as add.f32.f16, all inputs but the last are narrow.
      const std::string& type = !mixed_type_.empty() && i + 1 < count ? mixed_type_ : type_;
      raw_inputs[i] = flush_if_ftz(read_part(emitter_, i + 1, type, part));
      inputs[i] = emit_float_convert(emitter_, raw_inputs[i], get_part_type(type), compute_type_);
    }
    Register result = is_min_max_ ? emit_min_max(inputs) : emit_operation(operation, inputs);
    // .ftz also flushes a result that would round up to a normal number only at subnormal
    // precision.
    const bool flushes_early = flushes_ && is_one_of(opcode_, {"mul", "div", "fma", "mad"});
    set_rounding(emitter_, rounding_, flushes_early && part_type_ == "f32");
    if (flushes_early && part_type_ == "f16") {
      result = emit_operation(
          make_float_operation<1>(compute_type_,
                                  [](auto a) { return std::abs(a) < 0x1.ffep-15 ? a * 0 : a; }),
          {result});
    }
    if (uses_xorsign_) result = emit_xorsign(result, raw_inputs);
    result = emit_clamp(emitter_, result, clamp_);
    return flush_if_ftz(emit_float_convert(emitter_, result, compute_type_, part_type_, rounding_));
  }

  [[nodiscard]] const std::string& get_type() const { return type_; }

 private:
  [[nodiscard]] FloatOperation get_operation() const {
    if (opcode_ == "fma" && compute_type_ != part_type_)
      return {3, make_uniform_lanewise<3, double, double>(
                     [](double a, double b, double c) { return add_round_to_odd(a * b, c); })};
    // It multiplies by the reciprocal, which is zero for the largest divisors.
    if (opcode_ == "div" && rounding_ == "approx")
      return make_float_operation<2>(compute_type_, []<class T>(T a, T b) {
        return std::abs(b) > 0x1p126 ? a * std::copysign(T{}, b) : a / b;
      });
    return find_float_operation(opcode_, compute_type_);
  }

  Register emit_operation(const FloatOperation& operation, const std::array<Register, 3>& inputs) {
    return emitter_.emit_compute(operation.handler, inputs[0].bits,
                                 {inputs[0], inputs[1], inputs[2]});
  }

  Register flush_if_ftz(Register value) {
    return flushes_ ? emit_flush(emitter_, value, part_type_) : value;
  }

  // min{.NaN}{.xorsign}{.abs} d, a, b{, c}, and max
  Register emit_min_max(const std::array<Register, 3>& inputs) {
    const auto apply_abs = [&](Register value) {
      return uses_abs_ ? emit_operation(find_float_operation("abs", compute_type_), {value})
                       : value;
    };
    Register result = emit_operation(get_operation(), {apply_abs(inputs[0]), apply_abs(inputs[1])});
    if (inputs[2]) result = emit_operation(get_operation(), {result, apply_abs(inputs[2])});
    for (const Register input : inputs) {
      if (input && keeps_nan_)
        result =
            emit_operation(make_float_operation<2>(
                               compute_type_, [](auto a, auto b) { return std::isnan(b) ? b : a; }),
                           {result, input});
    }
    return result;
  }

  // Uses the raw bits of the inputs, since a NaN has a sign too.
  Register emit_xorsign(Register magnitude, const std::array<Register, 3>& raw_inputs) {
    const Handler sign = dispatch_float_type(compute_type_, []<class T>(T) {
      return make_lanewise<T, T, u32, u32, u32>([](T value, u32 a, u32 b, u32 sign_mask) {
        return canonicalize_nan(((a ^ b) & sign_mask) != 0 ? -value : value);
      });
    });
    const u64 sign_mask = u64{1} << (part_type_ == "f32" ? 31 : 15);
    return emitter_.emit_compute(
        sign, magnitude.bits,
        {magnitude, raw_inputs[0], raw_inputs[1], emitter_.add_literal(sign_mask, 32)});
  }

  Emitter& emitter_;
  std::string opcode_;
  std::string type_;
  std::string part_type_;
  std::string compute_type_;
  std::string mixed_type_;
  std::string rounding_;
  bool flushes_;
  std::string clamp_;
  bool is_min_max_;
  bool keeps_nan_;
  bool uses_abs_;
  bool uses_xorsign_;
};

}  // namespace

void set_rounding(Emitter& emitter, std::string_view rounding, bool flushes) {
  const i64 bits = (flushes ? _MM_FLUSH_ZERO_ON : 0) | (rounding == "rz"   ? _MM_ROUND_TOWARD_ZERO
                                                        : rounding == "rm" ? _MM_ROUND_DOWN
                                                        : rounding == "rp" ? _MM_ROUND_UP
                                                                           : 0);
  if (bits == 0) return;
  Op& op = emitter.get_program().ops.back();
  op.immediate = bits;
  op.rounded_handler = std::exchange(op.handler, execute_with_rounding);
}

Register emit_flush(Emitter& emitter, Register value, std::string_view type) {
  const int bits = ptx::get_type_bits(type);
  if (!is_float_type(type) || bits < 16) emitter.throw_unsupported();
  const u64 sign = u64{1} << (bits - 1);
  const int exponent_bits = type == "f64" ? 11 : type == "f16" ? 5 : 8;
  const Handler flush = dispatch_bit_width(value.bits, []<class T>(T) {
    return make_lanewise<T, T, T, T>(
        [](T a, T exponent, T sign_mask) { return flush_subnormal_bits(a, exponent, sign_mask); });
  });
  return emitter.emit_compute(
      flush, value.bits,
      {value, emitter.add_literal(sign - (sign >> exponent_bits), value.bits),
       emitter.add_literal(sign, value.bits)});
}

Register emit_clamp(Emitter& emitter, Register value, std::string_view mode) {
  if (mode.empty()) return value;
  const char* type = get_float_type(value);
  const FloatOperation clamp =
      mode == "sat" ? make_float_operation<1>(
                          type, []<class T>(T a) { return a > 0 ? std::min(a, T{1}) : 0; })
                    : make_float_operation<1>(type, [](auto a) { return a <= 0 ? 0 : a; });
  return emitter.emit_compute(clamp.handler, value.bits, {value});
}

bool decode_float(Emitter& emitter) {
  if (std::ranges::none_of(emitter.get_instruction().modifiers, is_float_type)) return false;
  FloatDecoder decoder(emitter);
  emitter.assign_result(
      emitter.consume_operand(0),
      emit_parts(emitter, decoder.get_type(), [&](int part) { return decoder.decode_part(part); }));
  return true;
}

}  // namespace wg
