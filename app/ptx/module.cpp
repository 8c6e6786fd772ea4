#include "ptx/module.hpp"

#include <algorithm>

namespace wg::ptx {

bool Instruction::has_modifier(std::string_view modifier) const {
  return std::ranges::contains(modifiers, modifier);
}

std::string Instruction::get_mnemonic() const {
  std::string text = opcode;
  for (const std::string& modifier : modifiers) text += "." + modifier;
  return text;
}

int Function::get_register_bits(const std::string& register_name) const {
  auto found = registers.find(register_name);
  if (found == registers.end()) {
    found = registers.find(
        register_name.substr(0, register_name.find_last_not_of("0123456789") + 1) + "<");
  }
  return found == registers.end() ? 0 : found->second;
}

const Function* Module::find_function(std::string_view name) const {
  const auto found = std::ranges::find_if(
      functions, [&](const Function& f) { return f.has_body && f.name == name; });
  return found == functions.end() ? nullptr : &*found;
}

int get_type_bits(std::string_view type) {
  static const std::map<std::string_view, int> kBits = {
      {"pred", 1}, {"b8", 8},     {"u8", 8},      {"s8", 8},     {"b16", 16},    {"u16", 16},
      {"s16", 16}, {"f16", 16},   {"bf16", 16},   {"b32", 32},   {"u32", 32},    {"s32", 32},
      {"f32", 32}, {"f16x2", 32}, {"bf16x2", 32}, {"b64", 64},   {"u64", 64},    {"s64", 64},
      {"f64", 64}, {"f32x2", 64}, {"u16x2", 32},  {"s16x2", 32}, {"e4m3x2", 16}, {"e5m2x2", 16}};
  const auto found = kBits.find(type);
  return found == kBits.end() ? 0 : found->second;
}

}  // namespace wg::ptx
