#include <algorithm>
#include <bit>
#include <charconv>
#include <set>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "ptx/lexer.hpp"
#include "ptx/module.hpp"
#include "ptx/symbols.hpp"

namespace wg::ptx {
namespace {

using Kind = Operand::Kind;

bool is_number_start(std::string_view token) {
  return token == "-" || (!token.empty() && token[0] >= '0' && token[0] <= '9');
}

void append_bytes(std::vector<u8>& bytes, u64 value, int count) {
  for (int i = 0; i < count; ++i) bytes.push_back(static_cast<u8>(value >> (8 * i)));
}

// The number that `.file` assigns to the user's source. The directive follows the code that uses
// it.
i64 find_source_file_number(std::string_view text) {
  const auto name = text.rfind(std::string(kSourceName) + '"');
  const auto directive = text.rfind(".file", name);
  if (name == std::string_view::npos || directive == std::string_view::npos) return 1;
  const std::string_view rest = text.substr(directive + 5);
  return parse_integer(rest.substr(0, rest.find('"'))).value_or(1);
}

[[noreturn]] void throw_duplicate_declaration(std::string_view name) {
  throw_error(ErrorKind::unsupported, "the compiled code declares {} twice", name);
}

class Parser {
 public:
  explicit Parser(std::string_view text)
      : lexer_(text), source_file_(find_source_file_number(text)) {}

  // module: (directive | variable | function | section)*
  Module parse_declarations() {
    while (!lexer_.peek_token().empty()) {
      const std::size_t start = lexer_.get_offset();
      while (is_one_of(lexer_.peek_token(), {".visible", ".extern", ".weak", ".common"}))
        lexer_.take_token();
      const std::string_view token = lexer_.peek_token();
      if (is_one_of(token, {".version", ".address_size", ".file", ".pragma", ".alias"})) {
        lexer_.skip_line();
      } else if (lexer_.accept_token(".target")) {
        // .target sm_90a{, debug}
        const std::string_view target = lexer_.peek_token();
        if (!target.starts_with("sm_")) lexer_.throw_unexpected("a target such as sm_75");
        std::from_chars(target.data() + 3, target.data() + target.size(),
                        module_.compute_capability);
        lexer_.skip_line();
      } else if (token == ".entry" || token == ".func") {
        module_.functions.push_back(parse_function());
        module_.functions.back().text_offset = start;
      } else if (token == ".section") {
        parse_section();
      } else if (is_one_of(token, {".global", ".const", ".shared"})) {
        module_.variables.push_back(parse_variable());
        lexer_.expect_token(";");
      } else {
        lexer_.throw_unexpected("a declaration");
      }
    }
    add_implicit_variables(module_);
    return std::move(module_);
  }

 private:
  static constexpr std::size_t kMaxDepth = 64;
  using Position = std::array<i64, 3>;  // file, line, column

  struct RegisterRange {
    i64 count = 0;
    int bits = 0;
  };
  struct Scope {
    std::string suffix;
    std::set<std::string> names;
    std::map<std::string, RegisterRange> register_ranges;  // `%r<9>` is stored as `%r`
    std::size_t first_instruction = 0;
  };

