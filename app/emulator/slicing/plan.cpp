#include "emulator/slicing/plan.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "emulator/lanewise.hpp"
#include "emulator/slicing/access_targets.hpp"
#include "emulator/slicing/register_reuse.hpp"
#include "launch/captured/captured_memory.hpp"

namespace wg {
namespace {

using Kind = Op::Kind;

template <class Set>
bool merge_into(Set& set, const Set& other) {
  const Set before = set;
  set |= other;
  return set != before;
}

template <class Visit>
void for_each_allocation(const AllocationSet& allocations, const Visit& visit) {
  for (auto index = allocations._Find_first(); index < kAllocationIdCount;
       index = allocations._Find_next(index))
    visit(index);
}

bool is_dropped_fence(const Plan& plan, const Op& op) {
  return op.kind == Kind::fence && plan.sync_events == SyncEvents::dropped;
}

bool is_heap_op(const Op& op) {
  return op.kind == Kind::allocate || op.kind == Kind::deallocate || op.kind == Kind::check_heap;
}

u64 evaluate_constant(const Constant& constant, const Plan& plan) {
  if (constant.kind == Constant::Kind::literal) return constant.value;
  if (constant.kind != Constant::Kind::parameter) {
    const u64 address = get_row_pointer(*plan.launch, constant.index, 0) + constant.value;
    return constant.kind == Constant::Kind::address ? address : convert_generic_to_shared(address);
  }
  u64 bits = 0;
  std::memcpy(&bits, plan.parameters[constant.index].data() + constant.value, constant.bytes);
  const int unused_bits = 64 - 8 * constant.bytes;
  return constant.is_signed ? static_cast<i64>(bits << unused_bits) >> unused_bits : bits;
}

// Returns the registers that were given a value.
std::unordered_set<u32> set_constants(Plan& plan) {
  std::unordered_set<u32> constant_registers;
  const auto set_register = [&](Register destination, auto value) {
    for (int lane = 0; lane < kWarpSize; ++lane)
      set_lane(plan.registers.data(), destination, lane, value(lane));
    constant_registers.insert(destination.word);
  };
  for (const Constant& constant : plan.program->constants) {
    set_register(constant.destination,
                 [value = evaluate_constant(constant, plan)](int) { return value; });
  }
  const Launch& launch = *plan.launch;
  for (const SpecialRegister& special : plan.program->special_registers) {
    using enum SpecialRegister::Kind;
    if (special.kind == block_size)
      set_register(special.destination, [&](int) { return launch.block[special.axis]; });
    if (special.kind == grid_size)
      set_register(special.destination, [&](int) { return launch.grid[special.axis]; });
    if (special.kind == dynamic_shared)
      set_register(special.destination, [&](int) { return launch.shared_bytes; });
    if (special.kind == is_cooperative)
      set_register(special.destination, [&](int) { return launch.is_cooperative; });
    if (special.kind == lane)
      set_register(special.destination, [](int lane_index) { return lane_index; });
  }
  return constant_registers;
}

// Points-to analysis: the allocations that each access may touch. Pointers flow from parameters and
// symbols, through arithmetic and through memory.
std::vector<AllocationSet> find_access_targets(const Plan& plan) {
  const Launch& launch = *plan.launch;
  std::unordered_map<u32, AllocationSet> in_register;
  std::vector<AllocationSet> in_memory(kAllocationIdCount);
  for (int array = 0; array < std::ssize(launch.arrays); ++array) {
    for (const Field& field : launch.arrays[array].element.fields) {
      if (field.target >= 0)
        in_memory[get_array_allocation_id(array)].set(get_array_allocation_id(field.target));
    }
    if (!is_captured_array(launch, array)) continue;
    for (const int pointee : launch.captured->arrays[array].pointees)
      in_memory[get_array_allocation_id(array)].set(get_array_allocation_id(pointee));
  }
  for (const Argument& argument : launch.arguments) {
    if (argument.array < 0) continue;
    if (std::ranges::contains(plan.program->parameters_in_frame, argument.parameter,
                              &FrameCopy::from)) {
      in_memory[kLocalAllocationId].set(get_array_allocation_id(argument.array));
    }
    for (const Constant& constant : plan.program->constants) {
      if (constant.kind == Constant::Kind::parameter && constant.index == argument.parameter &&
          constant.value - argument.offset_bytes < 8) {
        in_register[constant.destination.word].set(get_array_allocation_id(argument.array));
      }
    }
  }
  for (const Constant& constant : plan.program->constants) {
    if (constant.kind == Constant::Kind::address ||
        constant.kind == Constant::Kind::shared_address) {
      in_register[constant.destination.word].set(get_array_allocation_id(constant.index));
    }
  }
  std::vector<AllocationSet> targets(plan.ops.size());
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t index = 0; index < plan.ops.size(); ++index) {
      const Op& op = plan.ops[index];
      AllocationSet pointees;
      if (op.kind == Kind::frame_address) pointees.set(kLocalAllocationId);
      for (const Register input : std::span(op.in).subspan(op.kind == Kind::access ? 1 : 0)) {
        if (const auto found = in_register.find(input.word); found != in_register.end())
          pointees |= found->second;
      }
      if (op.kind == Kind::access) {
        const AllocationSet written = std::exchange(pointees, {});
        for_each_allocation(targets[index] = in_register[op.in[0].word],
                            [&](std::size_t allocation_id) {
                              changed = merge_into(in_memory[allocation_id], written) || changed;
                              if (op.item_bytes * op.item_count >= 8)
                                pointees |= in_memory[allocation_id];
                            });
      }
      for (const Register output : op.out) {
        if (output.bits > 1 && pointees.any())
          changed = merge_into(in_register[output.word], pointees) || changed;
      }
    }
  }
  for (std::size_t index = 0; index < plan.ops.size(); ++index) {
    if (plan.ops[index].kind == Kind::access && targets[index].none()) targets[index].set();
  }
  return targets;
}

