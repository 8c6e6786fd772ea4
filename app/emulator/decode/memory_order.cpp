// The order and scope modifiers of accesses, and fences.
#include "base/text.hpp"
#include "emulator/decode/emitter.hpp"

namespace wg {

MemorySemantics parse_memory_semantics(const ptx::Instruction& instruction) {
  using enum MemoryOrder;
  using enum MemoryScope;
  static constexpr std::pair<std::string_view, MemoryOrder> kOrders[] = {
      {"volatile", volatile_access}, {"relaxed", relaxed}, {"acquire", acquire},
      {"release", release},          {"acq_rel", acq_rel}, {"sc", seq_cst}};
  static constexpr std::pair<std::string_view, MemoryScope> kScopes[] = {
      {"cta", block}, {"cluster", cluster}, {"gpu", device}, {"gl", device}, {"sys", system}};

  // The PTX ISA's defaults for omitted modifiers.
  MemorySemantics semantics;
  if (is_one_of(instruction.opcode, {"atom", "red"})) semantics = {relaxed, device};
  if (instruction.opcode == "membar") semantics.order = seq_cst;
  if (instruction.opcode == "fence") semantics.order = acq_rel;
  if (instruction.has_modifier("volatile")) semantics.scope = system;
  for (const auto& [modifier, order] : kOrders) {
    if (instruction.has_modifier(modifier)) semantics.order = order;
  }
  for (const auto& [modifier, scope] : kScopes) {
    if (instruction.has_modifier(modifier)) semantics.scope = scope;
  }
  return semantics;
}

// membar.level;  fence{.sem}.scope
bool decode_fence(Emitter& emitter) {
  const ptx::Instruction& instruction = emitter.get_instruction();
  if (!is_one_of(instruction.opcode, {"membar", "fence"})) return false;
  emitter.consume_remainder();
  // Proxy and mbarrier fences, and the wait for an asynchronous copy, which has no scope, do not
  // order the ordinary accesses of different threads.
  const MemorySemantics semantics = parse_memory_semantics(instruction);
  if (semantics.scope != MemoryScope::none && !instruction.has_modifier("proxy") &&
      !instruction.has_modifier("mbarrier_init"))
    emitter.add_op(Op::Kind::fence).semantics = semantics;
  return true;
}

}  // namespace wg
