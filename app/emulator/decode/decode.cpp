// Lays out each function's frame and control flow, and dispatches other instructions to their
// family's decoder.
#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "emulator/decode/emitter.hpp"
#include "emulator/listing.hpp"
#include "launch/bind.hpp"
#include "ptx/expand.hpp"
#include "ptx/passes/passes.hpp"
#include "ptx/registers.hpp"
#include "ptx/stack_usage.hpp"
#include "ptx/symbols.hpp"

namespace wg {
namespace {

struct Frame {
  std::map<std::string, i64> offsets;
  i64 bytes = 0;
};

// Each call's arguments have unique names but are dead after the call, so all calls share one frame
// region.
Frame compute_frame_layout(const ptx::Function& function) {
  Frame frame;
  const auto allocate_variable = [&](const ptx::Variable& variable, i64& end) {
    end = round_up(end, std::max<i64>(variable.alignment, 1));
    frame.offsets[variable.name] = std::exchange(end, end + variable.bytes);
    frame.bytes = std::max(frame.bytes, round_up(end, 16));
  };
  i64 end = 0;
  for (const auto* declared : {&function.results, &function.parameters, &function.locals}) {
    for (const ptx::Variable& variable : *declared) {
      if (variable.space == "local" || !variable.name.contains('#'))
        allocate_variable(variable, end);
    }
  }
  std::map<std::string, i64> scope_ends;
  for (const ptx::Variable& variable : function.locals) {
    if (frame.offsets.contains(variable.name)) continue;
    allocate_variable(
        variable,
        scope_ends.try_emplace(variable.name.substr(variable.name.find('#')), end).first->second);
  }
  if (frame.bytes > limits::kMaxThreadStackBytes) {
    throw_error(ErrorKind::limit, "a thread's local memory is limited to {} bytes",
                format_integer(limits::kMaxThreadStackBytes));
  }
  return frame;
}

bool is_recursive(const ptx::Function& function) {
  return std::ranges::any_of(function.instructions, [&](const ptx::Instruction& instruction) {
    return instruction.opcode == "call" &&
           std::ranges::contains(instruction.operands, function.name, &ptx::Operand::name);
  });
}

// Why the hardware's count may differ from the emulator's at `access`; empty if it does not.
const char* get_caveat(const ptx::Instruction& access, bool diverges_in_calls) {
  if (is_one_of(access.opcode, {"wmma", "ldmatrix", "stmatrix"})) {
    return "A matrix is shown moving in tiles of 8 rows. The assembler may combine them, or choose "
           "other instructions.";
  }
  if (access.opcode == "cp") {
    return "This asynchronous copy is shown as loads and stores of the thread that starts it. The "
           "GPU makes it one instruction, which its counters list apart.";
  }
  if (ptx::is_compound_access(access)) {
    return "This barrier is shown as an atomic and as loads that wait for it. The GPU has "
           "instructions for it, which its counters list apart.";
  }
  if (access.after_break) {
    return "This comes just before a break or return inside a loop. The GPU may run it once for "
           "each pass at which some lane leaves, so it can count more requests than shown.";
  }
  if (is_one_of(access.opcode, {"atom", "red"}) && access.get_mnemonic().contains(".shared")) {
    return "The GPU turns some shared atomics into a loop of loads and retries, which its counters "
           "add to shared loads.";
  }
  if (access.has_modifier(ptx::kAsyncCopyModifier)) {
    return "An asynchronous copy is shown as a load and a store. The GPU makes it one instruction, "
           "which its counters list apart.";
  }
  if (access.unrolling == ptx::Unrolling::may_merge) {
    return "If the assembler unrolls this loop, it may merge these shared accesses into fewer, "
           "wider ones. Write #pragma unroll above the loop to see that here.";
  }
  if (access.in_conflicting_branches) {
    return "Several branches load this shared word or its neighbours, and we cannot tell which of "
           "those loads the assembler merges or drops.";
  }
  if (access.unrolling == ptx::Unrolling::maybe_divergent) {
    return "Lanes may make different numbers of passes of this loop, and we cannot tell whether "
           "the assembler unrolls it further. That decides which lanes run together.";
  }
  return diverges_in_calls
             ? "Lanes that part in a recursion, or in a call through a pointer, may not meet again "
               "at once, so the GPU can count more requests than shown."
             : "";
}

class Decoder {
 public:
  Decoder(const ptx::Module& module, const std::vector<Variable>& variables, ptx::PassSet passes)
      : module_(module), passes_(passes), emitter_(program_, variables) {
    program_.has_independent_scheduling = module.compute_capability >= 70;
    const std::vector<i64> offsets = compute_shared_offsets(variables);
    for (std::size_t i = 0; i < variables.size(); ++i) {
      if (variables[i].space == Space::shared) shared_offsets_[variables[i].symbol] = offsets[i];
    }
  }

