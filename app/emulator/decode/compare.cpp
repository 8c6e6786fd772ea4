// Comparisons.
#include <cmath>

#include "base/text.hpp"
#include "emulator/decode/emitter.hpp"
#include "emulator/decode/float_formats.hpp"
#include "emulator/lanewise.hpp"

namespace wg {
namespace {

template <class Predicate>
Handler make_comparison(std::string_view type, Predicate predicate) {
  const auto make_handler = [&]<class T>(T) { return make_lanewise<bool, T, T>(predicate); };
  return is_float_type(type) ? dispatch_float_type(type, make_handler)
                             : dispatch_integer_type(type, make_handler);
}

Register emit_compare(Emitter& emitter, std::string_view comparison, std::string_view type,
                      Register a, Register b) {
  // An unordered comparison is the negation of the opposite ordered one.
  static const std::map<std::string_view, std::string_view> kOpposites = {
      {"equ", "ne"}, {"neu", "eq"}, {"ltu", "ge"}, {"leu", "gt"},
      {"gtu", "le"}, {"geu", "lt"}, {"nan", "num"}};
  if (kOpposites.contains(comparison))
    return emit_not(emitter, emit_compare(emitter, kOpposites.at(comparison), type, a, b));
  if (is_one_of(comparison, {"gt", "hi", "ge", "hs"})) std::swap(a, b);
  Handler handler = nullptr;
  if (comparison == "eq") handler = make_comparison(type, std::equal_to());
  if (comparison == "ne")
    handler = make_comparison(type, [](auto x, auto y) { return x < y || x > y; });
  if (comparison == "num")
    handler = make_comparison(type, [](auto x, auto y) { return x <= y || x > y; });
  if (is_one_of(comparison, {"lt", "lo", "gt", "hi"})) handler = make_comparison(type, std::less());
  if (is_one_of(comparison, {"le", "ls", "ge", "hs"}))
    handler = make_comparison(type, std::less_equal());
  return emitter.emit_compute(handler, 1, {a, b});
}

// testp.property.type p, a
void decode_testp(Emitter& emitter) {
  const std::string type = emitter.consume_type();
  const std::string property = emitter.consume_any_modifier(
      {"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  const Register value = emitter.read_operand(1, type);
  Handler handler = nullptr;
  if (property == "finite")
    handler = make_comparison(type, [](auto x, auto) { return std::isfinite(x); });
  if (property == "infinite")
    handler = make_comparison(type, [](auto x, auto) { return std::isinf(x); });
  if (property == "number")
    handler = make_comparison(type, [](auto x, auto) { return !std::isnan(x); });
  if (property == "notanumber")
    handler = make_comparison(type, [](auto x, auto) { return std::isnan(x); });
  if (property == "normal")
    handler = make_comparison(type, [](auto x, auto) { return std::isnormal(x) || x == 0; });
  if (property == "subnormal")
    handler =
        make_comparison(type, [](auto x, auto) { return std::fpclassify(x) == FP_SUBNORMAL; });
  emitter.assign_result(emitter.consume_operand(0),
                        emitter.emit_compute(handler, 1, {value, value}));
}

// The value that `set` writes for true.
u32 get_true_value(const std::string& type) {
  const auto narrow = find_narrow_type(get_part_type(type));
  return narrow ? narrow_float(1, *narrow) : type == "f32" ? std::bit_cast<u32>(1.0F) : ~0U;
}

}  // namespace

// setp.cmp{.logic}.type p{|q}, a, b{, c};  set.cmp{.logic}.result.type d, a, b{, c}
bool decode_compare(Emitter& emitter) {
  const std::string& opcode = emitter.get_instruction().opcode;
  if (opcode == "testp") decode_testp(emitter);
  if (opcode != "setp" && opcode != "set") return opcode == "testp";
  const std::string comparison =
      emitter.consume_any_modifier({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs",
                                    "equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan"});
  const std::string logic = emitter.consume_any_modifier({"and", "or", "xor"});
  const std::string result_type = opcode == "set" ? emitter.consume_type() : "";
  const std::string type = emitter.consume_type();
  const std::string element_type = get_part_type(type);
  const bool flushes = emitter.consume_modifier("ftz") && is_float_type(type);
  const bool packed = element_type != type;
  const std::string compute_type = find_narrow_type(element_type) ? "f32" : element_type;

  const auto compare_part = [&](int part) {
    const auto read_input = [&](int index) {
      const Register value = read_part(emitter, index, type, part);
      return emit_float_convert(emitter, flushes ? emit_flush(emitter, value, element_type) : value,
                                element_type, compute_type);
    };
    return emit_compare(emitter, comparison, compute_type, read_input(1), read_input(2));
  };
  const auto& targets = emitter.consume_operand(0).items;
  std::vector<Register> results{compare_part(0)};
  if (packed || targets.size() == 2)
    results.push_back(packed ? compare_part(1) : emit_not(emitter, results[0]));
  for (Register& result : results) {
    if (!logic.empty())
      result = emit_logic(emitter, logic, result, emitter.read_operand(3, "pred"));
    if (opcode == "setp") continue;
    result =
        emitter.emit_compute(make_lanewise<u32, bool, u32>([](bool condition, u32 true_value) {
                               return condition ? true_value : 0;
                             }),
                             32, {result, emitter.add_literal(get_true_value(result_type), 32)});
  }
  if (targets.size() == 2) {
    emitter.assign_result(targets[0], emit_copy(emitter, results[0], 1));
    emitter.assign_result(targets[1], results[1]);
  } else {
    if (packed && opcode == "setp") emitter.throw_unsupported();
    emitter.assign_result(emitter.consume_operand(0),
                          packed ? emit_pack(emitter, results[0], results[1], 16) : results[0]);
  }
  return true;
}

}  // namespace wg
