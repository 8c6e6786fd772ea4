// These rules are derived from the machine code that ptxas 12.9 and 13.0 generate for sm_75 and
// sm_90, and are checked against hardware counters by the cases in tests/counters.
#include <algorithm>
#include <bit>
#include <format>
#include <set>
#include <span>
#include <unordered_map>

#include "base/text.hpp"
#include "ptx/blocks.hpp"
#include "ptx/passes/passes.hpp"
#include "ptx/registers.hpp"

namespace wg::ptx {
namespace {

using Kind = Operand::Kind;
constexpr int kMaxAlignmentBits = 4;  // log2 of 16 bytes, the widest access

int count_trailing_zeros(i64 value) {
  return std::min(std::countr_zero(static_cast<u64>(value)), kMaxAlignmentBits);
}

// What ptxas can prove about addresses: low bits that are zero, and constant distances.
class AddressAnalysis {
 public:
  AddressAnalysis(const Function& function, const std::map<std::string, i64>& shared_offsets)
      : offsets_(shared_offsets) {
    for (const Instruction& instruction : function.instructions) {
      for_each_result(instruction, [&](const std::string& name) {
        definitions_[name].push_back(&instruction);
        zero_bits_[name] = kMaxAlignmentBits;
      });
    }
    for (bool changed = true; changed;) {
      changed = false;
      for (const Instruction& instruction : function.instructions) {
        if (!has_result(instruction)) continue;
        const int zero_bits = compute_result_zero_bits(instruction);
        for_each_name(instruction.operands[0], [&](const std::string& name) {
          changed = changed || zero_bits < zero_bits_[name];
          zero_bits_[name] = std::min(zero_bits_[name], zero_bits);
        });
      }
    }
  }

  // An address as a sum of registers and symbols, plus a constant.
  struct Sum {
    std::multiset<std::string> terms;
    i64 constant = 0;
    int zero_bits = kMaxAlignmentBits;  // of the terms
  };

  [[nodiscard]] Sum decompose_address(const Operand& address) const {
    Sum sum;
    add_operand(sum, address, 0);
    return sum;
  }

  [[nodiscard]] bool is_assigned_once(const std::string& name) const {
    return definitions_.contains(name) && definitions_.at(name).size() == 1;
  }

 private:
  void add_operand(Sum& sum, const Operand& operand, int depth) const {
    sum.constant += static_cast<i32>(operand.value);
    if (operand.name.empty()) return;
    const auto found = definitions_.find(operand.name);
    if (found != definitions_.end() && found->second.size() == 1 && depth < 6) {
      const Instruction& definition = *found->second[0];
      const auto is_stable = [&](const Operand& input) {
        return !definitions_.contains(input.name) || definitions_.at(input.name).size() == 1;
      };
      const auto inputs = std::span(definition.operands).subspan(1);
      if (is_one_of(definition.opcode, {"add", "mov"}) && !definition.guard &&
          definition.operands[0].kind == Kind::name && !inputs.empty() &&
          inputs[0].kind != Kind::list && std::ranges::all_of(inputs, is_stable)) {
        for (const Operand& input : inputs) add_operand(sum, input, depth + 1);
        return;
      }
    }
    sum.terms.insert(operand.name);
    if (offsets_.contains(operand.name)) {
      sum.constant += offsets_.at(operand.name);
    } else {
      sum.zero_bits = std::min(sum.zero_bits, get_zero_bits({.name = operand.name}));
    }
  }

  [[nodiscard]] int get_zero_bits(const Operand& operand) const {
    if (operand.kind == Kind::integer) return count_trailing_zeros(operand.value);
    if (offsets_.contains(operand.name))
      return count_trailing_zeros(offsets_.at(operand.name) + static_cast<i32>(operand.value));
    const auto found = zero_bits_.find(operand.name);
    return found == zero_bits_.end() ? 0 : found->second;
  }