  std::vector<ListedFunction>* listing = nullptr;  // if set, it receives each function

  Program decode_kernel(const std::string& entry) {
    const ptx::Function* kernel = module_.find_function(entry);
    if (kernel == nullptr)
      throw_error(ErrorKind::unsupported, "the compiled code has no kernel {}", entry);
    program_.frame_bytes = compute_frame_layout(*kernel).bytes;
    std::map<const ptx::Function*, int> entries;
    callees_.emplace_back(kernel, 0);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
    for (std::size_t next = 0; next < callees_.size(); ++next) {
      const auto [function, line] = callees_[next];
      if (entries.try_emplace(function, emitter_.get_next_op_index()).second)
        decode_function(*function, line);
    }
    for (std::size_t i = 0; i < program_.calls.size(); ++i)
      program_.calls[i].entry = entries[callees_[i + 1].first];
    if (!diagnostics_.empty()) {
      Diagnostic combined = diagnostics_[0];
      for (const Diagnostic& diagnostic : std::span(diagnostics_).subspan(1)) {
        combined.message += "; nor, on line ";
        combined.line_references.push_back({combined.message.size(), diagnostic.line});
        combined.message +=
            std::format("{}, {}", diagnostic.line,
                        diagnostic.unsupported_feature.empty() ? diagnostic.message
                                                               : diagnostic.unsupported_feature);
      }
      throw Error(combined);
    }
    return std::move(program_);
  }

 private:
  // Searching the whole module takes time, so it is done only for a function that needs it.
  [[nodiscard]] std::vector<const ptx::Function*> find_pointer_targets(
      const ptx::Function& caller) const {
    if (std::ranges::none_of(caller.instructions, [&](const ptx::Instruction& instruction) {
          return ptx::is_indirect_call(instruction, caller);
        }))
      return {};
    std::set<std::string> in_initializers;
    for (const Variable& variable : emitter_.get_variables()) {
      for (const auto& [offset, symbol] : variable.addresses) in_initializers.insert(symbol);
    }
    return ptx::find_indirect_call_targets(module_, std::move(in_initializers));
  }

  // Library code has no line in the user's source, so it uses `caller_line`.
  void decode_function(ptx::Function function, int caller_line) {
    ptx::expand_async_copies(function);
    const bool has_indirect_calls =
        ptx::expand_indirect_calls(function, module_, find_pointer_targets(function));
    ptx::normalize_control_flow(function);
    ptx::run_passes(function, {module_.compute_capability, shared_offsets_}, passes_);
    const std::size_t first_site = program_.sites.size();
    frame_ = compute_frame_layout(function);
    emitter_.begin_function(function, frame_.offsets);
    add_local_variables(function);
    live_register_bytes_ = ptx::find_live_bytes_at_calls(function);
    std::vector<int> starts;
    std::vector<std::pair<int, std::string>> branches;
    for (ptx::Instruction& instruction : function.instructions) {
      if (instruction.line == 0) instruction.line = caller_line;
      starts.push_back(emitter_.get_next_op_index());
      const auto decoded = try_invoke([&] { decode_instruction(instruction, function.is_entry); });
      if (decoded && instruction.opcode == "bra")
        branches.emplace_back(emitter_.get_next_op_index() - 1, instruction.operands[0].name);
      if (!decoded && diagnostics_.size() < 4 &&
          !std::ranges::contains(diagnostics_, decoded.error().line, &Diagnostic::line)) {
        diagnostics_.push_back(decoded.error());
      }
    }
    for (const auto& [op, label] : branches)
      program_.ops[op].target = starts[function.labels.at(label)];
    const bool diverges_in_calls = has_indirect_calls || is_recursive(function);
    for (Site& site : std::span(program_.sites).subspan(first_site))
      site.caveat = get_caveat(site.instruction, diverges_in_calls);
    starts.push_back(static_cast<int>(program_.ops.size()));
    if (listing != nullptr) listing->push_back({std::move(function), std::move(starts)});
  }