  // number: '-'? (decimal | 0x hex | 0f hex8 | 0d hex16 | digits '.' digits) 'U'?
  Operand parse_number() {
    const bool negative = lexer_.accept_token("-");
    std::string_view text = lexer_.peek_token();
    if (text.ends_with('U')) text.remove_suffix(1);
    const std::string prefix = to_lower(text.substr(0, 2));
    const bool is_hex = is_one_of(prefix, {"0x", "0f", "0d"});
    Operand result{.kind = prefix == "0f"   ? Kind::float32
                           : prefix == "0d" ? Kind::float64
                                            : Kind::integer};
    u64 bits = 0;
    std::from_chars_result parsed{};
    if (text.contains('.')) {
      double floating = 0;
      parsed = std::from_chars(text.begin(), text.end(), floating);
      result.kind = Kind::float64;
      bits = std::bit_cast<u64>(floating);
    } else {
      const int base = is_hex ? 16 : prefix == "0b" ? 2 : text.starts_with('0') ? 8 : 10;
      parsed =
          std::from_chars(text.begin() + (is_hex || base == 2 ? 2 : 0), text.end(), bits, base);
    }
    if (parsed.ec != std::errc() || parsed.ptr != text.end()) lexer_.throw_unexpected("a number");
    lexer_.take_token();
    if (negative)
      bits = result.kind == Kind::integer
                 ? 0 - bits
                 : bits ^ u64{1} << (result.kind == Kind::float32 ? 31 : 63);
    result.value = static_cast<i64>(bits);
    return result;
  }

  i64 parse_size() {
    const i64 value = parse_number().value;
    if (value < 0 || value > limits::kMaxArrayBytes) lexer_.throw_unexpected("a smaller size");
    return value;
  }

  // value: number | 'generic' '(' name ')' ('+' number)? | name | mask '(' value ')'
  void parse_initial_value(Variable& variable, int bytes) {
    u64 value = 0;
    bool masked = false;
    if (is_number_start(lexer_.peek_token())) {
      value = parse_number().value;
      masked = lexer_.accept_token("(");
    }
    if (masked || !is_one_of(lexer_.peek_token(), {",", "}", ";"})) {
      // A mask selects one byte of an address; the lowest byte's entry represents all eight.
      const int shift = masked && value != 0 ? std::countr_zero(value) : 0;
      const bool generic = lexer_.accept_token("generic");
      if (generic) lexer_.expect_token("(");
      const std::string_view symbol = lexer_.take_token();
      if (shift == 0) variable.addresses.emplace_back(variable.initialiser.size(), symbol);
      if (generic) lexer_.expect_token(")");
      value = static_cast<u64>(lexer_.accept_token("+") ? parse_number().value : 0) >> shift;
      if (masked) lexer_.expect_token(")");
    }
    append_bytes(variable.initialiser, value, bytes);
  }

  // variable: space ('.align' n | type | attribute)* name ('[' n? ']')* ('=' initialiser)?
  Variable parse_variable() {
    Variable result{.space = std::string(lexer_.take_token().substr(1)), .alignment = 0};
    int bytes = 0;
    while (lexer_.peek_token().starts_with('.')) {
      const std::string_view token = lexer_.take_token().substr(1);
      if (token == "align") {
        const i64 alignment = parse_size();
        if (bytes == 0) result.alignment = alignment;  // after the type, it describes a pointee
      } else if (token == "attribute") {
        while (lexer_.take_token() != ")") {
        }
      } else if (bytes == 0) {
        bytes = get_type_bits(token) / 8;
      }
    }
    if (bytes == 0)
      lexer_.throw_unexpected("a type that we know (texture references are not modelled)");
    result.name = lexer_.take_token();
    result.bytes = bytes;
    if (result.alignment == 0) result.alignment = bytes;
    while (lexer_.accept_token("[")) {
      const i64 count = lexer_.peek_token() == "]" ? 0 : parse_size();
      if (count > 0 && result.bytes > limits::kMaxArrayBytes / count)
        lexer_.throw_unexpected("a smaller size");
      result.bytes *= count;
      lexer_.expect_token("]");
    }
    if (lexer_.accept_token("=")) {
      while (lexer_.peek_token() != ";") {
        if (!lexer_.accept_token("{") && !lexer_.accept_token("}") && !lexer_.accept_token(","))
          parse_initial_value(result, bytes);
      }
    }
    return result;
  }

  // parameters: ('(' (variable (',' variable)*)? ')')?
  std::vector<Variable> parse_parameters() {
    std::vector<Variable> list;
    if (!lexer_.accept_token("(")) return list;
    while (!lexer_.accept_token(")")) {
      list.push_back(parse_variable());
      lexer_.accept_token(",");
    }
    return list;
  }

