#include "ptx/expand.hpp"

#include <algorithm>

#include "ptx/blocks.hpp"

namespace wg::ptx {
namespace {

using Kind = Operand::Kind;

constexpr const char* kMatchPredicate = "%chosen#";

// An instruction with the source location and guard of `original`.
Instruction make_replacement(Instruction original, std::string opcode,
                             std::vector<std::string> modifiers, std::vector<Operand> operands) {
  original.opcode = std::move(opcode);
  original.modifiers = std::move(modifiers);
  original.operands = std::move(operands);
  return original;
}

// cp.async.{ca,cg}.shared.global [to], [from], bytes{, bytes read}
bool is_full_copy(const Instruction& copy) {
  const auto& operands = copy.operands;
  if (!copy.has_modifier("global") || !(copy.has_modifier("ca") || copy.has_modifier("cg")) ||
      operands.size() < 3)
    return false;
  const i64 bytes = operands[2].value;
  return (bytes == 4 || bytes == 8 || bytes == 16) &&
         std::all_of(operands.begin() + 2, operands.end(), [&](const Operand& size) {
           return size.kind == Kind::integer && size.value == bytes;
         });
}

// Whether the sizes of a call's arguments or results in `list` match those in `declared`.
bool matches_parameters(const Function& caller, const Operand& list,
                        const std::vector<Variable>& declared) {
  return std::ranges::equal(
      list.items, declared, [&](const Operand& item, const Variable& callee_variable) {
        const auto caller_variable = std::ranges::find(caller.locals, item.name, &Variable::name);
        return caller_variable != caller.locals.end() &&
               caller_variable->bytes == callee_variable.bytes;
      });
}

// The symbol that a mov takes the address of; empty for any other instruction.
std::string_view get_moved_symbol(const Instruction& move) {
  if (move.opcode != "mov" || move.operands.size() != 2 || move.operands[1].name.starts_with('%'))
    return {};
  return move.operands[1].name;
}

i64 compute_function_address(const Module& module, const Function& function) {
  return 256 * (&function - module.functions.data() + 1);
}

// call (results), pointer, (arguments), prototype
std::size_t get_callee_index(const Instruction& call) {
  return !call.operands.empty() && call.operands[0].kind == Kind::list ? 1 : 0;
}

std::optional<Code> make_direct_calls(const Instruction& call, Function& caller,
                                      const Module& module,
                                      const std::vector<const Function*>& targets) {
  if (call.guard || !is_indirect_call(call, caller)) return {};
  const std::size_t callee_index = get_callee_index(call);
  const Operand matched{.name = kMatchPredicate};
  const Operand unmatched{.name = "%stray#"};
  caller.registers[matched.name] = caller.registers[unmatched.name] = 1;
  Code code{
      make_replacement(call, "mov", {"pred"}, {unmatched, {.kind = Kind::integer, .value = 1}})};
  for (const Function* callee : targets) {
    if (!matches_parameters(caller, callee_index == 1 ? call.operands[0] : Operand{},
                            callee->results) ||
        !matches_parameters(caller, call.operands[callee_index + 1], callee->parameters))
      continue;
    const Operand address{.kind = Kind::integer,
                          .value = compute_function_address(module, *callee)};
    code.push_back(make_replacement(call, "setp", {"eq", "u64"},
                                    {matched, call.operands[callee_index], address}));
    code.push_back(make_replacement(call, "xor", {"pred"}, {unmatched, unmatched, matched}));
    Instruction& direct = code.emplace_back(call);
    direct.guard = matched;
    direct.operands[callee_index].name = callee->name;
    direct.operands.pop_back();
  }
  if (code.size() == 1) return {};
  code.emplace_back(make_replacement(call, "trap", {kStrayCallModifier}, {})).guard = unmatched;
  return code;
}

// `brx.idx i, table` becomes one comparison and one branch for each entry.
void expand_branch_tables(Function& function) {
  for (int index = 0; index < std::ssize(function.instructions); ++index) {
    const Instruction table = function.instructions[index];
    if (table.opcode != "brx" || table.operands.size() != 2 || table.guard) continue;
    std::vector<Instruction> chain;
    function.registers["%case#"] = 1;
    for (const std::string& label : function.branch_tables[table.operands[1].name]) {
      const Operand case_index{.kind = Operand::Kind::integer, .value = std::ssize(chain) / 2};
      chain.push_back({"setp",
                       {"eq", "u32"},
                       {{.name = "%case#"}, table.operands[0], case_index},
                       {},
                       table.line});
      chain.push_back(make_jump(label, table));
      chain.back().guard = Operand{.name = "%case#"};
    }
    function.instructions[index] = {.opcode = "trap", .line = table.line};
    function.instructions.insert(function.instructions.begin() + index, chain.begin(), chain.end());
    for (auto& [name, label_index] : function.labels)
      label_index += label_index > index ? static_cast<int>(chain.size()) : 0;
  }
}

}  // namespace

void normalize_control_flow(Function& function) {
  function.instructions.push_back({.opcode = "ret"});
  expand_branch_tables(function);
}

void expand_async_copies(Function& function) {
  rewrite_instructions(function, [&](const Instruction& copy) -> std::optional<Code> {
    if (copy.opcode != "cp" || copy.has_modifier("bulk")) return {};
    if (copy.has_modifier("commit_group") || copy.has_modifier("wait_group") ||
        copy.has_modifier("wait_all"))
      return Code{make_replacement(copy, "fence", {}, {})};
    if (!is_full_copy(copy)) return {};
    Operand data{.kind = Kind::list};
    for (i64 word = 0; word < copy.operands[2].value / 4; ++word) {
      data.items.push_back({.name = "%copied#" + std::string(1, "abcd"[word])});
      function.registers[data.items.back().name] = 32;
    }
    return Code{make_replacement(copy, "ld", {"global", kAsyncCopyModifier, "b32"},
                                 {data, copy.operands[1]}),
                make_replacement(copy, "st", {"shared", kAsyncCopyModifier, "b32"},
                                 {copy.operands[0], data})};
  });
}

bool is_indirect_call(const Instruction& instruction, const Function& caller) {
  if (instruction.opcode != "call") return false;
  const std::size_t callee_index = get_callee_index(instruction);
  return callee_index + 1 < instruction.operands.size() &&
         caller.get_register_bits(instruction.operands[callee_index].name) == 64;
}

i64 get_function_address(const Module& module, std::string_view name) {
  const Function* function = module.find_function(name);
  return function == nullptr ? 0 : compute_function_address(module, *function);
}

std::vector<const Function*> find_indirect_call_targets(const Module& module,
                                                        std::set<std::string> referenced_names) {
  for (const Function& function : module.functions) {
    for (const Instruction& instruction : function.instructions) {
      if (const std::string_view symbol = get_moved_symbol(instruction); !symbol.empty())
        referenced_names.emplace(symbol);
    }
  }
  std::vector<const Function*> targets;
  for (const Function& function : module.functions) {
    if (function.has_body && !function.is_entry && referenced_names.contains(function.name))
      targets.push_back(&function);
  }
  return targets;
}

bool expand_indirect_calls(Function& function, const Module& module,
                           const std::vector<const Function*>& targets) {
  rewrite_instructions(function, [&](const Instruction& instruction) -> std::optional<Code> {
    if (instruction.opcode == "call")
      return make_direct_calls(instruction, function, module, targets);
    const std::string_view symbol = get_moved_symbol(instruction);
    const i64 address = symbol.empty() ? 0 : get_function_address(module, symbol);
    if (address == 0) return {};
    return Code{
        make_replacement(instruction, "mov", instruction.modifiers,
                         {instruction.operands[0], {.kind = Kind::integer, .value = address}})};
  });
  return function.get_register_bits(kMatchPredicate) != 0;
}

}  // namespace wg::ptx
