#include "ptx/registers.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "base/text.hpp"

namespace wg::ptx {
namespace {

// Where each register is written and read, by instruction.
struct Uses {
  std::vector<int> writes;
  std::vector<int> reads;
};

std::unordered_map<std::string, Uses> collect_uses(const Function& function) {
  std::unordered_map<std::string, Uses> uses;
  for (int index = 0; index < std::ssize(function.instructions); ++index) {
    const Instruction& instruction = function.instructions[index];
    const auto record_read = [&](const std::string& name) { uses[name].reads.push_back(index); };
    for_each_result(instruction,
                    [&](const std::string& name) { uses[name].writes.push_back(index); });
    for (const Operand& input :
         std::span(instruction.operands).subspan(has_result(instruction) ? 1 : 0))
      for_each_name(input, record_read);
    if (instruction.guard) record_read(instruction.guard->name);
  }
  return uses;
}

}  // namespace

bool has_result(const Instruction& instruction) {
  return !instruction.operands.empty() && instruction.operands[0].kind != Operand::Kind::address &&
         !is_one_of(instruction.opcode, {"bra", "call", "nanosleep"}) &&
         (!is_one_of(instruction.opcode, {"bar", "barrier"}) || instruction.has_modifier("red"));
}

bool is_named_barrier(const Instruction& instruction) {
  return instruction.operands.size() == 2 && is_one_of(instruction.opcode, {"bar", "barrier"}) &&
         (instruction.has_modifier("sync") || instruction.has_modifier("arrive"));
}

bool is_compound_access(const Instruction& instruction) {
  return is_one_of(instruction.opcode, {"ldmatrix", "stmatrix", "mbarrier", "cp", "sust"}) ||
         (instruction.opcode == "wmma" && !instruction.has_modifier("mma")) ||
         is_named_barrier(instruction);
}

const Operand* find_address_operand(const Instruction& instruction) {
  const auto found =
      std::ranges::find(instruction.operands, Operand::Kind::address, &Operand::kind);
  return found == instruction.operands.end() ? nullptr : &*found;
}

bool is_lowered_to_call(const Instruction& instruction) {
  if (!is_one_of(instruction.opcode, {"div", "rem", "rcp", "sqrt", "rsqrt"})) return false;
  if (instruction.has_modifier("approx"))
    return instruction.has_modifier("f64") && !instruction.has_modifier("ftz");
  if (instruction.has_modifier("f32")) return !instruction.has_modifier("full");
  return !instruction.modifiers.empty() && get_type_bits(instruction.modifiers.back()) == 64;
}

std::set<std::string> find_read_registers(const Function& function) {
  std::set<std::string> names;
  for (const auto& [name, uses] : collect_uses(function)) {
    if (!uses.reads.empty()) names.insert(name);
  }
  return names;
}

std::set<std::string> find_varying_registers(const Function& function) {
  std::unordered_map<std::string, Uses> uses = collect_uses(function);
  std::set<std::string> varying;
  std::vector<std::string> worklist;
  const auto mark_varying = [&](const std::string& name) {
    if (varying.insert(name).second) worklist.push_back(name);
  };
  for (const char* name : {"%tid.x", "%tid.y", "%tid.z", "%laneid"}) mark_varying(name);
  for (const Instruction& instruction : function.instructions) {
    if (is_one_of(instruction.opcode, {"atom", "mma", "wmma", "ldmatrix", "mbarrier"}) ||
        instruction.has_modifier("local") ||
        (instruction.has_modifier("param") && !function.is_entry))
      for_each_result(instruction, mark_varying);
  }
  while (!worklist.empty()) {
    const std::vector<int>& reads = uses[worklist.back()].reads;
    worklist.pop_back();
    for (const int index : reads) {
      const Instruction& instruction = function.instructions[index];
      for_each_result(instruction, mark_varying);
      if (instruction.opcode != "bra") continue;
      // Lanes diverge here, so a register that is written both within the branch's range and
      // outside it is varying too.
      const auto [first, end] =
          std::minmax({index, function.labels.at(instruction.operands[0].name)});
      for (const Instruction& skipped :
           std::span(function.instructions).first(end).subspan(first)) {
        for_each_result(skipped, [&](const std::string& name) {
          if (uses[name].writes.front() < first || uses[name].writes.back() >= end)
            mark_varying(name);
        });
      }
    }
  }
  return varying;
}

}  // namespace wg::ptx