  // function: ('.entry' | '.func' parameters) name parameters tuning* (';' | body)
  Function parse_function() {
    Function result{.is_entry = lexer_.take_token() == ".entry"};
    result.results = parse_parameters();
    result.name = lexer_.take_token();
    result.parameters = parse_parameters();
    while (!is_one_of(lexer_.peek_token(), {";", "{"})) {
      if (!is_one_of(lexer_.take_token(), {".maxntid", ".reqntid"})) continue;
      result.max_block_threads = 1;
      do {
        result.max_block_threads = std::min(result.max_block_threads * parse_size(), i64{1} << 20);
      } while (lexer_.accept_token(","));
    }
    result.has_body = !lexer_.accept_token(";");
    line_ = column_ = 0;
    is_library_ = false;
    is_library_function_.reset();
    if (!result.has_body) return result;
    if (!defined_.insert(result.name).second) throw_duplicate_declaration(result.name);
    const Lexer body_start = lexer_;
    if (const auto parsed = try_invoke([&] { parse_body(result); }); !parsed) {
      lexer_ = body_start;
      if (!skip_body()) throw Error(parsed.error());
      result.labels.clear();
      result.instructions = {{.opcode = kUnparsedOpcode,
                              .operands = {{.name = parsed.error().message}},
                              .line = line_}};
    }
    check_frame_names(result);
    return result;
  }

  // Returns false if the text ends first.
  bool skip_body() {
    for (i64 depth = 0; !lexer_.peek_token().empty();) {
      const std::string_view token = lexer_.take_token();
      if (token == "{") ++depth;
      if (token == "}" && --depth == 0) return true;
    }
    return false;
  }

  // Frames are laid out by name.
  static void check_frame_names(const Function& function) {
    std::set<std::string_view> names;
    for (const auto* list : {&function.results, &function.parameters, &function.locals}) {
      for (const Variable& variable : *list) {
        if (!names.insert(variable.name).second) throw_duplicate_declaration(variable.name);
      }
    }
  }

  // body: '{' (declaration | label | instruction | body)* '}'
  void parse_body(Function& function) {
    std::vector<Scope> scopes;
    do {
      const std::string_view token = lexer_.peek_token();
      if (lexer_.accept_token("{")) {
        if (scopes.size() > kMaxDepth) lexer_.throw_unexpected("less nesting");
        scopes.push_back({.suffix = scopes.empty() ? "" : std::format("#{}", lexer_.get_offset()),
                          .first_instruction = function.instructions.size()});
      } else if (lexer_.accept_token("}")) {
        close_scope(scopes.back(), function);
        scopes.pop_back();
      } else if (token == ".loc") {
        parse_location();
      } else if (token.starts_with(".reg")) {
        parse_registers(function, scopes.back());
      } else if (is_one_of(token, {".local", ".param", ".shared", ".global", ".const"})) {
        Variable declared = parse_variable();
        lexer_.expect_token(";");
        const bool per_thread = token == ".local" || token == ".param";
        if (per_thread) declared.name = declare_name(scopes.back(), declared.name);
        (per_thread ? function.locals : module_.variables).push_back(std::move(declared));
      } else if (token == ".pragma" || token == ";") {
        for (std::string_view part; (part = lexer_.take_token()) != ";";) {
          if (part.contains("nounroll"))
            function.instructions.push_back({.opcode = "nop", .modifiers = {"nounroll"}});
        }
      } else {
        parse_statement(function, scopes.back());
      }
    } while (!scopes.empty());
  }

  static std::string declare_name(Scope& scope, std::string_view name) {
    if (!scope.suffix.empty()) scope.names.emplace(name);
    return std::string(name) + scope.suffix;
  }