  [[nodiscard]] int compute_result_zero_bits(const Instruction& instruction) const {
    const auto& operands = instruction.operands;
    const std::string& opcode = instruction.opcode;
    const bool is_float = std::ranges::any_of(
        instruction.modifiers, [](const std::string& modifier) { return modifier.contains('f'); });
    if (operands[0].kind != Kind::name || is_float || instruction.has_modifier("hi")) return 0;
    const auto get_input_zero_bits = [&](std::size_t i) {
      return i < operands.size() ? get_zero_bits(operands[i]) : 0;
    };
    if (is_one_of(opcode, {"mov", "cvt", "neg"})) return get_input_zero_bits(1);
    if (is_one_of(opcode, {"add", "sub", "or", "xor", "selp"}))
      return std::min(get_input_zero_bits(1), get_input_zero_bits(2));
    if (opcode == "and") return std::max(get_input_zero_bits(1), get_input_zero_bits(2));
    if (opcode == "mul")
      return std::min(get_input_zero_bits(1) + get_input_zero_bits(2), kMaxAlignmentBits);
    if (opcode == "mad")
      return std::min(get_input_zero_bits(1) + get_input_zero_bits(2), get_input_zero_bits(3));
    if (opcode != "shl" || operands.size() != 3) return 0;
    const i64 shift = operands[2].kind == Kind::integer
                          ? std::clamp<i64>(operands[2].value, 0, kMaxAlignmentBits)
                          : 0;
    return std::min(get_input_zero_bits(1) + static_cast<int>(shift), kMaxAlignmentBits);
  }

  const std::map<std::string, i64>& offsets_;
  std::unordered_map<std::string, std::vector<const Instruction*>> definitions_;
  std::unordered_map<std::string, int> zero_bits_;
};

// The blocks in the order in which ptxas visits them: each after all its predecessors, and a
// branch's fall-through successor before its target.
class BlockOrder {
 public:
  explicit BlockOrder(const Function& function)
      : blocks_(split_basic_blocks(function)),
        nodes_(blocks_.size()),
        order_(walk_depth_first(blocks_).postorder) {
    std::ranges::reverse(order_);
    for (int rank = 0; rank < std::ssize(order_); ++rank) nodes_[order_[rank]].rank = rank;
    for (const int index : order_) {
      for_each_successor(index, [&](int next) {
        Node& node = nodes_[next];
        node.is_loop_header = node.is_loop_header || node.rank <= nodes_[index].rank;
        if (node.rank > nodes_[index].rank)
          node.dominator =
              node.dominator < 0 ? index : find_common_dominator(node.dominator, index);
      });
    }
  }

  [[nodiscard]] const std::vector<int>& get_order() const { return order_; }
  [[nodiscard]] const BasicBlock& operator[](int index) const { return blocks_[index]; }
  [[nodiscard]] bool is_loop_header(int index) const { return nodes_[index].is_loop_header; }
  [[nodiscard]] bool is_dominator(int first, int second) const {
    return find_common_dominator(first, second) == first;
  }

 private:
  struct Node {
    int rank = 0;
    int dominator = -1;  // the immediate dominator
    bool is_loop_header = false;
  };

  template <class Visit>
  void for_each_successor(int index, const Visit& visit) const {
    for (const int next : {blocks_[index].fallthrough, blocks_[index].branch_target}) {
      if (next >= 0 && next < std::ssize(blocks_)) visit(next);
    }
  }

  [[nodiscard]] int find_common_dominator(int a, int b) const {
    while (a != b) {
      int& later = nodes_[a].rank > nodes_[b].rank ? a : b;
      later = nodes_[later].dominator;
    }
    return a;
  }

