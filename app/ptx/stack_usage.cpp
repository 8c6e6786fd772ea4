#include "ptx/stack_usage.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "ptx/registers.hpp"

namespace wg::ptx {

std::optional<i64> get_local_variable_offset(const Instruction& instruction) {
  const std::vector<Operand>& operands = instruction.operands;
  if (instruction.opcode != "add" || operands.size() != 3 || !instruction.has_modifier("u64") ||
      !is_one_of(operands[1].name, {"%SP", "%SPL"}) || operands[2].kind != Operand::Kind::integer)
    return std::nullopt;
  return operands[2].value;
}

std::vector<LocalVariable> find_local_variables(const Function& function) {
  const auto depot = std::ranges::find_if(function.locals, [](const Variable& variable) {
    return variable.name.starts_with("__local_depot");
  });
  if (depot == function.locals.end()) return {};
  std::set<i64> offsets;
  for (const Instruction& instruction : function.instructions) {
    const std::optional<i64> offset = get_local_variable_offset(instruction);
    if (offset && *offset >= 0 && *offset < depot->bytes) offsets.insert(*offset);
  }
  std::vector<LocalVariable> variables;
  for (const i64 offset : offsets) {
    if (!variables.empty()) variables.back().end = offset;
    variables.push_back({depot->name, offset, depot->bytes});
  }
  return variables;
}

i64 count_local_bytes(const Function& function) {
  i64 bytes = 0;
  for (const Variable& variable : function.locals)
    bytes += variable.space == "local" ? variable.bytes : 0;
  return bytes;
}

std::map<const Instruction*, i64> find_live_bytes_at_calls(const Function& function) {
  const std::vector<Instruction>& code = function.instructions;
  if (function.is_entry || !std::ranges::contains(code, std::string("call"), &Instruction::opcode))
    return {};
  struct LiveRange {
    int first = 0;
    int last = 0;
  };
  std::map<std::string, LiveRange> ranges;
  for (int index = 0; index < std::ssize(code); ++index) {
    for (const Operand& operand : code[index].operands) {
      for_each_name(operand, [&](const std::string& name) {
        ranges.try_emplace(name, index, index).first->second.last = index;
      });
    }
    // A register from before a loop that is used in it stays live to the loop's end.
    if (code[index].opcode != "bra" || code[index].operands.empty()) continue;
    const int header = function.labels.at(code[index].operands[0].name);
    for (auto& [name, range] : ranges) {
      if (range.first < header && range.last >= header) range.last = index;
    }
  }
  std::map<const Instruction*, i64> live_bytes;
  for (int index = 0; index < std::ssize(code); ++index) {
    if (code[index].opcode != "call") continue;
    for (const auto& [name, range] : ranges) {
      if (range.first < index && range.last > index)
        live_bytes[&code[index]] += round_up(function.get_register_bits(name), 32) / 8;
    }
  }
  return live_bytes;
}

}  // namespace wg::ptx