  static void rename_operand(Operand& operand, const Scope& scope, Function& function) {
    for (Operand& item : operand.items) rename_operand(item, scope, function);
    const std::size_t digits = operand.name.find_last_not_of("0123456789") + 1;
    const auto range = scope.register_ranges.find(operand.name.substr(0, digits));
    const auto number = parse_integer(std::string_view(operand.name).substr(digits));
    const bool is_in_range =
        range != scope.register_ranges.end() && number && *number < range->second.count;
    if (!is_in_range && !scope.names.contains(operand.name)) return;
    operand.name += scope.suffix;
    if (is_in_range) function.registers.try_emplace(operand.name, range->second.bits);
  }

  static void close_scope(const Scope& scope, Function& function) {
    if (scope.names.empty() && scope.register_ranges.empty()) return;
    for (Instruction& instruction :
         std::span(function.instructions).subspan(scope.first_instruction)) {
      for (Operand& operand : instruction.operands) rename_operand(operand, scope, function);
      if (instruction.guard) rename_operand(*instruction.guard, scope, function);
    }
  }

  // registers: '.reg' type name ('<' n '>')? (',' name ...)* ';'
  void parse_registers(Function& function, Scope& scope) {
    std::string_view type = lexer_.take_token().substr(4);
    if (type.empty()) type = lexer_.take_token();
    // Instructions on 128-bit registers are rejected later, each with its line.
    const int bits = type == ".b128" ? 128 : get_type_bits(type.substr(1));
    if (bits == 0) lexer_.throw_unexpected("a scalar register");
    do {
      const std::string name(lexer_.take_token());
      if (!lexer_.accept_token("<")) {
        function.registers[declare_name(scope, name)] = bits;
        continue;
      }
      const i64 count = parse_size();
      lexer_.expect_token(">");
      if (scope.suffix.empty()) {
        function.registers[name + "<"] = bits;
      } else {
        scope.register_ranges[name] = {count, bits};
      }
    } while (lexer_.accept_token(","));
    lexer_.expect_token(";");
  }

  Position parse_position() { return {parse_size(), parse_size(), parse_size()}; }

  // location: '.loc' position (',' 'function_name' label ',' 'inlined_at' position)?
  void parse_location() {
    lexer_.take_token();
    const Position current = parse_position();
    Position user_position = current;
    if (lexer_.accept_token(",")) {
      while (lexer_.take_token() != "inlined_at") {
      }
      const Position caller = parse_position();
      const auto found = user_positions_.find(caller);
      if (current[0] != source_file_)
        user_position = found != user_positions_.end() ? found->second : caller;
    }
    user_positions_[current] = user_position;
    is_library_ = current[0] != source_file_;
    // A library's function, such as a Thrust kernel, has the user's lines only where it inlines
    // the user's code.
    if (!is_library_function_) is_library_function_ = user_position[0] != source_file_;
    if (*is_library_function_ && user_position[0] != source_file_) line_ = column_ = 0;
    if (user_position[0] != source_file_ || user_position[1] == 0) return;
    line_ = static_cast<int>(user_position[1]);
    column_ = static_cast<int>(user_position[2]);
  }

  // statement: label ':' | ('@' operand)? opcode (operand (',' operand)*)? ';'
  void parse_statement(Function& function, Scope& scope) {
    Instruction instruction{.line = line_,
                            .column = column_,
                            .text_offset = lexer_.get_offset(),
                            .is_library = is_library_};
    if (lexer_.accept_token("@")) instruction.guard = parse_operand(0);
    const std::string_view token = lexer_.take_token();
    if (lexer_.accept_token(":")) {
      parse_label(function, declare_name(scope, token));
      return;
    }
    instruction.modifiers = split_string(token, '.');
    instruction.opcode = instruction.modifiers.front();
    instruction.modifiers.erase(instruction.modifiers.begin());
    while (lexer_.peek_token().starts_with('.')) {
      for (std::string& modifier : split_string(lexer_.take_token().substr(1), '.'))
        instruction.modifiers.push_back(std::move(modifier));
    }
    while (!lexer_.accept_token(";")) {
      Operand next = parse_operand(0);
      if (lexer_.accept_token("|")) next = {.kind = Kind::list, .items = {next, parse_operand(0)}};
      instruction.operands.push_back(std::move(next));
      if (lexer_.peek_token() != ";") lexer_.expect_token(",");
    }
    function.instructions.push_back(std::move(instruction));
  }