  std::vector<BasicBlock> blocks_;
  std::vector<Node> nodes_;
  std::vector<int> order_;
};

std::vector<Operand> get_data_operands(const Instruction& access) {
  const Operand& data = access.operands[access.opcode == "ld" ? 0 : 1];
  return data.kind == Kind::list ? data.items : std::vector{data};
}

// The size of a plain 4- or 8-byte shared access that can be merged; otherwise 0.
int get_mergeable_bytes(const Instruction& instruction) {
  const bool is_pair = instruction.has_modifier("v2");
  if (!is_one_of(instruction.opcode, {"ld", "st"}) ||
      instruction.modifiers.size() != (is_pair ? 3 : 2) || !instruction.has_modifier("shared") ||
      instruction.guard || instruction.operands.size() != 2 ||
      find_address_operand(instruction) == nullptr ||
      get_data_operands(instruction).size() != (is_pair ? 2 : 1)) {
    return 0;
  }
  const int bits = get_type_bits(instruction.modifiers.back());
  return bits == 32 || (bits == 64 && !is_pair) ? bits / 8 * (is_pair ? 2 : 1) : 0;
}

struct Access {
  const Instruction* instruction = nullptr;
  int block = 0;
  i64 byte = 0;  // offset within the merged access
};
using Run = std::vector<Access>;  // all loads or all stores, with nothing that forbids reordering

bool is_reordering_barrier(const Instruction& first, const Instruction& next) {
  if (is_lowered_to_call(next) || is_compound_access(next) ||
      is_one_of(next.opcode, {"bar", "barrier", "membar", "fence", "call"}))
    return true;
  const bool is_write = is_one_of(next.opcode, {"st", "atom", "red"});
  if ((!is_write && next.opcode != "ld") || next.has_modifier("global") ||
      next.has_modifier("param") || next.has_modifier("const") || next.has_modifier("local"))
    return false;
  return first.opcode == "ld" ? is_write : !is_write || get_mergeable_bytes(next) == 0;
}

// A run of loads continues past branches, up to the next loop. A run of stores ends with its block.
std::vector<Run> find_runs(const Function& function, const BlockOrder& block_order) {
  std::vector<Run> runs;
  const Instruction* first = nullptr;    // of the current run
  std::set<std::string> used_registers;  // redefining one ends the run
  for (const int block : block_order.get_order()) {
    if (block_order.is_loop_header(block) || (first != nullptr && first->opcode == "st"))
      first = nullptr;
    for (const Instruction& next : std::span(function.instructions)
                                       .first(block_order[block].end)
                                       .subspan(block_order[block].first)) {
      if (first != nullptr && is_reordering_barrier(*first, next)) first = nullptr;
      if (get_mergeable_bytes(next) > 0) {
        if (first == nullptr) {
          first = &next;
          runs.emplace_back();
          used_registers.clear();
        }
        runs.back().push_back({&next, block});
        for (const Operand& operand : std::span(next.operands).subspan(has_result(next) ? 1 : 0))
          for_each_name(operand, [&](const std::string& name) { used_registers.insert(name); });
      }
      for_each_result(next, [&](const std::string& name) {
        if (used_registers.contains(name)) first = nullptr;
      });
    }
  }
  return runs;
}

class SharedAccessMerger {
 public:
  SharedAccessMerger(Function& function, const std::map<std::string, i64>& shared_offsets)
      : function_(function), addresses_(function, shared_offsets), block_order_(function) {}

  void merge_accesses() {
    for (const Run& run : find_runs(function_, block_order_)) {
      for (const i64 width : {16, 8}) {
        for (const Run& group : group_adjacent_accesses(run, width)) merge_group(group, width);
      }
    }
    rewrite_instructions(function_, [&](const Instruction& instruction) {
      const auto found = replacements_.find(&instruction);
      const bool is_uncertain = uncertain_.contains(&instruction);
      if (found == replacements_.end() && !is_uncertain) return std::optional<Code>();
      Code code = found == replacements_.end() ? Code{instruction} : found->second;
      for (Instruction& replacement : code) replacement.in_conflicting_branches = is_uncertain;
      return std::optional(code);
    });
  }

 private:
  // Groups accesses of one type that provably lie in one aligned segment of `width` bytes, and
  // whose first access dominates the others. No store may be reordered with another, even to
  // another array.
  std::vector<Run> group_adjacent_accesses(const Run& run, i64 width) {
    using SegmentKey = std::tuple<std::multiset<std::string>, i64, int, bool>;
    std::vector<Run> groups;
    std::map<SegmentKey, std::size_t> open_groups;
    std::vector<std::pair<std::size_t, std::size_t>> conflicts;
    for (Access access : run) {
      const Instruction& instruction = *access.instruction;
      const AddressAnalysis::Sum sum =
          addresses_.decompose_address(*find_address_operand(instruction));
      const int bytes = get_mergeable_bytes(instruction);
      const SegmentKey key{sum.terms, floor_div(sum.constant, width), bytes,
                           instruction.has_modifier("v2")};
      if (instruction.opcode == "st" && !open_groups.contains(key)) open_groups.clear();
      if (replacements_.contains(&instruction) || bytes >= width || (1 << sum.zero_bits) < width)
        continue;
      if (!open_groups.contains(key) ||
          !block_order_.is_dominator(groups[open_groups[key]][0].block, access.block)) {
        if (open_groups.contains(key)) conflicts.emplace_back(open_groups[key], groups.size());
        open_groups[key] = groups.size();
        groups.emplace_back();
      }
      access.byte = (sum.constant & (width - 1)) / bytes * bytes;
      groups[open_groups[key]].push_back(access);
    }
    for (const auto& [first, second] : conflicts)
      mark_if_conflicting(groups[first], groups[second]);
    return groups;
  }

