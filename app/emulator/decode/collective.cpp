// Instructions that a warp's or a block's threads run together: shuffles, votes and barriers.
#include <algorithm>

#include "base/text.hpp"
#include "emulator/decode/emitter.hpp"
#include "emulator/lanewise.hpp"

namespace wg {
namespace {

// The lanes that participate with `lane`: active, and in its member mask.
u32 get_member_mask(const u32* registers, const Op& op, int lane) {
  return registers[kActiveMaskWord] & registers[op.in[0].word + lane];
}

enum class Shuffle : u8 { up, down, bfly, idx };

// shfl.mode.b32 d{|p}, a, b, c. Bits 0-4 of c clamp and bits 8-12 mask the segment.
void execute_shuffle(u32* registers, const Op& op) {
  const auto mode = static_cast<Shuffle>(op.immediate);
  u32 values[kWarpSize];
  u32 in_range = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const auto b = static_cast<int>(registers[op.in[2].word + lane] & 31);
    const u32 c = registers[op.in[3].word + lane];
    const auto segment = static_cast<int>(c >> 8 & 31);
    const int bound = (lane & segment) | (static_cast<int>(c & 31) & ~segment);
    const int source_lane = mode == Shuffle::up     ? lane - b
                            : mode == Shuffle::down ? lane + b
                            : mode == Shuffle::bfly ? lane ^ b
                                                    : (lane & segment) | (b & ~segment);
    const bool valid = mode == Shuffle::up ? source_lane >= bound : source_lane <= bound;
    values[lane] = registers[op.in[1].word + (valid ? source_lane : lane)];
    in_range |= valid ? 1U << lane : 0;
  }
  std::memcpy(registers + op.out[0].word, values, sizeof values);
  registers[op.out[1].word] = in_range;
}

void execute_ballot(u32* registers, const Op& op) {
  for (int lane = 0; lane < kWarpSize; ++lane)
    registers[op.out[0].word + lane] =
        registers[op.in[1].word] & get_member_mask(registers, op, lane);
}

void execute_match(u32* registers, const Op& op) {
  for (int lane = 0; lane < kWarpSize; ++lane) {
    u32 matching = 0;
    for_each_lane(get_member_mask(registers, op, lane), [&](int other) {
      matching |= get_lane(registers, op.in[1], other) == get_lane(registers, op.in[1], lane)
                      ? 1U << other
                      : 0;
    });
    registers[op.out[0].word + lane] = matching;
  }
}

template <class T, class Combine>
void execute_reduction(u32* registers, const Op& op) {
  for (int lane = 0; lane < kWarpSize; ++lane) {
    auto total = static_cast<T>(registers[op.in[1].word + lane]);
    for_each_lane(get_member_mask(registers, op, lane) & ~(1U << lane), [&](int other) {
      total = Combine{}(total, static_cast<T>(registers[op.in[1].word + other]));
    });
    registers[op.out[0].word + lane] = total;
  }
}

Handler get_reduction_handler(std::string_view operation, bool is_signed) {
  using Min = decltype([](auto a, auto b) { return std::min(a, b); });
  using Max = decltype([](auto a, auto b) { return std::max(a, b); });
  if (operation == "min")
    return is_signed ? execute_reduction<i32, Min> : execute_reduction<u32, Min>;
  if (operation == "max")
    return is_signed ? execute_reduction<i32, Max> : execute_reduction<u32, Max>;
  if (operation == "and") return execute_reduction<u32, std::bit_and<>>;
  if (operation == "or") return execute_reduction<u32, std::bit_or<>>;
  return operation == "xor" ? execute_reduction<u32, std::bit_xor<>>
                            : execute_reduction<u32, std::plus<>>;
}

Register emit_collective(Emitter& emitter, Handler handler,
                         std::initializer_list<Register> inputs) {
  Op& op = emitter.add_op(Op::Kind::collective);
  op.handler = handler;
  std::ranges::copy(inputs, op.in.begin());
  return op.out[0] = emitter.allocate_temporary(32);
}

Register emit_is_zero(Emitter& emitter, Register value) {
  return emitter.emit_compute(make_lanewise<bool, u32>([](u32 a) { return a == 0; }), 1, {value});
}

Register emit_active_mask(Emitter& emitter) {
  const Handler handler = [](u32* registers, const Op& op) {
    std::fill_n(registers + op.out[0].word, kWarpSize, registers[kActiveMaskWord]);
  };
  return emit_collective(emitter, handler, {emitter.add_literal(0, 32)});
}

Register emit_active_members(Emitter& emitter, Register mask) {
  return emit_collective(emitter, execute_ballot, {mask, emitter.add_literal(1, 1)});
}

void decode_shuffle(Emitter& emitter, Register mask) {
  const std::string mode = emitter.consume_any_modifier({"up", "down", "bfly", "idx"});
  if (mode.empty() || !emitter.consume_modifier("b32")) emitter.throw_unsupported();
  const Register value =
      emit_collective(emitter, execute_shuffle,
                      {mask, emitter.read_operand(1, "b32"), emitter.read_operand(2, "b32"),
                       emitter.read_operand(3, "b32")});
  Op& op = emitter.get_program().ops.back();
  op.immediate = static_cast<i64>(mode == "up"     ? Shuffle::up
                                  : mode == "down" ? Shuffle::down
                                  : mode == "bfly" ? Shuffle::bfly
                                                   : Shuffle::idx);
  const auto& pair = emitter.consume_operand(0).items;
  op.out[1] =
      pair.size() == 2 ? emitter.get_destination(pair[1], 1) : emitter.allocate_temporary(1);
  emitter.assign_result(pair.size() == 2 ? pair[0] : emitter.consume_operand(0), value);
}

// vote.{all,any,uni}.pred d, a;  vote.ballot.b32 d, a
void decode_vote(Emitter& emitter, Register mask) {
  const std::string mode = emitter.consume_any_modifier({"all", "any", "uni", "ballot"});
  emitter.consume_type();
  const Register vote = emitter.read_operand(1, "pred");
  const Register true_lanes = emit_collective(emitter, execute_ballot, {mask, vote});
  if (mode == "ballot") {
    emitter.assign_result(emitter.consume_operand(0), true_lanes);
    return;
  }
  const Register all_true = emit_is_zero(
      emitter, emit_collective(emitter, execute_ballot, {mask, emit_not(emitter, vote)}));
  const Register none_true = emit_is_zero(emitter, true_lanes);
  emitter.assign_result(emitter.consume_operand(0),
                        mode == "all"   ? all_true
                        : mode == "any" ? emit_not(emitter, none_true)
                                        : emit_logic(emitter, "or", all_true, none_true));
}

// match.{any,all}.type d{|p}, a
void decode_match(Emitter& emitter, Register mask) {
  const bool is_all_mode = emitter.consume_any_modifier({"any", "all"}) == "all";
  Register matching = emit_collective(emitter, execute_match,
                                      {mask, emitter.read_operand(1, emitter.consume_type())});
  const auto& pair = emitter.consume_operand(0).items;
  if (is_all_mode) {
    matching = emitter.emit_compute(
        make_lanewise<u32, u32, u32>([](u32 a, u32 b) { return a == b ? a : 0; }), 32,
        {matching, emit_active_members(emitter, mask)});
    if (pair.size() == 2)
      emitter.assign_result(pair[1], emit_not(emitter, emit_is_zero(emitter, matching)));
  }
  emitter.assign_result(pair.size() == 2 ? pair[0] : emitter.consume_operand(0), matching);
}

// redux.op.type d, a
void decode_reduction(Emitter& emitter, Register mask) {
  const std::string operation =
      emitter.consume_any_modifier({"add", "min", "max", "and", "or", "xor"});
  const bool is_signed = emitter.consume_any_modifier({"u32", "s32", "b32"}) == "s32";
  emitter.assign_result(emitter.consume_operand(0),
                        emit_collective(emitter, get_reduction_handler(operation, is_signed),
                                        {mask, emitter.read_operand(1, "b32")}));
}

// elect d|p picks the lowest lane.
void decode_election(Emitter& emitter, Register mask) {
  const auto& pair = emitter.consume_operand(0).items;
  if (pair.size() != 2) emitter.throw_unsupported();
  const Register leader =
      emitter.emit_compute(make_lanewise<u32, u32>([](u32 a) { return std::countr_zero(a); }), 32,
                           {emit_active_members(emitter, mask)});
  emitter.assign_result(
      pair[1], emitter.emit_compute(make_lanewise<bool, u32, u32>(std::equal_to()), 1,
                                    {leader, emitter.read_operand({.name = "%laneid"}, "u32")}));
  emitter.assign_result(pair[0], leader);
}

// bar.sync name;  bar.red.{popc.u32,and.pred,or.pred} d, name, p
// The whole block takes part in each. `bar` is short for `barrier.aligned`, and before compute
// capability 7.0 every barrier is aligned.
void decode_barrier(Emitter& emitter) {
  if (emitter.get_instruction().has_modifier("cluster")) emitter.throw_unsupported();
  emitter.consume_modifier("cta");
  const bool is_aligned = emitter.consume_modifier("aligned") ||
                          emitter.get_instruction().opcode == "bar" ||
                          !emitter.get_program().has_independent_scheduling;
  const std::string operation = emitter.consume_modifier("red")
                                    ? emitter.consume_any_modifier({"popc", "and", "or"})
                                    : emitter.consume_any_modifier({"sync"});
  if (operation.empty() || emitter.has_operand(operation == "sync" ? 1 : 3))
    emitter.throw_unsupported("barriers that reduce over a part of a block");
  const i64 barrier_number = emitter.consume_operand(operation == "sync" ? 0 : 1).value;
  const auto add_barrier = [&]() -> Op& {
    Op& op = emitter.add_op(Op::Kind::barrier);
    op.is_aligned = is_aligned;
    op.immediate = barrier_number;
    return op;
  };
  if (operation == "sync") {
    add_barrier();
    return;
  }
  emitter.consume_type();
  const Register vote = operation == "and" ? emit_not(emitter, emitter.read_operand(2, "pred"))
                                           : emitter.read_operand(2, "pred");
  Op& op = add_barrier();
  op.in[0] = vote;
  const Register count = op.out[0] = emitter.allocate_temporary(32);
  emitter.assign_result(emitter.consume_operand(0),
                        operation == "popc"  ? count
                        : operation == "and" ? emit_is_zero(emitter, count)
                                             : emit_not(emitter, emit_is_zero(emitter, count)));
}

}  // namespace