struct Liveness {
  std::unordered_set<u32> registers;
  AllocationSet memory;
  std::vector<bool> ops;  // whose values are needed
};

// Propagates liveness backwards from the addresses and, with `includes_control`, from everything
// that affects control flow.
Liveness compute_liveness(const Plan& plan, const std::vector<AllocationSet>& targets,
                          bool includes_control) {
  Liveness liveness{.ops = std::vector<bool>(plan.ops.size())};
  const auto mark_live = [&](Register operand) {
    if (operand) liveness.registers.insert(operand.word);
  };
  // A collective may take its values from any other of its kind, across a branch.
  std::vector<const Op*> live_collectives;
  const auto matches_live_collective = [&](const Op& op) {
    return std::ranges::any_of(live_collectives,
                               [&](const Op* kind) { return kind->matches_collective(op); });
  };
  const auto count_live = [&] {
    return liveness.registers.size() + liveness.memory.count() + live_collectives.size();
  };
  for (std::size_t before = ~std::size_t{0}; std::exchange(before, count_live()) != count_live();) {
    for (std::size_t index = plan.ops.size(); index-- > 0;) {
      const Op& op = plan.ops[index];
      const bool is_pure =
          op.kind == Kind::compute || op.kind == Kind::frame_address || is_dropped_fence(plan, op);
      const bool prints = op.kind == Kind::print || op.kind == Kind::assert_failed;
      bool is_live = std::ranges::any_of(
          op.out, [&](Register r) { return r && liveness.registers.contains(r.word); });
      if (op.kind == Kind::access) {
        if (is_live) liveness.memory |= targets[index];
        is_live =
            is_live || (op.access != AccessKind::load && (targets[index] & liveness.memory).any());
        mark_live(op.in[0]);
      }
      if (includes_control && op.kind == Kind::collective) {
        mark_live(op.in[0]);
        if (is_live && !matches_live_collective(op)) live_collectives.push_back(&op);
        is_live = matches_live_collective(op);
      }
      if (includes_control && prints) liveness.memory.set(kLocalAllocationId);
      liveness.ops[index] = is_live || (includes_control && (prints || is_heap_op(op)));
      if (is_live || (includes_control && !is_pure)) mark_live(op.guard);
      if (liveness.ops[index]) std::ranges::for_each(op.in, mark_live);
    }
  }
  return liveness;
}

