#include "analysis/performance/sampling/marked_plan.hpp"

#include <algorithm>

#include "emulator/lanewise.hpp"

namespace wg::sampling {
namespace {

Register allocate_register(Program& program, u8 bits) {
  return {std::exchange(program.register_words, program.register_words + kWarpSize), bits};
}

// count = 0 at the kernel's start; before each backward branch: if (++count >= limit) leave.
class IterationLimiter {
 public:
  IterationLimiter(Program& program, i64 max_iterations)
      : limit_(allocate_register(program, 32)),
        count_(allocate_register(program, 32)),
        is_reached_(allocate_register(program, 1)) {
    program.constants.push_back({.destination = limit_, .value = static_cast<u64>(max_iterations)});
    program.ops.push_back({.handler = make_lanewise<u32, u32>([](u32 /*limit*/) { return 0U; }),
                           .out = {count_},
                           .in = {limit_}});
  }

  // A conditional `branch` is skipped, so that the code after the loop still runs.
  void add_check(std::vector<Op>& ops, const Op& branch, int next_op) const {
    ops.push_back({.handler = make_lanewise<u32, u32>([](u32 count) { return count + 1; }),
                   .out = {count_},
                   .in = {count_}});
    ops.push_back({.handler = make_lanewise<bool, u32, u32>(
                       [](u32 count, u32 limit) { return count >= limit; }),
                   .out = {is_reached_},
                   .in = {count_, limit_}});
    ops.push_back({.kind = branch.guard ? Op::Kind::branch : Op::Kind::exit,
                   .guard = is_reached_,
                   .target = next_op});
  }

 private:
  Register limit_;
  Register count_;
  Register is_reached_;
};

Program add_markers(const MachineCode& code, std::optional<i64> max_iterations) {
  Program program = code.program;
  program.ops.clear();
  std::optional<IterationLimiter> limiter;
  if (max_iterations) limiter.emplace(program, *max_iterations);
  std::vector<int> new_indices;
  int block = 0;
  for (int index = 0; index < std::ssize(code.program.ops); ++index) {
    const Op& op = code.program.ops[index];
    new_indices.push_back(static_cast<int>(program.ops.size()));
    for (; block < std::ssize(code.blocks) && code.blocks[block].first_op == index; ++block)
      program.ops.push_back({.kind = Op::Kind::fence, .line = -1 - block});
    if (limiter && op.kind == Op::Kind::branch && op.target <= index)
      limiter->add_check(program.ops, op, index + 1);
    program.ops.push_back(op);
  }
  new_indices.push_back(static_cast<int>(program.ops.size()));
  program.ops.push_back({.kind = Op::Kind::exit});
  for (Op& op : program.ops) {
    if (op.kind == Op::Kind::branch) op.target = new_indices[op.target];
  }
  for (Call& call : program.calls) call.entry = new_indices[call.entry];
  return program;
}

bool is_part_of_wait(const Op& op) {
  return op.kind == Op::Kind::access ? op.polls && op.access == AccessKind::load
                                     : op.kind != Op::Kind::barrier && op.kind != Op::Kind::call;
}

}  // namespace

MarkedPlan::MarkedPlan(const MachineCode& code, const Launch& launch,
                       std::optional<i64> max_iterations)
    : program(add_markers(code, max_iterations)),
      plan(make_plan(program, launch, ValueMode::needed, SyncEvents::kept)) {
  for (int index = 0; index < std::ssize(plan.ops); ++index) {
    Op& branch = plan.ops[index];
    if (!branch.awaits_block ||
        !std::ranges::all_of(std::span(plan.ops).first(index).subspan(branch.target),
                             is_part_of_wait))
      continue;
    branch.target = index + 1;
    branch.awaits_block = branch.is_spin_loop = false;
    skips_waits = true;
  }
}

}  // namespace wg::sampling