  // If one branch has loaded from a segment, ptxas may reuse or hoist that load, or stop merging
  // across the later branches.
  void mark_if_conflicting(const Run& first, const Run& second) {
    const auto is_conflicting = [&](const Access& later) {
      return later.block != second[0].block ||
             std::ranges::contains(first, later.byte, &Access::byte);
    };
    if (std::ranges::none_of(second, is_conflicting)) return;
    for (const Run* run : {&first, &second}) {
      for (const Access& access : *run) uncertain_.insert(access.instruction);
    }
  }

  // Emits one load at the position of the first, or one store at the position of the last. A load
  // may skip one word of four.
  void merge_group(const Run& parts, i64 width) {
    const bool is_load = parts[0].instruction->opcode == "ld";
    const Access& anchor = is_load ? parts.front() : parts.back();
    const i64 bytes = get_mergeable_bytes(*anchor.instruction);
    std::map<i64, int> use_counts;
    for (const Access& part : parts) ++use_counts[part.byte];
    if (std::ssize(use_counts) + (is_load && width == 4 * bytes ? 1 : 0) < width / bytes) return;

    const int bits = get_type_bits(anchor.instruction->modifiers.back());
    Operand data{.kind = Kind::list, .items = std::vector(width * 8 / bits, Operand{.name = "_"})};
    Instruction wide = *anchor.instruction;
    wide.unused_bytes = {width, width};
    for (const Access& part : parts) {
      Code& code = replacements_[part.instruction];
      std::size_t index = part.byte * 8 / bits;
      for (const Operand& item : get_data_operands(*part.instruction)) {
        Operand& wide_item = data.items[index++];
        if (is_load && (use_counts[part.byte] > 1 || !addresses_.is_assigned_once(item.name) ||
                        function_.get_register_bits(item.name) != bits)) {
          code.push_back(make_copy(wide_item, item, *part.instruction));
        } else {
          wide_item = item;
        }
      }
      if (part.block != anchor.block) continue;
      wide.unused_bytes = {std::min(wide.unused_bytes[0], part.byte),
                           std::min(wide.unused_bytes[1], width - part.byte - bytes)};
    }
    wide.operands[is_load ? 1 : 0].value -= anchor.byte;
    wide.modifiers = {"shared", std::format("v{}", data.items.size()), std::format("b{}", bits)};
    wide.operands[is_load ? 0 : 1] = std::move(data);
    wide.merged = true;
    Code& code = replacements_[anchor.instruction];
    code.insert(code.begin(), std::move(wide));
  }

  // If `destination` cannot be written early, the wide load writes a new register, `temporary`,
  // which is then copied.
  Instruction make_copy(Operand& temporary, const Operand& destination, const Instruction& load) {
    const int bits = get_type_bits(load.modifiers.back());
    if (temporary.name == "_") {
      temporary.name = std::format("%merged#{}", function_.registers.size());
      function_.registers[temporary.name] = bits;
    }
    Instruction copy{"mov", {std::format("b{}", bits)}, {destination, temporary}, {}, load.line};
    if (function_.get_register_bits(destination.name) <= bits) return copy;
    copy.opcode = "cvt";
    copy.modifiers = split_string(load.has_modifier("s32") ? "s64.s32" : "u64.u32", '.');
    return copy;
  }

  Function& function_;
  AddressAnalysis addresses_;
  BlockOrder block_order_;
  std::unordered_map<const Instruction*, Code> replacements_;  // by merged access
  std::set<const Instruction*> uncertain_;
};

}  // namespace

void merge_shared_accesses(Function& function, const std::map<std::string, i64>& shared_offsets) {
  const auto& code = function.instructions;
  if (std::ranges::any_of(code, get_mergeable_bytes))
    SharedAccessMerger(function, shared_offsets).merge_accesses();
}

}  // namespace wg::ptx