  // Variables beyond kLocalVariableCount get no index, and are checked against the whole stack.
  void add_local_variables(const ptx::Function& function) {
    local_variable_indices_.clear();
    for (const ptx::LocalVariable& variable : ptx::find_local_variables(function)) {
      if (std::ssize(program_.local_variables) == kLocalVariableCount) break;
      const i64 depot_offset = frame_.offsets.at(variable.depot);
      local_variable_indices_[variable.begin] = static_cast<int>(program_.local_variables.size());
      program_.local_variables.push_back(
          {depot_offset + variable.begin, depot_offset + variable.end});
    }
  }

  // add.u64 d, %SP, offset. Returns false for any other instruction.
  bool decode_local_variable_address() {
    const std::optional<i64> offset = ptx::get_local_variable_offset(emitter_.get_instruction());
    if (!offset || !local_variable_indices_.contains(*offset)) return false;
    emitter_.consume_modifier("u64");
    emitter_.consume_operand(1);
    emitter_.consume_operand(2);
    const Register address = emitter_.allocate_temporary(64);
    Op& op = emitter_.add_op(Op::Kind::frame_address);
    op.target = local_variable_indices_.at(*offset);
    op.immediate = program_.local_variables[op.target].begin;
    op.out[0] = address;
    emitter_.assign_result(emitter_.consume_operand(0), address);
    return true;
  }

  void decode_instruction(const ptx::Instruction& instruction, bool in_kernel) {
    emitter_.begin_instruction(instruction);
    const std::string& opcode = instruction.opcode;
    if (opcode == ptx::kUnparsedOpcode)
      throw Error(ErrorKind::unsupported, instruction.line, instruction.operands[0].name);
    if (is_one_of(opcode, {"trap", "brkpt"})) {
      emit_trap(emitter_, {}, explain_trap());
    } else if (is_one_of(opcode, {"bra", "call", "ret", "exit"})) {
      emitter_.consume_modifier("uni");
      if (opcode == "bra") emitter_.consume_operand(0);
      if (opcode == "call") {
        decode_call();
      } else {
        emitter_.add_op(opcode == "bra"                 ? Op::Kind::branch
                        : opcode == "ret" && !in_kernel ? Op::Kind::ret
                                                        : Op::Kind::exit);
      }
    } else if (!decode_local_variable_address() && !decode_access(emitter_) &&
               !decode_move(emitter_) && !decode_convert(emitter_) && !decode_compare(emitter_) &&
               !decode_async(emitter_) && !decode_collective(emitter_) &&
               !decode_matrix(emitter_) && !decode_texture_access(emitter_) &&
               !decode_fence(emitter_) && !decode_bits(emitter_) && !decode_float(emitter_)) {
      decode_integer(emitter_);
    }
    emitter_.end_instruction();
  }

  const char* explain_trap() {
    if (emitter_.consume_modifier(ptx::kStrayCallModifier)) {
      return "It calls through a pointer to no __device__ function of that type. An address that "
             "the host takes is that of host code, and so is the virtual function table of an "
             "object that the host constructs: take the address, or construct the object, in a "
             "kernel.";
    }
    return emitter_.get_instruction().is_library &&
                   emitter_.find_variable(ptx::kGridWorkspaceSymbol) >= 0
               ? "A library function traps, as grid.sync() does unless the kernel is launched with "
                 "cudaLaunchCooperativeKernel."
               : "";
  }

