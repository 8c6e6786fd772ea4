#include "emulator/slicing/register_reuse.hpp"

#include <unordered_map>

namespace wg {
namespace {

struct Lifetime {
  int block = -1;  // of the definition
  std::size_t last_op = 0;
  bool is_local = true;  // written once, for all lanes, before all of its uses in the same block
  u32 new_word = 0;
};

// Other operations read the registers of other lanes, or let other lanes run in between.
bool is_straight_line(const Op& op) {
  return op.kind == Op::Kind::compute || op.kind == Op::Kind::access;
}

std::unordered_map<u32, Lifetime> find_lifetimes(const Plan& plan) {
  std::vector<bool> starts_block(plan.ops.size() + 1);
  for (std::size_t index = 0; index < plan.ops.size(); ++index) {
    const Op& op = plan.ops[index];
    if (op.kind == Op::Kind::branch) starts_block[op.target] = true;
    if (!is_straight_line(op)) starts_block[index] = starts_block[index + 1] = true;
  }
  for (const Call& call : plan.calls) starts_block[call.entry] = true;
  std::unordered_map<u32, Lifetime> lifetimes;
  int block = 0;
  for (std::size_t index = 0; index < plan.ops.size(); ++index) {
    const Op& op = plan.ops[index];
    block += starts_block[index] ? 1 : 0;
    for (const Register input : op.in) {
      if (input.bits <= 1) continue;
      Lifetime& lifetime = lifetimes[input.word];
      lifetime.is_local = lifetime.is_local && lifetime.block == block;
      lifetime.last_op = index;
    }
    for (const Register output : op.out) {
      if (output.bits <= 1) continue;
      Lifetime& lifetime = lifetimes[output.word];
      lifetime.is_local =
          lifetime.is_local && lifetime.block < 0 && !op.guard && is_straight_line(op);
      lifetime.block = block;
      lifetime.last_op = index;
    }
  }
  return lifetimes;
}

}  // namespace

void reuse_registers(Plan& plan, const std::unordered_set<u32>& pinned_words) {
  std::unordered_map<u32, Lifetime> lifetimes = find_lifetimes(plan);
  std::erase_if(lifetimes, [&](const auto& entry) {
    return !entry.second.is_local || pinned_words.contains(entry.first);
  });
  std::array<std::vector<u32>, 2> free_words;  // of 32 bits, then of 64
  for (std::size_t index = 0; index < plan.ops.size(); ++index) {
    Op& op = plan.ops[index];
    std::vector<Register> released;
    const auto rename_operand = [&](Register& operand, bool is_output) {
      const auto found = operand.bits > 1 ? lifetimes.find(operand.word) : lifetimes.end();
      if (found == lifetimes.end()) return;
      Lifetime& lifetime = found->second;
      if (std::vector<u32>& words = free_words[operand.bits / 64]; is_output) {
        lifetime.new_word = words.empty() ? operand.word : words.back();
        if (!words.empty()) words.pop_back();
      }
      operand.word = lifetime.new_word;
      if (lifetime.last_op != index) return;
      lifetime.last_op = plan.ops.size();  // so that a repeated operand is released once
      released.push_back(operand);
    };
    for (Register& input : op.in) rename_operand(input, false);
    for (Register& output : op.out) rename_operand(output, true);
    for (const Register operand : released) free_words[operand.bits / 64].push_back(operand.word);
  }
}

}  // namespace wg