// A loop is a spin loop if it reads a live value with an atomic or a volatile load.
void mark_spin_loops(Plan& plan, const Liveness& liveness,
                     const std::vector<AllocationSet>& targets) {
  AllocationSet stored_global;
  for (int array = 0; array < std::ssize(plan.launch->arrays); ++array) {
    if (plan.launch->arrays[array].space == Space::global && plan.stored.has_array(array))
      stored_global.set(get_array_allocation_id(array));
  }
  int last_poll = -1;
  int last_global_poll = -1;
  for (int index = 0; index < std::ssize(plan.ops); ++index) {
    Op& op = plan.ops[index];
    if (op.kind == Kind::branch) {
      op.is_spin_loop = op.target <= last_poll;
      op.awaits_block = op.target <= last_global_poll;
      if (op.awaits_block) op.in[0] = plan.ops[last_global_poll].out[0];
      plan.has_block_interaction = plan.has_block_interaction || op.awaits_block;
    }
    if (op.kind != Kind::access || op.target < 0 || !op.polls ||
        std::ranges::none_of(
            op.out,
            [&](Register output) { return output && liveness.registers.contains(output.word); }))
      continue;
    last_poll = index;
    if (!op.shared_address && (targets[index] & stored_global).any()) last_global_poll = index;
  }
}

// Removes dead operations, and folds those that depend only on constants.
void eliminate_dead_ops(Plan& plan, const std::vector<bool>& is_live,
                        std::unordered_set<u32> constant_registers) {
  std::unordered_map<u32, int> write_counts;
  for (const Op& op : plan.ops) {
    for (const Register output : op.out) ++write_counts[output.word];
  }
  std::vector<Op> live_ops;
  std::vector<int> new_indices;
  for (std::size_t index = 0; index < plan.ops.size(); ++index) {
    Op op = plan.ops[index];
    new_indices.push_back(static_cast<int>(live_ops.size()));
    if (is_dropped_fence(plan, op)) continue;
    op.transfers_data = is_live[index];
    if (!is_live[index] && (op.kind == Kind::compute || (op.kind == Kind::access && op.target < 0)))
      continue;
    if (op.kind == Kind::compute && write_counts[op.out[0].word] == 1 &&
        std::ranges::all_of(op.in, [&](Register input) {
          return !input || constant_registers.contains(input.word);
        })) {
      op.handler(plan.registers.data(), op);
      constant_registers.insert(op.out[0].word);
      continue;
    }
    live_ops.push_back(op);
  }
  for (Op& op : live_ops) {
    if (op.kind == Kind::branch) op.target = new_indices[op.target];
  }
  for (Call& call : plan.calls) call.entry = new_indices[call.entry];
  plan.ops = std::move(live_ops);
}

}  // namespace

std::vector<AllocationSet> find_access_targets(const Program& program, const Launch& launch) {
  return find_access_targets({.program = &program, .launch = &launch, .ops = program.ops});
}

Plan make_plan(const Program& program, const Launch& launch, ValueMode value_mode,
               SyncEvents sync_events) {
  Plan plan{.program = &program,
            .launch = &launch,
            .sync_events = sync_events,
            .ops = program.ops,
            .calls = program.calls,
            .registers = std::vector<u32>(program.register_words),
            .parameters = pack_parameters(
                launch, [&](int array, i64 row) { return get_row_pointer(launch, array, row); }),
            .initial_memory = create_initial_memory(launch)};
  const std::vector<AllocationSet> targets = find_access_targets(plan);
  for (std::size_t index = 0; index < plan.ops.size(); ++index) {
    if (const Op& op = plan.ops[index]; is_heap_op(op)) {
      plan.loaded.set(get_array_allocation_id(op.target));
      if (op.kind == Kind::check_heap) continue;
      plan.stored.set(get_array_allocation_id(op.target));
      plan.has_block_interaction = true;
    }
    if (plan.ops[index].kind != Kind::access) continue;
    const AccessKind access = plan.ops[index].access;
    (access == AccessKind::load ? plan.loaded : plan.stored) |= targets[index];
    if (access == AccessKind::atomic) plan.atomically_updated |= targets[index];
  }
  Liveness liveness = compute_liveness(plan, targets, true);
  plan.control_dependencies = liveness.memory;
  plan.address_dependencies = compute_liveness(plan, targets, false).memory;
  mark_spin_loops(plan, liveness, targets);
  plan.is_sequential = value_mode == ValueMode::all || plan.has_block_interaction;
  for (int array = 0; array < std::ssize(launch.arrays); ++array) {
    const bool outlives_block = launch.arrays[array].space != Space::shared;
    plan.is_sequential = plan.is_sequential || (outlives_block && plan.stored.has_array(array) &&
                                                plan.control_dependencies.has_array(array));
  }
  if (value_mode == ValueMode::all) liveness.ops.assign(plan.ops.size(), true);
  eliminate_dead_ops(plan, liveness.ops, set_constants(plan));
  if (value_mode == ValueMode::all) reuse_registers(plan, liveness.registers);
  return plan;
}

}  // namespace wg