  [[nodiscard]] i64 get_frame_offset(const ptx::Operand& operand) const {
    if (!frame_.offsets.contains(operand.name)) emitter_.throw_unsupported();
    return frame_.offsets.at(operand.name);
  }

  // call (results), function, (arguments)
  void decode_call() {
    const bool has_results = emitter_.consume_operand(0).kind == ptx::Operand::Kind::list;
    const std::string& name = emitter_.consume_operand(has_results ? 1 : 0).name;
    const std::size_t arguments_index = has_results ? 2 : 1;
    const auto results =
        has_results ? emitter_.consume_operand(0).items : std::vector<ptx::Operand>();
    const auto arguments = emitter_.has_operand(arguments_index)
                               ? emitter_.consume_operand(arguments_index).items
                               : std::vector<ptx::Operand>();
    const ptx::Function* callee = module_.find_function(name);
    if (callee == nullptr) {
      if (decode_system_call(emitter_, name, results, arguments)) return;
      emitter_.throw_unsupported(
          name.starts_with('%')
              ? "a function pointer or a virtual call that is set up outside the kernel"
          : name.contains("cuda") ? "dynamic parallelism: a kernel calls " + name
                                  : "calls to " + name);
    }
    if (callee->is_entry || arguments.size() != callee->parameters.size() ||
        results.size() > callee->results.size())
      emitter_.throw_unsupported();
    const Frame frame = compute_frame_layout(*callee);
    Call call{.caller_frame_bytes = frame_.bytes,
              .callee_frame_bytes = frame.bytes,
              .callee_local_bytes = ptx::count_local_bytes(*callee),
              .live_register_bytes = live_register_bytes_[&emitter_.get_instruction()]};
    const auto make_frame_copy = [&](const ptx::Operand& caller_operand,
                                     const ptx::Variable& callee_variable) {
      if (get_frame_offset(caller_operand) + callee_variable.bytes > frame_.bytes)
        emitter_.throw_unsupported();
      return FrameCopy{get_frame_offset(caller_operand), frame.offsets.at(callee_variable.name),
                       callee_variable.bytes};
    };
    for (std::size_t i = 0; i < arguments.size(); ++i)
      call.arguments.push_back(make_frame_copy(arguments[i], callee->parameters[i]));
    for (std::size_t i = 0; i < results.size(); ++i) {
      FrameCopy& result_copy =
          call.results.emplace_back(make_frame_copy(results[i], callee->results[i]));
      std::swap(result_copy.from, result_copy.to);
    }
    emitter_.add_op(Op::Kind::call).target = static_cast<int>(program_.calls.size());
    program_.calls.push_back(std::move(call));
    callees_.emplace_back(callee, emitter_.get_instruction().line);
  }

  const ptx::Module& module_;
  ptx::PassSet passes_;
  Program program_;
  Emitter emitter_;
  Frame frame_;
  std::map<i64, int> local_variable_indices_;  // by offset in the current function's depot
  std::map<const ptx::Instruction*, i64> live_register_bytes_;  // by call
  std::map<std::string, i64> shared_offsets_;
  std::vector<std::pair<const ptx::Function*, int>> callees_;  // the kernel, then one for each call
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace

bool Program::has_special_register(SpecialRegister::Kind kind, int axis) const {
  return std::ranges::any_of(special_registers, [&](const SpecialRegister& special) {
    return special.kind == kind && special.axis == axis;
  });
}

Program decode_program(const ptx::Module& module, const std::string& entry,
                       const std::vector<Variable>& variables, ptx::PassSet passes) {
  return Decoder(module, variables, passes).decode_kernel(entry);
}

ProgramListing decode_listing(const ptx::Module& module, const std::string& entry,
                              const std::vector<Variable>& variables, ptx::PassSet passes) {
  ProgramListing listing;
  Decoder decoder(module, variables, passes);
  decoder.listing = &listing.functions;
  listing.program = decoder.decode_kernel(entry);
  return listing;
}

}  // namespace wg
