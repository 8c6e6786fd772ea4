// Barriers in shared memory, barriers for a part of a block, and the asynchronous copies that
// ptx::expand_async_copies leaves. A copy completes at once. A barrier is a word that atomics
// update and waiting threads poll, so observers see the order that it imposes.
#include "base/text.hpp"
#include "emulator/decode/emitter.hpp"
#include "emulator/lanewise.hpp"
#include "ptx/registers.hpp"
#include "ptx/symbols.hpp"

namespace wg {
namespace {

struct BarrierWord {
  u64 expected_count : 20;
  u64 pending_count : 20;
  u64 pending_bytes : 23;  // wraps if a copy completes before its size is announced
  u64 phase : 1;
};

template <bool Drops>
u64 arrive_at_barrier(u64 old, u64 arrival_count, u64 byte_count) {
  auto word = std::bit_cast<BarrierWord>(old);
  if (Drops) word.expected_count -= arrival_count;
  word.pending_count -= arrival_count;
  word.pending_bytes += byte_count;
  if (word.pending_count == 0 && word.pending_bytes == 0) {
    word.pending_count = word.expected_count;
    word.phase ^= 1;
  }
  return std::bit_cast<u64>(word);
}

// A named barrier gets its thread count from each arrival.
u64 arrive_at_named_barrier(u64 old, u64 thread_count, u64 /*unused*/) {
  auto word = std::bit_cast<BarrierWord>(old);
  if (word.pending_count == 0) word.pending_count = thread_count;
  return arrive_at_barrier<false>(std::bit_cast<u64>(word), 1, 0);
}

// `barrier` has its address. Returns the word as it was.
Register emit_arrival(Emitter& emitter, Op barrier, decltype(Op::combine) combine, Register a,
                      Register b) {
  barrier.access = AccessKind::atomic;
  barrier.item_bytes = sizeof(BarrierWord);
  barrier.semantics = {MemoryOrder::release, MemoryScope::block};
  barrier.combine = combine;
  barrier.in[1] = emit_copy(emitter, a, 64);
  barrier.in[2] = emit_copy(emitter, b, 64, true);
  barrier.out[0] = emitter.allocate_temporary(64);
  emit_access(emitter, barrier);
  return barrier.out[0];
}

Register emit_phase(Emitter& emitter, Register word) {
  return emitter.emit_compute(
      make_lanewise<u32, BarrierWord>([](BarrierWord w) { return w.phase; }), 32, {word});
}

// Whether the phase of parity `phase` has completed.
Register emit_phase_test(Emitter& emitter, Op barrier, Register phase) {
  barrier.item_bytes = sizeof(BarrierWord);
  barrier.semantics = {MemoryOrder::acquire, MemoryScope::block};
  barrier.polls = true;
  barrier.out[0] = emitter.allocate_temporary(64);
  emit_access(emitter, barrier);
  return emitter.emit_compute(
      make_lanewise<bool, BarrierWord, u32>(
          [](BarrierWord word, u32 parity) { return word.phase != parity % 2; }),
      1, {barrier.out[0], phase});
}

Register emit_negation(Emitter& emitter, Register value) {
  return emitter.emit_compute(make_lanewise<u32, u32>(std::negate()), 32, {value});
}

// With no clusters, a block's own shared memory is all of shared::cluster.
std::string consume_barrier_space(Emitter& emitter) {
  return emitter.consume_modifier("shared::cluster") ? "shared" : consume_space(emitter);
}

// mbarrier.init [a], count                      mbarrier.{expect_tx,complete_tx} [a], bytes
// mbarrier.arrive{_drop} state, [a]{, count}    mbarrier.arrive{_drop}.expect_tx state, [a], bytes
// mbarrier.{test,try}_wait{.parity} p, [a], state{, time}      mbarrier.pending_count d, state
void decode_mbarrier(Emitter& emitter) {
  const std::string operation =
      emitter.consume_any_modifier({"init", "inval", "arrive", "arrive_drop", "test_wait",
                                    "try_wait", "pending_count", "expect_tx", "complete_tx"});
  if (operation.empty() || !emitter.consume_modifier("b64")) emitter.throw_unsupported();
  if (operation == "pending_count") {
    emitter.assign_result(
        emitter.consume_operand(0),
        emitter.emit_compute(
            make_lanewise<u32, BarrierWord>([](BarrierWord word) { return word.pending_count; }),
            32, {emitter.read_operand(1, "b64")}));
    return;
  }
  emitter.consume_any_modifier({"release", "acquire", "relaxed"});
  emitter.consume_any_modifier({"cta", "cluster"});
  const bool is_arrival = operation.starts_with("arrive");
  const bool is_wait = operation.ends_with("wait");
  Op barrier = decode_address(emitter, emitter.consume_operand(is_arrival || is_wait ? 1 : 0),
                              consume_barrier_space(emitter));
  const Register zero = emitter.add_literal(0, 32);
  if (operation == "init") {
    barrier.access = AccessKind::store;
    barrier.item_bytes = sizeof(BarrierWord);
    barrier.in[1] = emitter.emit_compute(
        make_lanewise<BarrierWord, u32>([](u32 count) { return BarrierWord{count, count, 0, 0}; }),
        64, {emitter.read_operand(1, "u32")});
    emit_access(emitter, barrier);
  } else if (is_wait) {
    const Register phase = emitter.consume_modifier("parity")
                               ? emitter.read_operand(2, "u32")
                               : emit_phase(emitter, emitter.read_operand(2, "b64"));
    if (emitter.has_operand(3)) emitter.consume_operand(3);
    emitter.assign_result(emitter.consume_operand(0), emit_phase_test(emitter, barrier, phase));
  } else if (is_arrival) {
    emitter.consume_modifier("noComplete");
    const bool has_bytes = emitter.consume_modifier("expect_tx");
    const Register one = emitter.add_literal(1, 32);
    const Register amount = emitter.has_operand(2) ? emitter.read_operand(2, "u32") : one;
    emitter.assign_result(
        emitter.consume_operand(0),
        emit_arrival(emitter, barrier,
                     operation == "arrive" ? arrive_at_barrier<false> : arrive_at_barrier<true>,
                     has_bytes ? one : amount, has_bytes ? amount : zero));
  } else if (operation != "inval") {
    const Register bytes = emitter.read_operand(1, "u32");
    emit_arrival(emitter, barrier, arrive_at_barrier<false>, zero,
                 operation == "expect_tx" ? bytes : emit_negation(emitter, bytes));
  }
}

// Moves `bytes` bytes, or zeros if `source` has no address.
void emit_transfer(Emitter& emitter, Op destination, Op source, int bytes) {
  source.item_bytes = destination.item_bytes = std::min(bytes, 4);
  source.item_count = destination.item_count = bytes / source.item_bytes;
  destination.access = AccessKind::store;
  for (int i = 0; i < source.item_count; ++i)
    destination.in[i + 1] = source.out[i] =
        source.in[0] ? emitter.allocate_temporary(32) : emitter.add_literal(0, 32);
  if (source.in[0]) emit_access(emitter, source);
  emit_access(emitter, destination);
}

void emit_transfer_loop(Emitter& emitter, Op destination, Op source, Register total_bytes,
                        int step_bytes) {
  const Register offset = emit_copy(emitter, emitter.add_literal(0, 32), 32);
  const int loop_start = emitter.get_next_op_index();
  const Register has_more =
      emitter.emit_compute(make_lanewise<bool, u32, u32>(std::less()), 1, {offset, total_bytes});
  emitter.emit_conditional(has_more, [&] {
    for (Op* side : {&destination, &source}) {
      side->in[0] = emitter.emit_compute(make_lanewise<u64, u64, u32>(std::plus()), 64,
                                         {emit_copy(emitter, side->in[0], 64), offset});
    }
    emit_transfer(emitter, destination, source, step_bytes);
    emitter.assign_register(offset,
                            emitter.emit_compute(make_lanewise<u32, u32, u32>(std::plus()), 32,
                                                 {offset, emitter.add_literal(step_bytes, 32)}));
    emitter.add_op(Op::Kind::branch).target = loop_start;
  });
}

// cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [to], [from], bytes, [barrier]
// cp.async.bulk.global.shared::cta.bulk_group [to], [from], bytes
void decode_bulk_copy(Emitter& emitter) {
  if (!emitter.consume_any_modifier({"commit_group", "wait_group", "prefetch"}).empty()) {
    emitter.consume_remainder();
    return;
  }
  const bool is_store = emitter.consume_modifier("bulk_group");
  if (!emitter.consume_modifier("global") || consume_barrier_space(emitter) != "shared" ||
      is_store == emitter.consume_modifier("mbarrier::complete_tx::bytes") ||
      emitter.get_instruction().has_modifier("tensor"))
    emitter.throw_unsupported();
  const Op destination =
      decode_address(emitter, emitter.consume_operand(0), is_store ? "global" : "shared");
  const Op source =
      decode_address(emitter, emitter.consume_operand(1), is_store ? "shared" : "global");
  const Register bytes = emitter.read_operand(2, "u32");
  emit_transfer_loop(emitter, destination, source, bytes, 16);
  if (is_store) return;
  const Op barrier = decode_address(emitter, emitter.consume_operand(3), "shared");
  emit_arrival(emitter, barrier, arrive_at_barrier<false>, emitter.add_literal(0, 32),
               emit_negation(emitter, bytes));
}

// cp.async.{ca,cg}.shared.global [to], [from], bytes{, bytes to read | whether to read none}
// The bytes that are not read become zero.
void decode_partial_copy(Emitter& emitter, bool has_read_size) {
  const i64 bytes = emitter.consume_operand(2).value;
  if (!emitter.consume_modifier("global") || consume_space(emitter) != "shared" ||
      (bytes != 4 && bytes != 8 && bytes != 16))
    emitter.throw_unsupported();
  const Op destination = decode_address(emitter, emitter.consume_operand(0), "shared");
  const Op source = decode_address(emitter, emitter.consume_operand(1), "global");
  const Register full_size = emitter.add_literal(bytes, 32);
  Register read_size = full_size;
  if (has_read_size && emitter.get_register_bits(emitter.consume_operand(3)) == 1) {
    read_size = emitter.emit_compute(
        make_lanewise<u32, bool, u32>([](bool ignores, u32 size) { return ignores ? 0 : size; }),
        32, {emitter.read_operand(3, "pred"), full_size});
  } else if (has_read_size) {
    read_size = emitter.read_operand(3, "u32");
  }
  const Register is_partial =
      emitter.emit_compute(make_lanewise<bool, u32, u32>(std::less()), 1, {read_size, full_size});
  emitter.emit_conditional(emit_not(emitter, is_partial),
                           [&] { emit_transfer(emitter, destination, source, bytes); });
  emitter.emit_conditional(is_partial, [&] {
    emit_transfer(emitter, destination, {}, bytes);
    emit_transfer_loop(emitter, destination, source, read_size, 1);
  });
}

// cp.async.mbarrier.arrive{.noinc} [barrier]. Without .noinc the arrival is added to those that are
// pending, so it has no effect once the copies are complete.
void decode_copy_arrival(Emitter& emitter) {
  if (!emitter.consume_modifier("arrive") || !emitter.consume_modifier("b64"))
    emitter.throw_unsupported();
  const Op barrier = decode_address(emitter, emitter.consume_operand(0), consume_space(emitter));
  emit_arrival(emitter, barrier, arrive_at_barrier<false>,
               emitter.add_literal(emitter.consume_modifier("noinc") ? 1 : 0, 32),
               emitter.add_literal(0, 32));
}

// bar.{sync,arrive} name, thread count
void decode_named_barrier(Emitter& emitter) {
  emitter.consume_modifier("cta");
  emitter.consume_modifier("aligned");
  const bool waits = emitter.consume_any_modifier({"sync", "arrive"}) == "sync";
  Op barrier{.shared_address = true};
  barrier.in[0] = emitter.emit_compute(
      make_lanewise<u32, u32, u32>(
          [](u32 base, u32 name) { return base + name % 16 * sizeof(BarrierWord); }),
      32,
      {emitter.read_operand({.name = std::string(ptx::kNamedBarriersSymbol)}, "u32"),
       emitter.read_operand(0, "u32")});
  const Register old = emit_arrival(emitter, barrier, arrive_at_named_barrier,
                                    emitter.read_operand(1, "u32"), emitter.add_literal(0, 32));
  if (!waits) return;
  const Register phase = emit_phase(emitter, old);
  const int loop_start = emitter.get_next_op_index();
  emitter.emit_conditional(emit_not(emitter, emit_phase_test(emitter, barrier, phase)),
                           [&] { emitter.add_op(Op::Kind::branch).target = loop_start; });
}

}  // namespace

bool decode_async(Emitter& emitter) {
  const ptx::Instruction& instruction = emitter.get_instruction();
  if (instruction.opcode == "mbarrier") {
    decode_mbarrier(emitter);
  } else if (ptx::is_named_barrier(instruction)) {
    decode_named_barrier(emitter);
  } else if (instruction.opcode != "cp") {
    return false;
  } else if (!emitter.consume_modifier("async") || instruction.has_modifier("reduce")) {
    emitter.throw_unsupported();
  } else if (emitter.consume_modifier("mbarrier")) {
    decode_copy_arrival(emitter);
  } else {
    consume_hints(emitter);
    if (emitter.consume_modifier("bulk")) {
      decode_bulk_copy(emitter);
    } else {
      decode_partial_copy(emitter, instruction.operands.size() >
                                       (instruction.has_modifier("L2::cache_hint") ? 4 : 3));
    }
  }
  return true;
}

}  // namespace wg
