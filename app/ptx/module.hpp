// The syntax tree of a PTX module; instructions are not interpreted here.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/numbers.hpp"

namespace wg::ptx {

struct Operand {
  enum class Kind : u8 { name, integer, float32, float64, list, address };
  Kind kind = Kind::name;
  std::string name;            // a register, variable or label; an address's base
  i64 value = 0;               // a literal's bits, or the offset added to `name`
  bool negated = false;        // !%p1
  std::vector<Operand> items;  // {a, b}, (a, b) and a|b; the coordinates of [texture, {x, y}]
};

// How ptxas unrolls the loop that contains an access.
enum class Unrolling : u8 {
  none,
  divergent,        // lanes have different trip counts, so run different unrolled copies
  maybe_divergent,  // the same if unrolled: the loop is near the size limit
  may_merge,        // if unrolled, shared accesses of successive iterations are adjacent
};

// When one lane executes an atomic for the entire warp.
enum class Combining : u8 { never, full_warps, always };

struct Instruction {
  std::string opcode;
  std::vector<std::string> modifiers;  // without their dots
  std::vector<Operand> operands;
  std::optional<Operand> guard;
  int line = 0;  // in the user's source, after following inlined calls outwards
  int column = 0;
  std::size_t text_offset = 0;  // in the PTX
  bool is_library = false;      // its innermost .loc is not in the user's source

  // Set by the passes that model ptxas.
  bool merged = false;                   // merged from several narrower accesses
  bool after_break = false;              // on one of several exit paths of a loop
  bool in_conflicting_branches = false;  // another branch loads this or an adjacent shared word
  std::array<i64, 2> unused_bytes{};     // at either end of a merged load
  Unrolling unrolling = Unrolling::none;
  Combining combining = Combining::never;

  [[nodiscard]] bool has_modifier(std::string_view modifier) const;
  [[nodiscard]] std::string get_mnemonic() const;
};

struct Variable {
  std::string name;
  std::string space;  // global, const, shared, local or param
  i64 bytes = 0;
  i64 alignment = 1;
  std::vector<u8> initialiser;
  std::vector<std::pair<i64, std::string>> addresses;
};

struct Function {
  std::string name;
  bool is_entry = false;
  bool has_body = false;
  std::size_t text_offset = 0;
  std::vector<Variable> parameters;
  std::vector<Variable> results;
  std::vector<Variable> locals;          // .local and .param, declared in the body
  std::map<std::string, int> registers;  // bits by name; `%r<9>` is held as `%r<`
  std::map<std::string, int> labels;
  std::map<std::string, std::vector<std::string>> branch_tables;
  std::vector<Instruction> instructions;
  i64 max_block_threads = 0;  // from __launch_bounds__; 0 if it has none

  [[nodiscard]] int get_register_bits(const std::string& register_name) const;  // 0 if undeclared
};

struct Module {
  int compute_capability = 75;  // from `.target`: 75 is 7.5
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::map<std::string, std::vector<u8>> sections;  // debug information

  [[nodiscard]] const Function* find_function(std::string_view name) const;
};

// The file name under which the user's source is compiled.
constexpr std::string_view kSourceName = "warpglass-input.cu";

// The opcode of the only instruction of a function whose body could not be parsed. The name of its
// operand is the error message. The module's other functions are unaffected.
constexpr const char* kUnparsedOpcode = "unparsed#";

// Names declared in a nested { } get a suffix, so that each name in a function is unique.
Module parse_module(std::string_view text);

// The width of `u32`, `f16x2`, `pred` and so on; 0 if `type` is not a type name.
int get_type_bits(std::string_view type);

}  // namespace wg::ptx
