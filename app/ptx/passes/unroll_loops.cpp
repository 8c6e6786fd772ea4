// Derived from the machine code that ptxas 12.9 and 13.0 generate for sm_75 to sm_120. A short
// counted single-block loop becomes three copies, of four iterations, two and one. A lane runs the
// first while it has four iterations left, and the warp reconverges before each of the others.
#include <algorithm>
#include <format>
#include <span>

#include "base/text.hpp"
#include "ptx/passes/passes.hpp"
#include "ptx/passes/unrolled_loops.hpp"
#include "ptx/registers.hpp"

namespace wg::ptx {
namespace {

using Kind = Operand::Kind;
using Body = std::span<Instruction>;

constexpr int kMaxUnrolledLength = 49;  // in machine instructions

bool is_increment(const Instruction& instruction) {
  const auto& operands = instruction.operands;
  return instruction.opcode == "add" && operands.size() == 3 && !instruction.guard &&
         operands[0].name == operands[1].name && operands[2].kind == Kind::integer;
}

// The minimum and maximum number of machine instructions for one PTX instruction.
struct LengthRange {
  int min_length = 1;
  int max_length = 1;
};

LengthRange estimate_length(const Instruction& instruction) {
  constexpr LengthRange kNeverUnrolled{kMaxUnrolledLength + 1, kMaxUnrolledLength + 1};
  const std::string& opcode = instruction.opcode;
  const std::string type = instruction.modifiers.empty() ? "" : instruction.modifiers.back();
  if (instruction.has_modifier("nounroll") || instruction.has_modifier("sync") ||
      is_lowered_to_call(instruction) ||
      is_one_of(opcode, {"atom", "red", "activemask", "membar", "fence"}))
    return kNeverUnrolled;
  if (is_one_of(opcode, {"mov", "cvta", "nop"})) return {0, 0};
  if (const Operand* address = find_address_operand(instruction)) {
    const int length = address->value != 0 ? 2 : 1;
    return {length, length + (type == "u8" && opcode == "ld" ? 1 : 0)};
  }
  if (type.contains("16")) return {1, 2};
  if (is_one_of(opcode, {"neg", "abs"}) && type.starts_with('f')) return {0, 0};
  if (is_one_of(opcode, {"div", "rem", "rcp", "sqrt", "rsqrt", "ex2", "lg2"})) {
    // These handle subnormal inputs unless .ftz is set.
    if (!type.starts_with('f')) return {19, 26};
    return instruction.has_modifier("ftz") && opcode != "div" ? LengthRange{} : LengthRange{6, 8};
  }
  return {};
}

LengthRange estimate_body_length(Body body) {
  LengthRange length{0, 0};
  for (const Instruction& instruction : body) {
    const auto [min_length, max_length] = estimate_length(instruction);
    length = {length.min_length + min_length, length.max_length + max_length};
  }
  return length;
}

// Unrolling hides load latency, so the length limit is higher for a loop with more loads.
int get_unroll_threshold(Body body) {
  int threshold = 21;
  for (const Instruction& load : body) {
    if (load.opcode == "ld" && !load.has_modifier("const") && !load.has_modifier("param"))
      threshold += load.has_modifier("shared") ? 5 : kMaxUnrolledLength;
  }
  return std::min(threshold, kMaxUnrolledLength);
}

bool is_short_enough(Body body) {
  const LengthRange length = estimate_body_length(body);
  return length.min_length + length.max_length <= 2 * get_unroll_threshold(body);
}

// A loop-invariant register has step 0; a register without a constant step has none.
class InductionAnalysis {
 public:
  explicit InductionAnalysis(Body body) {
    std::map<std::string, int> writes;
    for (const Instruction& instruction : body) {
      for_each_result(instruction,
                      [&](const std::string& name) { ++writes[*written_.insert(name).first]; });
    }
    for (const Instruction& instruction : body) {
      const auto& operands = instruction.operands;
      if (is_increment(instruction) && writes[operands[0].name] == 1)
        steps_[operands[0].name] = static_cast<i32>(operands[2].value);
    }
    for (const Instruction& instruction : body) {
      if (instruction.operands.size() < 2 || writes[instruction.operands[0].name] != 1) continue;
      if (const auto step = compute_result_step(instruction))
        steps_.try_emplace(instruction.operands[0].name, *step);
    }
  }

