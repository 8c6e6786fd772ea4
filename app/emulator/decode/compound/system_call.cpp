// Calls of the functions that CUDA's driver provides to kernels.
#include <algorithm>

#include "base/text.hpp"
#include "emulator/decode/emitter.hpp"
#include "ptx/symbols.hpp"

namespace wg {
namespace {

Op make_parameter_access(Emitter& emitter, const ptx::Operand& parameter, AccessKind kind) {
  Op op{.access = kind, .item_bytes = 8};
  op.in[0] = emitter.read_operand({.name = parameter.name}, "u64");
  return op;
}

Register load_argument(Emitter& emitter, const ptx::Operand& parameter) {
  Op load = make_parameter_access(emitter, parameter, AccessKind::load);
  load.out[0] = emitter.allocate_temporary(64);
  emit_access(emitter, load, Counting::uncounted);
  return load.out[0];
}

}  // namespace

Op& emit_heap_op(Emitter& emitter, Op::Kind kind, Register operand) {
  const Register heap = emitter.read_operand({.name = std::string(ptx::kHeapSymbol)}, "u64");
  Op& op = emitter.add_op(kind);
  op.in = {operand, heap};
  op.target = emitter.find_variable(ptx::kHeapSymbol);
  return op;
}

bool decode_system_call(Emitter& emitter, std::string_view name,
                        std::span<const ptx::Operand> results,
                        std::span<const ptx::Operand> arguments) {
  if (is_one_of(name, {"vprintf", "__assertfail"}) && arguments.size() >= 2) {
    // The arguments are contiguous, starting at the first.
    const Register first = emitter.read_operand({.name = arguments[0].name}, "u64");
    emitter.add_op(name == "vprintf" ? Op::Kind::print : Op::Kind::assert_failed).in[0] = first;
    return true;
  }
  if (ptx::get_implicit_symbol(name) != ptx::kHeapSymbol || arguments.empty()) return false;
  const Register argument = load_argument(emitter, arguments[0]);
  if (name == "free") {
    emit_heap_op(emitter, Op::Kind::deallocate, argument);
    return true;
  }
  if (results.size() != 1) emitter.throw_unsupported();
  const Register alignment =
      arguments.size() > 1 ? load_argument(emitter, arguments[1]) : emitter.add_literal(1, 64);
  Op store = make_parameter_access(emitter, results[0], AccessKind::store);
  Op& allocation = emit_heap_op(emitter, Op::Kind::allocate, argument);
  allocation.in[2] = alignment;
  store.in[1] = allocation.out[0] = emitter.allocate_temporary(64);
  emit_access(emitter, store, Counting::uncounted);
  return true;
}

}  // namespace wg
