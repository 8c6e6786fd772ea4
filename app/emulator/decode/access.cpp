// Loads, stores and atomics.
#include <algorithm>

#include "base/text.hpp"
#include "emulator/decode/emitter.hpp"
#include "emulator/decode/float_formats.hpp"
#include "emulator/lanewise.hpp"
#include "ptx/expand.hpp"
#include "ptx/symbols.hpp"

namespace wg {
namespace {

using Combine = u64 (*)(u64, u64, u64);

template <class T, class Function>
Combine make_combiner(Function /*function*/) {
  return [](u64 old, u64 a, u64 b) -> u64 {
    using Bits = Unsigned<sizeof(T)>;
    const auto to_value = [](u64 bits) { return std::bit_cast<T>(static_cast<Bits>(bits)); };
    return std::bit_cast<Bits>(static_cast<T>(Function{}(to_value(old), to_value(a), to_value(b))));
  };
}

template <NarrowFloat Type>
u64 add_halves(u64 old, u64 a, u64 /*unused*/) {
  const auto add_half = [&](int shift) {
    return narrow_float(double{widen_float(old >> shift, Type)} + widen_float(a >> shift, Type),
                        Type)
           << shift;
  };
  return add_half(0) | add_half(16);
}

Combine get_float_adder(std::string_view type, bool in_shared) {
  if (get_part_type(type) == "f16") return add_halves<NarrowFloat::f16>;
  if (get_part_type(type) == "bf16") return add_halves<NarrowFloat::bf16>;
  if (type != "f32" || in_shared) {
    return dispatch_float_type(type, []<class T>(T) {
      return make_combiner<T>([](T old, T a, T) { return canonicalize_nan(old + a); });
    });
  }
  // In global memory, a float atomic add flushes subnormals to zero.
  return make_combiner<float>([](float old, float a, float) {
    const auto flush_subnormal = [](float value) {
      return std::bit_cast<float>(
          flush_subnormal_bits<u32>(std::bit_cast<u32>(value), 0x7f800000, 1U << 31));
    };
    return flush_subnormal(canonicalize_nan(flush_subnormal(old) + flush_subnormal(a)));
  });
}

Combine get_atomic_combiner(std::string_view operation, std::string_view type, bool in_shared) {
  if (is_float_type(type)) return operation == "add" ? get_float_adder(type, in_shared) : nullptr;
  return dispatch_integer_type(type, [&]<class T>(T) -> Combine {
    if (operation == "add")
      return make_combiner<T>([](T old, T a, T) { return static_cast<u64>(old) + a; });
    if (operation == "min") return make_combiner<T>([](T old, T a, T) { return std::min(old, a); });
    if (operation == "max") return make_combiner<T>([](T old, T a, T) { return std::max(old, a); });
    if (operation == "and") return make_combiner<T>([](T old, T a, T) { return old & a; });
    if (operation == "or") return make_combiner<T>([](T old, T a, T) { return old | a; });
    if (operation == "xor") return make_combiner<T>([](T old, T a, T) { return old ^ a; });
    if (operation == "inc")
      return make_combiner<T>(
          [](T old, T a, T) { return old >= a ? 0 : static_cast<u64>(old) + 1; });
    if (operation == "dec")
      return make_combiner<T>(
          [](T old, T a, T) { return old == 0 || old > a ? a : static_cast<u64>(old) - 1; });
    if (operation == "exch") return make_combiner<T>([](T, T a, T) { return a; });
    if (operation == "cas")
      return make_combiner<T>([](T old, T a, T b) { return old == a ? b : old; });
    return nullptr;
  });
}

// A kernel's parameters are the same for every thread.
void load_parameter(Emitter& emitter, int parameter, const std::string& type) {
  const int bytes = ptx::get_type_bits(type) / 8;
  i64 offset = emitter.consume_operand(1).value;
  for (const ptx::Operand& item : get_items(emitter.consume_operand(0))) {
    if (offset < 0 || offset > emitter.get_parameter_bytes(parameter) - bytes)
      emitter.throw_unsupported();
    const Constant value{.kind = Constant::Kind::parameter,
                         .value = static_cast<u64>(offset),
                         .index = parameter,
                         .bytes = bytes,
                         .is_signed = type[0] == 's'};
    emitter.assign_result(
        item, emitter.add_constant(value, emitter.get_destination(item, 8 * bytes).bits));
    offset += bytes;
  }
}

}  // namespace

std::vector<ptx::Operand> get_items(const ptx::Operand& operand) {
  return operand.kind == ptx::Operand::Kind::list ? operand.items : std::vector{operand};
}

// Ordering and cache hints change neither requests nor sectors.
void consume_hints(Emitter& emitter) {
  if (emitter.consume_modifier("L2::cache_hint"))
    emitter.consume_operand(emitter.get_instruction().operands.size() - 1);
  for (const std::string& modifier : emitter.get_instruction().modifiers) {
    if (modifier.starts_with("L1::") || modifier.starts_with("L2::evict") ||
        is_one_of(modifier, {"nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "L2::64B", "L2::128B",
                             "L2::256B"}) ||
        is_one_of(modifier, {"weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "cta",
                             "gpu", "sys"})) {
      emitter.consume_modifier(modifier);
    }
  }
}

Op decode_address(Emitter& emitter, const ptx::Operand& address, std::string_view space) {
  if (address.kind != ptx::Operand::Kind::address || !address.items.empty())
    emitter.throw_unsupported();
  const int variable = emitter.find_variable(address.name);
  Op op{.immediate = address.value,
        .shared_address =
            space == "shared" ||
            (variable >= 0 && emitter.get_variables()[variable].space == Space::shared)};
  op.in[0] =
      address.name.empty()
          ? emitter.add_literal(0, 64)
          : emitter.read_operand(
                {.name = address.name},
                op.shared_address && emitter.get_register_bits(address) != 64 ? "u32" : "u64");
  return op;
}

void emit_access(Emitter& emitter, Op access, Counting counting) {
  const ptx::Instruction& instruction = emitter.get_instruction();
  access.target = -1;
  if (counting == Counting::counted) {
    auto& sites = emitter.get_program().sites;
    access.target = static_cast<int>(sites.size());
    sites.push_back({access.access, i64{access.item_bytes} * access.item_count, instruction.line,
                     instruction.column, "", instruction});
    if (!access.shared_address && !instruction.has_modifier("local") &&
        !instruction.has_modifier("const") && emitter.find_variable(ptx::kHeapSymbol) >= 0)
      emit_heap_op(emitter, Op::Kind::check_heap, access.in[0]);
  }
  Op& emitted = emitter.add_op(Op::Kind::access);
  access.kind = emitted.kind;
  access.guard = emitted.guard;
  access.guard_negated = emitted.guard_negated;
  access.line = emitted.line;
  emitted = access;
}

// `ld{.space}{.vector}.type d, [a]`; `st ... [a], b`; `atom{.space}.op.type d, [a], b{, c}`; `red
// ... [a], b`
bool decode_access(Emitter& emitter) {
  const ptx::Instruction& instruction = emitter.get_instruction();
  const std::string& opcode = instruction.opcode;
  if (!is_one_of(opcode, {"ld", "ldu", "st", "atom", "red"})) return false;
  const std::string space = consume_space(emitter);
  consume_hints(emitter);
  // The operands determine a vector's length, and no half-precision atomic flushes subnormals.
  for (const char* implied : {"v2", "v4", "v8", "noftz", ptx::kAsyncCopyModifier})
    emitter.consume_modifier(implied);
  const std::string type = emitter.consume_type();
  const int bits = ptx::get_type_bits(type);
  const bool has_result = opcode != "st" && opcode != "red";
  const ptx::Operand& address = emitter.consume_operand(has_result ? 1 : 0);
  if (address.kind != ptx::Operand::Kind::address || bits < 8) emitter.throw_unsupported();
  if (const int parameter = emitter.find_kernel_parameter(address);
      parameter >= 0 && opcode == "ld") {
    load_parameter(emitter, parameter, type);
    return true;
  }

  // Only global memory has 32-byte accesses. An Op holds four items, so eight are packed in pairs.
  const std::vector<ptx::Operand> items = get_items(emitter.consume_operand(has_result ? 0 : 1));
  const bool in_pairs = items.size() == 8;
  const bool is_atomic = opcode == "atom" || opcode == "red";
  if (!std::has_single_bit(items.size()) || items.size() > (bits == 32 && !is_atomic ? 8 : 4) ||
      (items.size() * bits > 128 && !is_one_of(space, {"global", ""})))
    emitter.throw_unsupported();
  Op op = decode_address(emitter, address, space);
  op.access = is_atomic ? AccessKind::atomic : has_result ? AccessKind::load : AccessKind::store;
  op.item_bytes = static_cast<u8>(in_pairs ? 8 : bits / 8);
  op.item_count = static_cast<u8>(in_pairs ? 4 : items.size());
  op.is_signed = type[0] == 's';
  op.semantics = parse_memory_semantics(instruction);
  op.polls = has_result &&
             (is_atomic || instruction.has_modifier("volatile") || instruction.has_modifier("cv") ||
              instruction.has_modifier("acquire") || instruction.has_modifier("relaxed"));
  if (op.access != AccessKind::load) {
    const std::vector<ptx::Operand> values = get_items(emitter.consume_operand(has_result ? 2 : 1));
    if (values.size() != items.size()) emitter.throw_unsupported();
    for (std::size_t i = 0; i < op.item_count; ++i) {
      op.in[i + 1] = in_pairs ? emit_pack(emitter, emitter.read_operand(values[2 * i], type),
                                          emitter.read_operand(values[2 * i + 1], type), 32)
                              : emitter.read_operand(values[i], type);
    }
  }
  for (std::size_t i = 0; has_result && i < op.item_count; ++i)
    op.out[i] = in_pairs ? emitter.allocate_temporary(64) : emitter.get_destination(items[i], bits);
  if (is_atomic) {
    const std::string operation = emitter.consume_any_modifier(
        {"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"});
    op.combine = get_atomic_combiner(operation, type, op.shared_address);
    if (op.combine == nullptr) emitter.throw_unsupported();
    if (operation == "cas") op.in[2] = emitter.read_operand(3, type);
  }
  emit_access(emitter, op, space == "param" ? Counting::uncounted : Counting::counted);
  for (int i = 0; in_pairs && has_result && i < 8; ++i)
    emitter.assign_result(items[i], emit_part(emitter, op.out[i / 2], i % 2, 32));
  return true;
}

}  // namespace wg