void emit_warp_sync(Emitter& emitter, Register member_mask) {
  emit_collective(emitter, [](u32*, const Op&) {}, {member_mask});
  emitter.get_program().ops.back().is_warp_sync = true;
}

bool decode_collective(Emitter& emitter) {
  const std::string& opcode = emitter.get_instruction().opcode;
  if (opcode == "activemask") {
    emitter.consume_modifier("b32");
    emitter.assign_result(emitter.consume_operand(0), emit_active_mask(emitter));
    return true;
  }
  const bool is_barrier = opcode == "bar" || opcode == "barrier";
  if (is_barrier && !emitter.consume_modifier("warp")) {
    decode_barrier(emitter);
    return true;
  }
  if (!is_barrier && !is_one_of(opcode, {"shfl", "vote", "match", "redux", "elect"})) return false;
  // With .sync the last operand is the member mask. The pre-Volta forms do not wait for any lane.
  const Register mask =
      emitter.consume_modifier("sync")
          ? emitter.read_operand(emitter.get_instruction().operands.size() - 1, "b32")
          : emit_active_mask(emitter);
  if (is_barrier) emit_warp_sync(emitter, mask);
  if (opcode == "shfl") decode_shuffle(emitter, mask);
  if (opcode == "vote") decode_vote(emitter, mask);
  if (opcode == "match") decode_match(emitter, mask);
  if (opcode == "redux") decode_reduction(emitter, mask);
  if (opcode == "elect") decode_election(emitter, mask);
  return true;
}

}  // namespace wg
