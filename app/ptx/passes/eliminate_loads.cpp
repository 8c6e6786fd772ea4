// Loads that ptxas eliminates or narrows, as versions 12.9 and 13.0 do for sm_75 and sm_90.
#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "ptx/blocks.hpp"
#include "ptx/passes/passes.hpp"
#include "ptx/registers.hpp"

namespace wg::ptx {
namespace {

using Kind = Operand::Kind;
constexpr std::size_t kMaxCachedValues = 64;

Operand& get_address_operand(Instruction& access) {
  return access.operands[access.opcode == "ld" ? 1 : 0];
}
Operand& get_data_operand(Instruction& access) {
  return access.operands[access.opcode == "ld" ? 0 : 1];
}

// A register that holds the value of a memory location.
struct CachedValue {
  std::string space;
  std::string base;
  i64 offset = 0;
  int bits = 0;
  std::string value;
  bool operator==(const CachedValue&) const = default;
};

// Adds each destination register of a plain vector load to `cache`.
void cache_vector_items(Instruction& load, const std::string& space, const Function& function,
                        std::vector<CachedValue>& cache) {
  if (load.opcode != "ld" || space.empty() || load.modifiers.size() != 3 || load.guard ||
      load.operands.size() != 2 || !load.modifiers[1].starts_with('v'))
    return;
  const Operand& address = get_address_operand(load);
  const std::vector<Operand>& items = get_data_operand(load).items;
  if (std::ranges::contains(items, address.name, &Operand::name)) return;
  const int bits = get_type_bits(load.modifiers[2]);
  for (i64 i = 0; i < std::ssize(items); ++i) {
    if (function.get_register_bits(items[i].name) == bits)
      cache.push_back({space, address.name, address.value + i * bits / 8, bits, items[i].name});
  }
}

// Replaces a load of a cached value with a move, and updates `cache`.
void reuse_value(Instruction& instruction, const Function& function,
                 std::vector<CachedValue>& cache) {
  const std::string space = instruction.has_modifier("global")   ? "global"
                            : instruction.has_modifier("shared") ? "shared"
                                                                 : "";
  const bool is_plain = is_one_of(instruction.opcode, {"ld", "st"}) && !space.empty() &&
                        instruction.modifiers.size() == 2 && !instruction.guard &&
                        instruction.operands.size() == 2;
  if (is_one_of(instruction.opcode,
                {"st", "atom", "red", "bar", "barrier", "membar", "fence", "call"}) ||
      is_compound_access(instruction) || instruction.has_modifier("volatile") ||
      instruction.has_modifier("acquire")) {
    std::erase_if(cache,
                  [&](const CachedValue& cached) { return !is_plain || cached.space == space; });
  }
  CachedValue accessed;
  if (is_plain) {
    accessed = {space, get_address_operand(instruction).name,
                get_address_operand(instruction).value, get_type_bits(instruction.modifiers[1]),
                get_data_operand(instruction).name};
  }
  const bool is_full_width =
      is_plain && function.get_register_bits(accessed.value) == accessed.bits;
  const auto match = std::ranges::find_if(cache, [&](const CachedValue& cached) {
    return cached ==
           CachedValue{accessed.space, accessed.base, accessed.offset, accessed.bits, cached.value};
  });
  if (is_full_width && instruction.opcode == "ld" && match != cache.end()) {
    instruction = {"mov",
                   {"b" + std::to_string(accessed.bits)},
                   {{.name = accessed.value}, {.name = match->value}},
                   {},
                   instruction.line};
  }
  for_each_result(instruction, [&](const std::string& name) {
    std::erase_if(cache, [&](const CachedValue& cached) {
      return cached.base == name || cached.value == name;
    });
  });
  if (is_full_width && accessed.base != accessed.value) cache.push_back(accessed);
  cache_vector_items(instruction, space, function, cache);
  while (cache.size() > kMaxCachedValues) cache.erase(cache.begin());
}

// The ranges, as (first item, count), that a vector load is narrowed to.
std::vector<std::pair<int, int>> find_used_ranges(const std::vector<bool>& used) {
  const auto count = static_cast<int>(used.size());
  if (std::ranges::count(used, true) > count / 2) return {{0, count}};
  std::vector<std::pair<int, int>> ranges;
  for (int index = 0; index < count; ++index) {
    if (!used[index]) continue;
    const bool is_pair = index % 2 == 0 && index + 1 < count && used[index + 1];
    ranges.emplace_back(index, is_pair ? 2 : 1);
    index += is_pair ? 1 : 0;
  }
  return ranges;
}

}  // namespace

void reuse_values(Function& function) {
  std::map<int, std::vector<CachedValue>> cache_at_label;  // common to all incoming branches
  const auto get_target = [&](const Instruction& branch) {
    return function.labels.at(branch.operands[0].name);
  };
  const auto intersect_caches = [](std::vector<CachedValue>& cache,
                                   const std::vector<CachedValue>& other) {
    std::erase_if(cache,
                  [&](const CachedValue& cached) { return !std::ranges::contains(other, cached); });
  };
  for (int index = 0; index < std::ssize(function.instructions); ++index) {
    const Instruction& branch = function.instructions[index];
    if (branch.opcode == "bra" && get_target(branch) <= index)
      cache_at_label[get_target(branch)] = {};
  }
  std::vector<CachedValue> cache;
  for (int index = 0; index < std::ssize(function.instructions); ++index) {
    if (cache_at_label.contains(index)) intersect_caches(cache, cache_at_label[index]);
    Instruction& instruction = function.instructions[index];
    reuse_value(instruction, function, cache);
    if (instruction.opcode == "bra")
      intersect_caches(cache_at_label.try_emplace(get_target(instruction), cache).first->second,
                       cache);
  }
}

void narrow_loads(Function& function) {
  const std::set<std::string> read_names = find_read_registers(function);
  rewrite_instructions(function, [&](const Instruction& load) -> std::optional<Code> {
    const int bits = load.modifiers.empty() ? 0 : get_type_bits(load.modifiers.back());
    if (load.opcode != "ld" || load.operands.size() != 2 || load.operands[0].kind != Kind::list ||
        bits < 32 || load.merged || load.has_modifier("volatile") || load.has_modifier("param"))
      return std::nullopt;
    const std::vector<Operand>& items = load.operands[0].items;
    std::vector<bool> used(items.size());
    std::ranges::transform(items, used.begin(),
                           [&](const Operand& item) { return read_names.contains(item.name); });
    Code narrowed_loads;
    for (const auto& [first, count] : find_used_ranges(used)) {
      Instruction& narrowed = narrowed_loads.emplace_back(load);
      narrowed.operands[0].items.assign(items.begin() + first, items.begin() + first + count);
      narrowed.operands[1].value += first * bits / 8;
    }
    return narrowed_loads;
  });
}

}  // namespace wg::ptx
