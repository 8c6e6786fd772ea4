#include "ptx/instrument.hpp"

#include <algorithm>
#include <cstddef>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "platform/files.hpp"
#include "ptx/registers.hpp"

namespace wg::ptx {
namespace {

static_assert(sizeof(LogRecord) == 16 && sizeof(LogHeader) % 16 == 0, "as log_access.ptx has it");

// Removes the suffix that the parser adds to a name in an inner scope.
std::string strip_scope_suffix(const std::string& name) { return name.substr(0, name.find('#')); }

std::string get_state_space(const Instruction& access) {
  if (access.has_modifier("shared::cta")) return "shared";
  for (const char* space : {"global", "shared", "const", "local"}) {
    if (access.has_modifier(space)) return space;
  }
  return "";
}

class Instrumenter {
 public:
  explicit Instrumenter(const Module& module) : module_(module) {}

  void log_access(const Instruction& access, std::size_t site) {
    const std::string space = get_state_space(access);
    const Operand* address = find_address_operand(access);
    if (space == "local" || address == nullptr) return;
    std::string code = emit_generic_address(access, *address, space) + "activemask.b32 %wg_mask;\n";
    // Lanes that execute the instruction but make no request are removed from the mask.
    if (access.guard || space.empty()) {
      code += space.empty() ? "isspacep.local %wg_p, %wg_address;\nnot.pred %wg_p, %wg_p;\n"
                            : "setp.eq.u32 %wg_p, 0, 0;\n";
      if (access.guard) {
        code +=
            std::format("selp.u32 %wg_a, 1, 0, %wg_p;\nsetp.ne.and.u32 %wg_p, %wg_a, 0, {}{};\n",
                        access.guard->negated ? "!" : "", strip_scope_suffix(access.guard->name));
      }
      code += "vote.sync.ballot.b32 %wg_mask, %wg_p, %wg_mask;\nand.pred %wg_on, %wg_on, %wg_p;\n";
    }
    insert_code(access, code + replace_all(append_code_, "SITE_NUMBER", std::to_string(site)));
  }

  // A variable is in scope wherever an instruction references it, or a variable whose initialiser
  // points to it.
  void log_symbol(const std::string& symbol, std::size_t index) {
    const auto variable = std::ranges::find(module_.variables, symbol, &Variable::name);
    if (variable == module_.variables.end()) return;
    const std::string code = std::format(
        "cvta.{}.u64 %wg_address, {};\n@%wg_on st.global.u64 [%wg_log+{}], %wg_address;\n",
        variable->space, strip_scope_suffix(symbol), index * sizeof(u64));
    // An initialiser references only variables declared before it.
    std::set<std::string> referrers{symbol};
    for (const Variable& later : std::span(variable, module_.variables.end())) {
      for (const auto& [offset, target] : later.addresses) {
        if (referrers.contains(target)) referrers.insert(later.name);
      }
    }
    const auto is_referrer = [&](const Operand& operand) {
      return referrers.contains(operand.name);
    };
    for (const Function& function : module_.functions) {
      for (const Instruction& instruction : function.instructions) {
        if (std::ranges::any_of(instruction.operands, is_referrer)) insert_code(instruction, code);
      }
    }
  }

  [[nodiscard]] std::string apply_insertions(std::string_view text) {
    const auto header = text.find(".address_size");
    if (header == std::string_view::npos)
      throw_error(ErrorKind::unsupported, "the PTX does not state its address size");
    insertions_[text.find('\n', header)] += std::format("\n.visible .global .align 8 .b8 {}[{}];",
                                                        kLogControlSymbol, sizeof(LogControl));
    std::string result;
    std::size_t copied_end = 0;
    for (const auto& [offset, code] : insertions_) {
      result.append(text.substr(copied_end, offset - copied_end)).append(code);
      copied_end = offset;
    }
    return result.append(text.substr(copied_end));
  }

 private:
  void insert_code(const Instruction& before, const std::string& code) {
    insertions_[before.text_offset] += prologue_ + code + "}\n";
  }

  [[nodiscard]] int get_register_bits(const Instruction& instruction,
                                      const std::string& name) const {
    const Function* enclosing = nullptr;
    for (const Function& function : module_.functions) {
      if (function.has_body && function.text_offset <= instruction.text_offset)
        enclosing = &function;
    }
    return enclosing != nullptr ? enclosing->get_register_bits(name) : 0;
  }

  // Returns code that puts the generic address in %wg_address.
  [[nodiscard]] std::string emit_generic_address(const Instruction& access, const Operand& address,
                                                 const std::string& space) const {
    const std::string base = address.name.empty() ? "0" : strip_scope_suffix(address.name);
    // A 32-bit base may be negative until the offset is added.
    std::string code =
        get_register_bits(access, address.name) == 32
            ? std::format("add.s32 %wg_a, {}, {};\ncvt.u64.u32 %wg_address, %wg_a;\n", base,
                          address.value)
            : std::format("mov.u64 %wg_address, {};\nadd.s64 %wg_address, %wg_address, {};\n", base,
                          address.value);
    const auto variable = std::ranges::find(module_.variables, address.name, &Variable::name);
    const std::string& source_space = variable != module_.variables.end() ? variable->space : space;
    return source_space.empty()
               ? code
               : code + std::format("cvta.{}.u64 %wg_address, %wg_address;\n", source_space);
  }

  const Module& module_;
  std::string prologue_{get_embedded_file("kernels/support/log_begin.ptx")};
  std::string append_code_ =
      replace_all(replace_all(std::string(get_embedded_file("kernels/support/log_access.ptx")),
                              "COUNTS_OFFSET", std::to_string(offsetof(LogHeader, counts))),
                  "RECORDS_OFFSET", std::to_string(sizeof(LogHeader)));
  std::map<std::size_t, std::string> insertions_;  // by offset in the text
};

}  // namespace

std::string instrument_ptx(std::string_view text, const Module& module,
                           std::span<const Instruction> sites,
                           std::span<const std::string> symbols) {
  Instrumenter instrumenter(module);
  for (std::size_t i = 0; i < symbols.size(); ++i) instrumenter.log_symbol(symbols[i], i);
  for (std::size_t i = 0; i < sites.size(); ++i) instrumenter.log_access(sites[i], i);
  return instrumenter.apply_insertions(text);
}

}  // namespace wg::ptx