  // label: name ':' ('.branchtargets' name (',' name)* ';' | '.callprototype' ... ';')?
  void parse_label(Function& function, const std::string& name) {
    if (!is_one_of(lexer_.peek_token(), {".branchtargets", ".callprototype", ".calltargets"})) {
      function.labels[name] = static_cast<int>(function.instructions.size());
      return;
    }
    lexer_.take_token();
    while (!lexer_.accept_token(";")) {
      if (!lexer_.accept_token(",")) function.branch_tables[name].emplace_back(lexer_.take_token());
    }
  }

  // operand: number | '!'? name ('+' number)? | '[' operand ']' | '{' list '}' | '(' list ')'
  Operand parse_operand(std::size_t depth) {
    if (depth > kMaxDepth) lexer_.throw_unexpected("less nesting");
    if (is_number_start(lexer_.peek_token())) return parse_number();
    if (is_one_of(lexer_.peek_token(), {"[", "{", "("})) {
      const std::string_view opening_bracket = lexer_.take_token();
      Operand list{.kind = Kind::list};
      while (!lexer_.accept_token(opening_bracket == "["   ? "]"
                                  : opening_bracket == "{" ? "}"
                                                           : ")")) {
        list.items.push_back(parse_operand(depth + 1));
        lexer_.accept_token(",");
      }
      if (opening_bracket == "[" && list.items.size() == 2 && list.items[1].kind == Kind::list)
        return {.kind = Kind::address, .name = list.items[0].name, .items = list.items[1].items};
      if (opening_bracket != "[" || list.items.size() != 1) return list;
      return {.kind = Kind::address, .name = list.items[0].name, .value = list.items[0].value};
    }
    Operand result{.negated = lexer_.accept_token("!")};
    result.name = lexer_.take_token();
    if (lexer_.accept_token("+") || lexer_.peek_token() == "-") result.value = parse_number().value;
    return result;
  }

  // section: '.section' name '{' (label ':' | type value (',' value)*)* '}'
  void parse_section() {
    lexer_.take_token();
    std::vector<u8>& bytes = module_.sections[std::string(lexer_.take_token())];
    lexer_.expect_token("{");
    while (!lexer_.accept_token("}")) {
      const int bits = get_type_bits(lexer_.take_token().substr(1));
      if (lexer_.accept_token(":")) continue;
      do {
        // A label, or the difference of two, is an address that is never read, so it is stored as
        // 0.
        const bool is_label = lexer_.peek_token().starts_with('$');
        if (is_label) lexer_.take_token();
        if (is_label && (lexer_.accept_token("-") || lexer_.accept_token("+"))) lexer_.take_token();
        append_bytes(bytes, is_label ? 0 : parse_operand(0).value, bits / 8);
      } while (lexer_.accept_token(","));
    }
  }

  Lexer lexer_;
  Module module_;
  std::set<std::string> defined_;
  i64 source_file_;
  std::map<Position, Position> user_positions_;
  int line_ = 0;
  int column_ = 0;
  bool is_library_ = false;
  std::optional<bool> is_library_function_;  // by its first .loc
};

}  // namespace

Module parse_module(std::string_view text) {
  if (std::ssize(text) > limits::kMaxPtxBytes) {
    throw_error(ErrorKind::limit, "the compiled code is over the limit of {} bytes; unroll less",
                format_integer(limits::kMaxPtxBytes));
  }
  return Parser(text).parse_declarations();
}

}  // namespace wg::ptx
