// Moves, selections, address conversions, and hints that change no request.
#include "base/text.hpp"
#include "emulator/decode/emitter.hpp"
#include "emulator/lanewise.hpp"

namespace wg {
namespace {

// mov.type d, a;  mov.type d, {a, b};  mov.type {a, b}, d
void decode_mov(Emitter& emitter) {
  const std::string type = emitter.consume_type();
  const int bits = ptx::get_type_bits(type);
  const auto& targets = emitter.consume_operand(0).items;
  const auto& sources = emitter.consume_operand(1).items;
  const auto parts = static_cast<int>(std::max(targets.size(), sources.size()));
  if (parts == 0) {
    emitter.assign_result(emitter.consume_operand(0), emitter.read_operand(1, type));
    return;
  }
  if ((parts != 2 && parts != 4) || bits < 8 * parts) emitter.throw_unsupported();
  if (!targets.empty()) {
    const Register packed = emitter.read_operand(1, type);
    for (int i = 0; i < parts; ++i)
      emitter.assign_result(targets[i], emit_part(emitter, packed, i, bits / parts));
    return;
  }
  const auto pack_pair = [&](int first) {
    return emit_pack(emitter, emitter.read_operand(sources[first], "b32"),
                     emitter.read_operand(sources[first + 1], "b32"), bits / parts);
  };
  const Register low = pack_pair(0);
  emitter.assign_result(emitter.consume_operand(0),
                        parts == 2 ? low : emit_pack(emitter, low, pack_pair(2), bits / 2));
}

// cvta{.to}.space.size d, a. Only shared addresses differ from generic ones.
void decode_cvta(Emitter& emitter) {
  const bool is_to_space = emitter.consume_modifier("to");
  const bool is_shared = consume_space(emitter) == "shared";
  if (emitter.consume_type() != "u64") emitter.throw_unsupported();
  Register address = emitter.read_operand(1, "u64");
  if (is_shared) {
    address = emitter.emit_compute(
        is_to_space ? make_lanewise<u64, u64>([](u64 a) { return convert_generic_to_shared(a); })
                    : make_lanewise<u64, u64>(
                          [](u64 a) { return convert_shared_to_generic(static_cast<u32>(a)); }),
        64, {address});
  }
  emitter.assign_result(emitter.consume_operand(0), address);
}

// isspacep.space p, a. Variable i has the allocation id of array i, and every other array is
// global. Constant memory is a part of global memory.
Register decode_isspacep(Emitter& emitter) {
  const std::string space = consume_space(emitter);
  if (!is_one_of(space, {"global", "shared", "local", "const"})) emitter.throw_unsupported();
  const Register address = emitter.read_operand(1, "u64");
  Register in_space = emitter.add_literal(0, 1);
  const auto emit_allocation_test = [&](i64 allocation_id) {
    const Handler matches_id = make_lanewise<bool, u64, i32>(
        [](u64 pointer, i32 expected_id) { return get_allocation_id(pointer) == expected_id; });
    in_space = emit_logic(
        emitter, "or", in_space,
        emitter.emit_compute(matches_id, 1, {address, emitter.add_literal(allocation_id, 32)}));
  };
  if (space == "local" || space == "global") emit_allocation_test(kLocalAllocationId);
  for (i64 i = 0; space != "local" && i < std::ssize(emitter.get_variables()); ++i) {
    const Variable& variable = emitter.get_variables()[i];
    if (space != "const" && variable.space == Space::shared)
      emit_allocation_test(get_array_allocation_id(i));
    if (space != "const" || variable.space != Space::constant) continue;
    // A running program's variables have real addresses, which hold no allocation id.
    const Handler is_inside = make_lanewise<bool, u64, u64, u64>(
        [](u64 pointer, u64 begin, u64 bytes) { return pointer - begin < bytes; });
    const Register begin = emitter.read_operand({.name = variable.symbol}, "u64");
    in_space =
        emit_logic(emitter, "or", in_space,
                   emitter.emit_compute(is_inside, 1,
                                        {address, begin, emitter.add_literal(variable.bytes, 64)}));
  }
  return space == "global" ? emit_not(emitter, in_space) : in_space;
}

// selp.type d, a, b, p
Register decode_selp(Emitter& emitter) {
  const std::string type = emitter.consume_type();
  const int bits = ptx::get_type_bits(type);
  if (bits == 1) emitter.throw_unsupported();
  const Handler handler = dispatch_bit_width(bits, []<class T>(T) {
    // A conditional expression would not be vectorised.
    return make_lanewise<T, T, T, bool>([](T a, T b, bool c) { return b ^ ((a ^ b) & -T{c}); });
  });
  return emitter.emit_compute(handler, bits,
                              {emitter.read_operand(1, type), emitter.read_operand(2, type),
                               emitter.read_operand(3, "pred")});
}

int get_part_bits(std::string_view type) { return ptx::get_type_bits(type) / 2; }

}  // namespace

std::string consume_space(Emitter& emitter) {
  const std::string space =
      emitter.consume_any_modifier({"global", "shared", "shared::cta", "local", "const", "param",
                                    "param::entry", "param::func"});
  return space.substr(0, space.find(':'));
}

Register emit_copy(Emitter& emitter, Register value, int bits, bool is_signed) {
  constexpr auto kIdentity = [](auto a) { return a; };
  if (bits == 1) return emit_logic(emitter, "and", value, value);
  if (value.bits == 64)
    return emitter.emit_compute(
        bits == 64 ? make_lanewise<u64, u64>(kIdentity) : make_lanewise<u32, u64>(kIdentity), bits,
        {value});
  return emitter.emit_compute(bits < 64   ? make_lanewise<u32, u32>(kIdentity)
                              : is_signed ? make_lanewise<i64, i32>(kIdentity)
                                          : make_lanewise<u64, u32>(kIdentity),
                              bits, {value});
}

Register emit_part(Emitter& emitter, Register value, int index, int bits) {
  const Handler shift = dispatch_bit_width(value.bits, []<class T>(T) {
    return make_lanewise<u32, T, u32>([](T a, u32 shift_bits) { return a >> shift_bits; });
  });
  return emitter.emit_compute(shift, 32,
                              {value, emitter.add_literal(static_cast<u64>(index) * bits, 32)});
}

Register emit_pack(Emitter& emitter, Register low, Register high, int part_bits) {
  if (part_bits == 32)
    return emitter.emit_compute(
        make_lanewise<u64, u32, u32>([](u64 a, u64 b) { return a | b << 32; }), 64, {low, high});
  return emitter.emit_compute(make_uniform_lanewise<3, u32, u32>([](u32 a, u32 b, u32 bits) {
                                return (a & ((1U << bits) - 1)) | b << bits;
                              }),
                              32, {low, high, emitter.add_literal(part_bits, 32)});
}

Register read_part(Emitter& emitter, std::size_t index, std::string_view type, int part) {
  const Register packed = emitter.read_operand(index, type);
  return get_part_type(type) == type ? packed
                                     : emit_part(emitter, packed, part, get_part_bits(type));
}

Register emit_parts(Emitter& emitter, std::string_view type,
                    const std::function<Register(int)>& part) {
  const Register low = part(0);
  return get_part_type(type) == type ? low : emit_pack(emitter, low, part(1), get_part_bits(type));
}

bool decode_move(Emitter& emitter) {
  const std::string& opcode = emitter.get_instruction().opcode;
  if (opcode == "mov") {
    decode_mov(emitter);
  } else if (opcode == "cvta") {
    decode_cvta(emitter);
  } else if (opcode == "isspacep") {
    emitter.assign_result(emitter.consume_operand(0), decode_isspacep(emitter));
  } else if (opcode == "selp") {
    emitter.assign_result(emitter.consume_operand(0), decode_selp(emitter));
  } else if (is_one_of(opcode, {"nop", "nanosleep", "prefetch", "prefetchu", "createpolicy",
                                "applypriority", "griddepcontrol"})) {
    // The emulator has no cache and runs one launch at a time, a sleep may last no time, and `nop`
    // only carries a pragma for the passes.
    emitter.consume_remainder();
  } else {
    return false;
  }
  return true;
}

}  // namespace wg
