#include "ptx/symbols.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/text.hpp"
#include "ptx/expand.hpp"
#include "ptx/registers.hpp"

namespace wg::ptx {

std::string_view get_implicit_symbol(std::string_view name) {
  if (is_one_of(name, {"malloc", "free", "__nv_aligned_device_malloc"})) return kHeapSymbol;
  if (is_one_of(name, {"%envreg1", "%envreg2"})) return kGridWorkspaceSymbol;
  return name == "%reserved_smem_offset_1" ? kReservedSharedSymbol : "";
}

void add_implicit_variables(Module& module) {
  std::unordered_set<std::string_view> symbols;
  for (const Function& function : module.functions) {
    for (const Instruction& instruction : function.instructions) {
      if (is_named_barrier(instruction)) symbols.insert(kNamedBarriersSymbol);
      if (instruction.opcode != "mov" && instruction.opcode != "call") continue;
      for (const Operand& operand : instruction.operands) {
        if (const auto symbol = get_implicit_symbol(operand.name); !symbol.empty())
          symbols.insert(symbol);
      }
    }
  }
  const auto add_variable = [&](std::string_view name, const char* space, i64 bytes,
                                i64 alignment) {
    if (symbols.contains(name))
      module.variables.push_back({std::string(name), space, bytes, alignment});
  };
  add_variable(kHeapSymbol, "global", get_heap_variable_bytes(kDefaultHeapBytes), 256);
  add_variable(kGridWorkspaceSymbol, "global", 8, 8);
  // 288 bytes are used. Whole rows of banks leave dynamic shared memory in the banks that it has on
  // a GPU, given that its own alignment is at most 16.
  add_variable(kReservedSharedSymbol, "shared", 384, 8);
  add_variable(kNamedBarriersSymbol, "shared", 128, 8);
}

std::unordered_set<std::string_view> find_used_symbols(const Module& module, std::string_view entry,
                                                       Linkage linkage) {
  std::unordered_map<std::string_view, const Function*> functions;
  for (const Function& function : module.functions) {
    if (function.has_body) functions[function.name] = &function;
  }
  std::unordered_map<std::string_view, const Variable*> variables;
  for (const Variable& variable : module.variables) variables[variable.name] = &variable;

  std::unordered_set<std::string_view> used;
  std::vector<std::string_view> worklist;
  const auto add_symbol = [&](std::string_view name) {
    if (const auto implicit = get_implicit_symbol(name); !implicit.empty()) name = implicit;
    if (!name.starts_with('%') && used.insert(name).second) worklist.push_back(name);
  };
  const auto add_pointer_targets = [&] {
    for (const Function* target : find_indirect_call_targets(module, {})) add_symbol(target->name);
    if (linkage != Linkage::program) return;
    for (const Variable& variable : module.variables) {
      if (std::ranges::any_of(variable.addresses, [&](const auto& address) {
            return functions.contains(address.second);
          }))
        add_symbol(variable.name);
    }
  };
  add_symbol(entry);
  if (linkage == Linkage::program && variables.contains(kHeapSymbol)) add_symbol(kHeapSymbol);
  for (bool has_pointer_targets = false; !worklist.empty();) {
    const std::string_view name = worklist.back();
    worklist.pop_back();
    if (const auto variable = variables.find(name); variable != variables.end()) {
      for (const auto& address : variable->second->addresses) add_symbol(address.second);
    }
    const auto function = functions.find(name);
    if (function == functions.end()) continue;
    for (const Instruction& instruction : function->second->instructions) {
      for (const Operand& operand : instruction.operands) for_each_name(operand, add_symbol);
      if (is_named_barrier(instruction)) add_symbol(kNamedBarriersSymbol);
      if (is_indirect_call(instruction, *function->second) &&
          !std::exchange(has_pointer_targets, true))
        add_pointer_targets();
    }
  }
  return used;
}

Module copy_module_for_entry(const Module& module, std::string_view entry) {
  const auto used = find_used_symbols(module, entry, Linkage::program);
  Module copy{module.compute_capability, module.variables};
  for (const Function& function : module.functions) {
    if (!used.contains(function.name)) {
      copy.functions.push_back(
          {function.name, function.is_entry, function.has_body, function.text_offset});
      continue;
    }
    // Any function may take the address that an indirect call uses.
    if (std::ranges::any_of(function.instructions, [&](const Instruction& instruction) {
          return is_indirect_call(instruction, function);
        }))
      return module;
    copy.functions.push_back(function);
  }
  return copy;
}

}  // namespace wg::ptx
