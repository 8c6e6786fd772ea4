// Derived from the machine code that ptxas 12.9 generates for sm_50 to sm_120, and 13.0 from sm_75
// on.
//
//   Atomic on one address                     Lanes are combined by        In
//   add of one value, 32 or 64 bits           a population count           any warp
//   32-bit add, min, max, and, or or xor      REDUX, from 8.0 on           any warp
//     whose result is unused                  five shuffles, before 8.0    full warps
//   32-bit add whose result is used           a scan of shuffles           full warps
#include <algorithm>

#include "base/text.hpp"
#include "ptx/passes/passes.hpp"
#include "ptx/registers.hpp"

namespace wg::ptx {

void combine_atomics(Function& function, int compute_capability) {
  const auto is_atomic = [](const Instruction& instruction) {
    return is_one_of(instruction.opcode, {"atom", "red"}) && instruction.operands.size() > 1;
  };
  if (std::ranges::none_of(function.instructions, is_atomic)) return;
  const std::set<std::string> varying = find_varying_registers(function);
  const std::set<std::string> read_names = find_read_registers(function);
  for (Instruction& atomic : function.instructions) {
    if (!is_atomic(atomic) || varying.contains(atomic.operands[has_result(atomic) ? 1 : 0].name))
      continue;
    const auto has_any_modifier = [&](std::initializer_list<std::string_view> modifiers) {
      return std::ranges::any_of(
          modifiers, [&](std::string_view modifier) { return atomic.has_modifier(modifier); });
    };
    const bool is_uniform_value = !varying.contains(atomic.operands.back().name);
    const bool is_result_used = has_result(atomic) && read_names.contains(atomic.operands[0].name);
    const bool is_32_bit = has_any_modifier({"u32", "s32", "b32"});
    const bool is_add = atomic.has_modifier("add");
    if (is_add && is_uniform_value && (is_32_bit || atomic.has_modifier("u64"))) {
      atomic.combining = Combining::always;
    } else if (is_32_bit && !is_result_used &&
               has_any_modifier({"add", "min", "max", "and", "or", "xor"})) {
      atomic.combining = compute_capability >= 80 ? Combining::always : Combining::full_warps;
    } else if (is_add && is_32_bit) {
      atomic.combining = Combining::full_warps;
    }
  }
}

}  // namespace wg::ptx