  [[nodiscard]] bool is_invariant(const Operand& operand) const {
    return !written_.contains(operand.name);
  }
  [[nodiscard]] std::optional<i64> get_step(const Operand& operand) const {
    if (is_invariant(operand)) return 0;
    const auto found = steps_.find(operand.name);
    return found == steps_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  [[nodiscard]] std::optional<i64> compute_result_step(const Instruction& instruction) const {
    const auto& operands = instruction.operands;
    const auto first = get_step(operands[1]);
    if (is_one_of(instruction.opcode, {"mov", "cvt"})) return first;
    const auto second = operands.size() == 3 ? get_step(operands[2]) : std::nullopt;
    if (!first || !second) return std::nullopt;
    if (instruction.opcode == "add") return static_cast<i32>(*first + *second);
    if (instruction.opcode == "sub") return static_cast<i32>(*first - *second);
    if (*first == 0 && *second == 0) return 0;
    if (operands[2].kind != Kind::integer) return std::nullopt;
    const i64 factor = static_cast<i32>(operands[2].value);
    if (instruction.opcode == "mul") return static_cast<i32>(*first * factor);
    if (instruction.opcode == "shl") return static_cast<i32>(*first << (factor & 31));
    return std::nullopt;
  }

  std::set<std::string> written_;
  std::map<std::string, i64> steps_;  // each register's increment per iteration
};

// The loop continues while `value`, incremented by `step` in each iteration, has not reached
// `bound`.
struct LoopCounter {
  Operand value;
  Operand bound;
  i64 step = 0;
  std::string type;
  bool is_inclusive = false;  // as with <=
};

// A loop of one block. Its last instruction branches back or, followed by a jump back, out.
struct Loop {
  int first = 0;
  int end = 0;
  bool branches_out = false;
};

std::optional<LoopCounter> find_loop_counter(Body body, const InductionAnalysis& induction,
                                             bool branches_out) {
  const Operand& condition = *body.back().guard;
  const auto compare = std::ranges::find_if(body, [&](const Instruction& instruction) {
    return instruction.opcode == "setp" && instruction.operands.size() == 3 &&
           instruction.modifiers.size() == 2 && instruction.operands[0].name == condition.name;
  });
  if (compare == body.end() || get_type_bits(compare->modifiers[1]) < 32 ||
      compare->modifiers[1].starts_with('f'))
    return std::nullopt;
  for (const int side : {1, 2}) {
    const Operand& value = compare->operands[side];
    const Operand& bound = compare->operands[3 - side];
    const i64 step = induction.get_step(value).value_or(0);
    const bool is_counted = std::any_of(body.begin(), compare, [&](const Instruction& instruction) {
      return is_increment(instruction) && instruction.operands[0].name == value.name;
    });
    if (!is_counted || step == 0 || !induction.is_invariant(bound)) continue;
    const bool continues_if_true = condition.negated == branches_out;
    const std::string& comparison = compare->modifiers[0];
    return LoopCounter{value, bound, step, std::format("s{}", get_type_bits(compare->modifiers[1])),
                       !is_one_of(comparison, {"eq", "ne"}) &&
                           is_one_of(comparison, {"le", "ge", "ls", "hs"}) == continues_if_true};
  }
  return std::nullopt;
}

// Keeps one copy of the body, with its own exit condition, inside these loops: `for (iterations =
// 4; iterations > 0; iterations /= 2) while (running && (iterations == 1 || remaining >=
// iterations)) for (k = iterations; k > 0 && running; --k) running = body();`
void wrap_loop(Function& function, const Loop& loop, const LoopCounter& counter) {
  std::vector<Instruction>& code = function.instructions;
  const Instruction branch = code[loop.end - 1];
  const auto make_name = [&](const char* stem, int bits = 0) {
    Operand operand{.name = std::format("%{}#{}", stem, loop.first)};
    if (bits > 0) function.registers[operand.name] = bits;
    return operand;
  };
  const auto make_integer = [](i64 value) {
    return Operand{.kind = Kind::integer, .value = value};
  };
  const auto make_instruction = [&](std::string_view mnemonic, std::vector<Operand> operands,
                                    std::optional<Operand> guard = {}) {
    const std::vector<std::string> parts = split_string(mnemonic, '.');
    return Instruction{parts[0],
                       {parts.begin() + 1, parts.end()},
                       std::move(operands),
                       std::move(guard),
                       branch.line};
  };
  const std::string& type = counter.type;
  const int bits = get_type_bits(type);
  const Operand iterations = make_name("passes", bits);
  const Operand k = make_name("k", bits);
  const Operand remaining = make_name("left", bits);
  const Operand required = make_name("needed", bits);
  const Operand running = make_name("more", 1);
  const Operand test = make_name("test", 1);
  const Operand copy = make_name("copy");
  const Operand gate = make_name("gate");
  const Operand body = make_name("body");
  const Operand next = make_name("next");
  Operand continues = *branch.guard;
  continues.negated = continues.negated != loop.branches_out;
  const i64 step = std::abs(counter.step);
  const std::vector<Instruction> prologue{
      make_instruction("mov." + type, {iterations, make_integer(kUnrollFactor)}),
      make_instruction("setp.ne." + type, {running, iterations, make_integer(0)}),
      // copy:
      make_instruction("mad.lo." + type, {required, iterations, make_integer(step),
                                          make_integer((counter.is_inclusive ? 0 : 1) - step)}),
      // gate:
      make_instruction("sub." + type, counter.step > 0
                                          ? std::vector{remaining, counter.bound, counter.value}
                                          : std::vector{remaining, counter.value, counter.bound}),
      make_instruction("setp.eq." + type, {test, iterations, make_integer(1)}),
      make_instruction("setp.ge.or." + type, {test, remaining, required, test}),
      make_instruction("and.pred", {test, test, running}),
      make_instruction("bra", {next}, Operand{.name = test.name, .negated = true}),
      make_instruction("mov." + type, {k, iterations})};
  std::vector<Instruction> epilogue{
      make_instruction("sub." + type, {k, k, make_integer(1)}),
      make_instruction("setp.ne.and." + type, {test, k, make_integer(0), continues}),
      make_instruction("bra", {body}, test),
      make_instruction("setp.ne.and." + type, {running, iterations, make_integer(0), continues}),
      make_instruction("bra", {gate}),
      // next:
      make_instruction("shr." + type, {iterations, iterations, make_integer(1)}),
      make_instruction("setp.ne.and." + type, {test, iterations, make_integer(0), running}),
      make_instruction("bra", {copy}, test)};
  if (loop.branches_out) epilogue.push_back(make_instruction("bra", branch.operands));
  code.erase(code.begin() + loop.end - 1);
  code.insert(code.begin() + loop.end - 1, epilogue.begin(), epilogue.end());
  code.insert(code.begin() + loop.first, prologue.begin(), prologue.end());
  const auto prologue_size = static_cast<int>(prologue.size());
  for (auto& [name, label_index] : function.labels)
    label_index +=
        label_index > loop.first ? prologue_size + static_cast<int>(epilogue.size()) - 1 : 0;
  function.labels[copy.name] = loop.first + 2;
  function.labels[gate.name] = loop.first + 3;
  function.labels[body.name] = loop.first + prologue_size;
  function.labels[next.name] = loop.end - 1 + prologue_size + 5;
}

void unroll_loop(Function& function, const Loop& loop, const std::set<std::string>& varying) {
  const Body body = Body(function.instructions).first(loop.end).subspan(loop.first);
  if (std::ranges::none_of(body, find_address_operand)) return;
  const InductionAnalysis induction(body);
  const auto counter = find_loop_counter(body, induction, loop.branches_out);
  if (!counter) return;
  const LengthRange length = estimate_body_length(body);
  const int threshold = get_unroll_threshold(body);
  const bool is_varying = varying.contains(body.back().guard->name);
  for (Instruction& access : body) {
    const Operand* address = find_address_operand(access);
    if (address == nullptr) continue;
    const i64 step = std::abs(induction.get_step(*address).value_or(0));
    if (is_varying && length.min_length <= threshold)
      access.unrolling =
          length.max_length <= threshold ? Unrolling::divergent : Unrolling::maybe_divergent;
    if (access.has_modifier("shared") && !access.has_modifier("volatile") &&
        (step == 4 || step == 8) && std::ranges::none_of(body, [](const Instruction& other) {
          return other.has_modifier("nounroll");
        }))
      access.unrolling = Unrolling::may_merge;
  }
  if (is_varying && is_short_enough(body)) wrap_loop(function, loop, *counter);
}

// In reverse order, so that expanding one loop does not shift the indices of the remaining ones.
std::vector<Loop> find_single_block_loops(const Function& function) {
  const auto is_control_flow = [](const Instruction& instruction) {
    return is_one_of(instruction.opcode, {"bra", "bar", "barrier", "call", "ret", "exit", "trap"});
  };
  const std::span code(function.instructions);
  std::set<int> starts;
  for (const auto& [name, label_index] : function.labels) starts.insert(label_index);
  std::vector<Loop> loops;
  for (int index = static_cast<int>(code.size()) - 1; index > 0; --index) {
    if (code[index].opcode != "bra") continue;
    const Loop loop{function.labels.at(code[index].operands[0].name),
                    code[index].guard ? index + 1 : index, !code[index].guard};
    if (loop.first < loop.end - 1 && code[loop.end - 1].opcode == "bra" &&
        code[loop.end - 1].guard &&
        starts.upper_bound(loop.first) == starts.lower_bound(loop.end) &&
        std::ranges::none_of(code.first(loop.end - 1).subspan(loop.first), is_control_flow))
      loops.push_back(loop);
  }
  return loops;
}

}  // namespace

std::vector<InstructionRange> find_unrolled_loops(Function function) {
  std::vector<InstructionRange> ranges;
  for (const Loop& loop : find_single_block_loops(function)) {
    const Body body = Body(function.instructions).first(loop.end).subspan(loop.first);
    if (is_short_enough(body) &&
        find_loop_counter(body, InductionAnalysis(body), loop.branches_out))
      ranges.push_back({loop.first, loop.end + (loop.branches_out ? 1 : 0)});
  }
  return ranges;
}

void unroll_loops(Function& function) {
  const std::vector<Loop> loops = find_single_block_loops(function);
  if (loops.empty()) return;
  const std::set<std::string> varying = find_varying_registers(function);
  for (const Loop& loop : loops) unroll_loop(function, loop, varying);
}

}  // namespace wg::ptx
