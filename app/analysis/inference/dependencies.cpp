#include "analysis/inference/dependencies.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "base/text.hpp"
#include "emulator/slicing/access_targets.hpp"

namespace wg {
namespace {

using Kind = Op::Kind;

bool is_terminator(const Op& op) {
  return op.kind == Kind::exit || op.kind == Kind::ret || op.kind == Kind::trap ||
         op.kind == Kind::assert_failed;
}

// The nodes are the operations, and one exit node after the last of them.
class ControlFlowGraph {
 public:
  explicit ControlFlowGraph(std::span<const Op> ops)
      : ops_(ops), exit_(static_cast<int>(ops.size())), predecessors_(ops.size() + 1) {
    for (int index = 0; index < exit_; ++index) {
      predecessors_[get_successor(index)].push_back(index);
      if (is_conditional_jump(index)) predecessors_[index + 1].push_back(index);
    }
  }

  // The conditional jumps with one successor that `index` post-dominates and one that it does not.
  const std::vector<int>& find_controlling_jumps(int index) {
    while (predecessors_[index].size() == 1 && predecessors_[index][0] == index - 1 &&
           !is_conditional_jump(index - 1))
      --index;
    const auto [entry, is_new] = jumps_by_block_.try_emplace(index);
    if (!is_new) return entry->second;
    std::vector<bool> bypasses(predecessors_.size());  // reaches the exit without passing `index`
    for (std::vector<int> worklist{exit_}; !worklist.empty();) {
      const int node = worklist.back();
      worklist.pop_back();
      if (node == index || bypasses[node]) continue;
      bypasses[node] = true;
      worklist.append_range(predecessors_[node]);
    }
    for (int jump = 0; jump < exit_; ++jump) {
      if (is_conditional_jump(jump) && bypasses[jump + 1] != bypasses[get_successor(jump)])
        entry->second.push_back(jump);
    }
    return entry->second;
  }

 private:
  [[nodiscard]] bool is_conditional_jump(int index) const {
    const Op& op = ops_[index];
    return op.guard && (op.kind == Kind::branch || is_terminator(op));
  }
  // For the lanes whose guard holds.
  [[nodiscard]] int get_successor(int index) const {
    const Op& op = ops_[index];
    return op.kind == Kind::branch ? op.target : is_terminator(op) ? exit_ : index + 1;
  }

  std::span<const Op> ops_;
  int exit_;
  std::vector<std::vector<int>> predecessors_;
  std::map<int, std::vector<int>> jumps_by_block_;  // by the first operation of a basic block
};

// Flow-insensitive: a register depends on all its definitions, a load on all stores it may alias.
class Slicer {
 public:
  explicit Slicer(const Plan& plan)
      : program_(*plan.program),
        launch_(*plan.launch),
        targets_(find_access_targets(program_, launch_)),
        graph_(program_.ops) {
    for (int index = 0; index < std::ssize(program_.ops); ++index) {
      for (const Register output : program_.ops[index].out) {
        if (output) definitions_[output.word].push_back(index);
      }
    }
  }

  // The inputs of the first operand, which is the address, of each operation in `roots`.
  Dependencies compute_slice(const std::vector<int>& roots, bool follows_control) {
    result_ = {};
    registers_.clear();
    std::vector<bool> visited(program_.ops.size());
    for (const int root : roots) {
      add_register(program_.ops[root].in[0]);
      if (follows_control) add_control(root);
    }
    while (!worklist_.empty()) {
      const int index = worklist_.back();
      worklist_.pop_back();
      if (visited[index]) continue;
      visited[index] = true;
      const Op& op = program_.ops[index];
      for (const Register input : op.in) add_register(input);
      if (follows_control) add_control(index);
      if (op.kind == Kind::collective || op.kind == Kind::barrier) result_.other_threads = true;
      if (op.kind == Kind::access && op.access != AccessKind::store) add_memory(targets_[index]);
    }
    collect_inputs();
    return result_;
  }

 private:
  void add_register(Register input) {
    if (input && registers_.insert(input.word).second)
      worklist_.append_range(definitions_[input.word]);
  }

  void add_control(int index) {
    add_register(program_.ops[index].guard);
    worklist_.append_range(graph_.find_controlling_jumps(index));
    // Device functions follow the kernel's body. Any call may lead to one of them.
    if (program_.calls.empty() || index < std::ranges::min(program_.calls, {}, &Call::entry).entry)
      return;
    for (int call = 0; call < std::ssize(program_.ops); ++call) {
      if (program_.ops[call].kind == Kind::call) worklist_.push_back(call);
    }
  }

  void add_memory(const AllocationSet& allocations) {
    AllocationSet added = allocations & ~result_.memory;
    if (added.none()) return;
    result_.memory |= added;
    const bool is_thread_private = added.count() == 1 && added.test(kLocalAllocationId);
    for (int index = 0; index < std::ssize(program_.ops); ++index) {
      const Op& op = program_.ops[index];
      if (op.kind != Kind::access || op.access == AccessKind::load ||
          (targets_[index] & added).none())
        continue;
      worklist_.push_back(index);
      result_.other_threads = result_.other_threads || !is_thread_private;
    }
  }

  void collect_inputs() {
    for (const SpecialRegister& special : program_.special_registers) {
      if (registers_.contains(special.destination.word)) result_.specials.insert(special.kind);
    }
    for (const Argument& argument : launch_.arguments) {
      const auto reads_argument = [&](const Constant& constant) {
        const auto offset = static_cast<i64>(constant.value);
        return constant.kind == Constant::Kind::parameter && constant.index == argument.parameter &&
               offset < argument.offset_bytes + argument.bytes &&
               argument.offset_bytes < offset + constant.bytes &&
               registers_.contains(constant.destination.word);
      };
      if (std::ranges::any_of(program_.constants, reads_argument) ||
          (result_.memory.test(kLocalAllocationId) &&
           std::ranges::contains(program_.parameters_in_frame, argument.parameter,
                                 &FrameCopy::from)))
        result_.arguments.insert(argument.name);
    }
  }

  const Program& program_;
  const Launch& launch_;
  std::vector<AllocationSet> targets_;  // by operation
  ControlFlowGraph graph_;
  std::unordered_map<u32, std::vector<int>> definitions_;  // by register word
  std::unordered_set<u32> registers_;
  std::vector<int> worklist_;
  Dependencies result_;
};

// A fault that no single instruction causes, such as `step_limit`, depends on every branch.
bool is_fault_source(const Op& op, const Fault& fault) {
  if (fault.is_access()) return op.kind == Kind::access && op.target == fault.site;
  if (is_one_of(fault.kind, {FaultKind::assert_failed, FaultKind::trap}))
    return (op.kind == Kind::assert_failed || op.kind == Kind::trap) && op.line == fault.line;
  if (fault.kind == FaultKind::divergent_barrier) return op.kind == Kind::barrier;
  return op.kind == Kind::branch || op.kind == Kind::call || is_terminator(op);
}

}  // namespace

FaultDependencies find_fault_dependencies(const Plan& plan, const Fault& fault) {
  std::vector<int> roots;
  for (int index = 0; index < std::ssize(plan.program->ops); ++index) {
    if (is_fault_source(plan.program->ops[index], fault)) roots.push_back(index);
  }
  Slicer slicer(plan);
  return {.address = !fault.is_access() ? Dependencies{} : slicer.compute_slice(roots, false),
          .all = slicer.compute_slice(roots, true)};
}

}  // namespace wg
