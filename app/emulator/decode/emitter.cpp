#include "emulator/decode/emitter.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "base/text.hpp"
#include "emulator/decode/float_formats.hpp"
#include "emulator/lanewise.hpp"
#include "ptx/symbols.hpp"

namespace wg {

using ptx::Operand;

namespace {

constexpr u32 kMultiprocessorCount = 132;  // of an H100

// The CUDA feature that `instruction` belongs to, under a name that a student would recognise.
const char* describe_feature(const ptx::Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  if (is_one_of(opcode, {"tex", "tld4", "txq", "suld", "sust", "sured", "suq"}))
    return " (textures and surfaces)";
  if (is_one_of(opcode, {"wmma", "mma", "wgmma", "tcgen05", "ldmatrix", "stmatrix", "movmatrix"}))
    return " (tensor cores)";
  if (opcode == "cp") return " (tensor or reducing asynchronous copies)";
  if (opcode == "mapa" || instruction.get_mnemonic().contains("cluster"))
    return " (thread block clusters)";
  return "";
}

}  // namespace

std::string get_part_type(std::string_view type) {
  return std::string(type.substr(0, type.find('x')));
}

bool is_float_type(std::string_view type) {
  return is_one_of(get_part_type(type), {"f32", "f64"}) || find_narrow_type(get_part_type(type));
}

void Emitter::begin_function(const ptx::Function& function, std::map<std::string, i64> frame) {
  function_ = &function;
  frame_ = std::move(frame);
  registers_.clear();
}

void Emitter::begin_instruction(const ptx::Instruction& instruction) {
  instruction_ = &instruction;
  modifiers_ = instruction.modifiers;
  operands_consumed_.assign(instruction.operands.size(), false);
  guard_ = instruction.guard ? get_named_register(instruction.guard->name) : Register{};
  is_guard_negated_ = instruction.guard && instruction.guard->negated;
  if (instruction.guard && guard_.bits != 1) throw_unsupported();
}

void Emitter::end_instruction() const {
  if (!modifiers_.empty() || std::ranges::contains(operands_consumed_, false)) throw_unsupported();
}

void Emitter::throw_unsupported(std::string_view feature) const {
  const std::string description =
      feature.empty() ? std::format("the instruction {}{}", instruction_->get_mnemonic(),
                                    describe_feature(*instruction_))
                      : std::string(feature);
  throw Error({.kind = ErrorKind::unsupported,
               .line = instruction_->line,
               .message = "the emulator does not model " + description,
               .unsupported_feature = description});
}

const Operand& Emitter::consume_operand(std::size_t index) {
  if (!has_operand(index)) throw_unsupported();
  operands_consumed_[index] = true;
  return instruction_->operands[index];
}

bool Emitter::consume_modifier(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::string Emitter::consume_any_modifier(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers) {
    if (consume_modifier(modifier)) return std::string(modifier);
  }
  return "";
}

std::string Emitter::consume_type() {
  const auto found = std::ranges::find_if(
      modifiers_, [](const std::string& modifier) { return ptx::get_type_bits(modifier) > 0; });
  if (found == modifiers_.end()) throw_unsupported();
  std::string type = *found;
  modifiers_.erase(found);
  return type;
}

void Emitter::consume_remainder() {
  modifiers_.clear();
  operands_consumed_.assign(operands_consumed_.size(), true);
}

Register Emitter::allocate_temporary(int bits) {
  constexpr u32 kMaxRegisterWords = 1 << 23;
  if (program_.register_words > kMaxRegisterWords)
    throw_error(ErrorKind::limit, "the compiled kernel is too long to emulate; unroll less");
  if (bits == 1) {
    if (next_predicate_ % kWarpSize == 0)
      next_predicate_ = std::exchange(program_.register_words, program_.register_words + kWarpSize);
    return {next_predicate_++, 1};
  }
  const u32 word = program_.register_words;
  program_.register_words += bits == 64 ? 2 * kWarpSize : kWarpSize;
  return {word, static_cast<u8>(bits == 64 ? 64 : 32)};
}

Register Emitter::add_constant(Constant value, int bits) {
  const bool is_cacheable = value.kind == Constant::Kind::literal;
  if (is_cacheable && literals_.contains({value.value, bits}))
    return literals_[{value.value, bits}];
  value.destination = allocate_temporary(bits);
  if (is_cacheable) literals_[{value.value, bits}] = value.destination;
  program_.constants.push_back(value);
  return value.destination;
}

Register Emitter::get_named_register(const std::string& name) {
  Register& cached = registers_[name];
  if (const int bits = name == "carry#" ? 32 : function_->get_register_bits(name);
      !cached && bits > 0)
    cached = allocate_temporary(bits);
  return cached;
}

Register Emitter::get_special_register(const std::string& name) {
  using enum SpecialRegister::Kind;
  if (name == "WARP_SZ") return add_literal(kWarpSize, 32);
  if (is_one_of(name, {"%clock", "%clock64", "%globaltimer", "%globaltimer_lo"})) {
    // A clock operation ends its lanes' turn, which brings the warp's step count up to date.
    add_op(Op::Kind::clock);
    return add_op(Op::Kind::clock).out[0] = allocate_temporary(64);
  }
  if (name == "%nsmid") return add_literal(kMultiprocessorCount, 32);
  if (name == "%smid") return emit_multiprocessor_id();
  if (const std::string_view symbol = ptx::get_implicit_symbol(name); !symbol.empty()) {
    const Register address = emit_symbol_address({.name = std::string(symbol)}, 64);
    if (symbol != ptx::kGridWorkspaceSymbol) return address;
    // The two registers hold the halves of an address that is null unless the launch is
    // cooperative.
    return emit_compute(make_lanewise<u32, u32, u32>(std::multiplies()), 32,
                        {emit_part(*this, address, name == "%envreg1" ? 1 : 0, 32),
                         get_special_register("%cooperative#")});
  }
  if (name.starts_with("%lanemask_")) {
    const Register lane = get_special_register("%laneid");
    const std::map<std::string, Handler> masks = {
        {"eq", make_lanewise<u32, u32>([](u32 l) { return 1U << (l & 31); })},
        {"lt", make_lanewise<u32, u32>([](u32 l) { return (1U << (l & 31)) - 1; })},
        {"le", make_lanewise<u32, u32>([](u32 l) { return (2U << (l & 31)) - 1; })},
        {"ge", make_lanewise<u32, u32>([](u32 l) { return ~0U << (l & 31); })},
        {"gt", make_lanewise<u32, u32>([](u32 l) { return ~1U << (l & 31); })}};
    if (masks.contains(name.substr(10))) return emit_compute(masks.at(name.substr(10)), 32, {lane});
  }
  static const std::map<std::string, SpecialRegister::Kind> kKinds = {
      {"%tid", thread},
      {"%ctaid", block},
      {"%ntid", block_size},
      {"%nctaid", grid_size},
      {"%laneid", lane},
      {"%warpid", warp},
      {"%cooperative#", is_cooperative},
      {"%dynamic_smem_size", dynamic_shared}};
  const auto kind = kKinds.find(name.substr(0, name.find('.')));
  if (kind == kKinds.end()) {
    throw_unsupported(name.contains("cluster") ? "thread block clusters"
                                               : "the special register " + name);
  }
  Register& cached = specials_[name];
  if (!cached) {
    cached = allocate_temporary(32);
    program_.special_registers.push_back({cached, kind->second,
                                          name.ends_with(".y")   ? 1
                                          : name.ends_with(".z") ? 2
                                                                 : 0});
  }
  return cached;
}

// Blocks are assigned to the multiprocessors in turn, which is one of the orders that CUDA allows.
Register Emitter::emit_multiprocessor_id() {
  Register block = get_special_register("%ctaid.z");
  for (const std::string axis : {"y", "x"}) {
    block = emit_compute(
        make_lanewise<u32, u32, u32, u32>([](u64 outer, u32 size, u32 index) {
          return (outer * size + index) % kMultiprocessorCount;
        }),
        32,
        {block, get_special_register("%nctaid." + axis), get_special_register("%ctaid." + axis)});
  }
  return block;
}

int Emitter::find_variable(std::string_view symbol) const {
  const auto found = std::ranges::find(variables_, symbol, &Variable::symbol);
  return found == variables_.end() ? -1 : static_cast<int>(found - variables_.begin());
}

int Emitter::find_kernel_parameter(const Operand& address) const {
  const auto found = std::ranges::find(function_->parameters, address.name, &ptx::Variable::name);
  return function_->is_entry && found != function_->parameters.end()
             ? static_cast<int>(found - function_->parameters.begin())
             : -1;
}

Register Emitter::emit_symbol_address(const Operand& operand, int bits) {
  if (const auto local = frame_.find(operand.name); local != frame_.end()) {
    const int parameter = find_kernel_parameter(operand);
    if (parameter >= 0 &&
        !std::ranges::contains(program_.parameters_in_frame, parameter, &FrameCopy::from)) {
      program_.parameters_in_frame.push_back(
          {parameter, local->second, get_parameter_bytes(parameter)});
    }
    Op& op = add_op(Op::Kind::frame_address);
    op.immediate = local->second + static_cast<i32>(operand.value);
    return op.out[0] = allocate_temporary(64);
  }
  const int index = find_variable(operand.name);
  if (index < 0) throw_unsupported();
  return add_constant(
      {.kind = variables_[index].space == Space::shared ? Constant::Kind::shared_address
                                                        : Constant::Kind::address,
       .value = static_cast<u64>(operand.value),
       .index = index},
      bits);
}

Register Emitter::read_operand(const Operand& operand, std::string_view type) {
  const int bits = ptx::get_type_bits(type);
  u64 value = operand.value;
  switch (operand.kind) {
    case Operand::Kind::float64:
      if (type == "f32")
        value = std::bit_cast<u32>(static_cast<float>(std::bit_cast<double>(value)));
      return add_literal(value, bits);
    case Operand::Kind::float32:
      if (type == "f64")
        value =
            std::bit_cast<u64>(static_cast<double>(std::bit_cast<float>(static_cast<u32>(value))));
      return add_literal(value, bits);
    case Operand::Kind::integer:
      if (type == "f32") value = std::bit_cast<u32>(static_cast<float>(operand.value));
      if (type == "f64") value = std::bit_cast<u64>(static_cast<double>(operand.value));
      return add_literal(value, bits);
    case Operand::Kind::name: break;
    default: throw_unsupported();
  }
  Register source = get_named_register(operand.name);
  if (!source)
    source = operand.name.starts_with('%') || operand.name == "WARP_SZ"
                 ? get_special_register(operand.name)
                 : emit_symbol_address(operand, bits);
  if ((source.bits == 1) != (bits == 1)) throw_unsupported();
  if (operand.negated) return emit_not(*this, source);
  return (source.bits == 64) == (bits == 64) ? source : emit_copy(*this, source, bits);
}

Register Emitter::get_destination(const Operand& operand, int bits) {
  if (operand.name == "_") return allocate_temporary(bits);
  const Register target = get_named_register(operand.name);
  if (!target || (target.bits == 1) != (bits == 1) || target.bits < bits) throw_unsupported();
  return target;
}

Op& Emitter::add_op(Op::Kind kind) {
  const Op op{.kind = kind,
              .guard_negated = is_guard_negated_,
              .guard = guard_,
              .line = instruction_->line};
  last_temporary_ = 0;
  return program_.ops.emplace_back(op);
}

void Emitter::emit_conditional(Register condition, std::function_ref<void()> emit) {
  const Register outer_guard = std::exchange(guard_, {});
  const bool was_negated = std::exchange(is_guard_negated_, false);
  if (outer_guard)
    condition = emit_logic(*this, "and", condition,
                           was_negated ? emit_not(*this, outer_guard) : outer_guard);
  guard_ = condition;
  last_temporary_ = 0;
  emit();
  last_temporary_ = 0;
  guard_ = outer_guard;
  is_guard_negated_ = was_negated;
}

Register Emitter::emit_compute(Handler handler, int bits, std::initializer_list<Register> inputs) {
  if (handler == nullptr) throw_unsupported();
  Op& op = add_op(Op::Kind::compute);
  op.handler = handler;
  std::ranges::copy(inputs, op.in.begin());
  op.out[0] = allocate_temporary(bits);
  last_temporary_ = op.out[0].word;
  return op.out[0];
}

void Emitter::assign_result(const Operand& operand, Register value, bool is_signed) {
  assign_register(get_destination(operand, value.bits), value, is_signed);
}

void Emitter::assign_register(Register target, Register value, bool is_signed) {
  if (value.word != last_temporary_ || value.bits != target.bits)
    emit_copy(*this, value, target.bits, is_signed);
  program_.ops.back().out[0] = target;
  last_temporary_ = 0;
}

void emit_trap(Emitter& emitter, Register condition, std::string_view message) {
  const auto add_trap = [&] {
    std::vector<std::string>& messages = emitter.get_program().trap_messages;
    if (!std::ranges::contains(messages, message)) messages.emplace_back(message);
    emitter.add_op(Op::Kind::trap).target =
        static_cast<int>(std::ranges::find(messages, message) - messages.begin());
  };
  if (condition) {
    emitter.emit_conditional(condition, add_trap);
  } else {
    add_trap();
  }
}

}  // namespace wg
