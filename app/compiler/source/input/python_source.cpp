#include "compiler/source/input/python_source.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/text.hpp"

namespace wg {
namespace {

struct StringLiteral {
  std::string_view body;  // without the quotes
  bool is_triple_quoted = false;
  bool is_raw = false;
  bool is_formatted = false;
};

// Adjacent literals, which Python concatenates.
struct StringExpression {
  std::vector<StringLiteral> literals;
  bool is_docstring = false;  // a statement of its own

  [[nodiscard]] std::string join_bodies() const {
    std::string text;
    for (const StringLiteral& literal : literals) text += literal.body;
    return text;
  }
};

struct ScannedScript {
  std::vector<StringExpression> strings;
  std::string code;  // all but the strings and comments
};

// `text` starts at the opening quote. An unterminated one-line literal ends with its line.
StringLiteral scan_literal(std::string_view text, std::string_view prefix) {
  const bool is_triple_quoted = text.starts_with(std::string(3, text[0]));
  const std::string_view quote = text.substr(0, is_triple_quoted ? 3 : 1);
  std::size_t end = quote.size();
  while (end < text.size() && !text.substr(end).starts_with(quote) &&
         (is_triple_quoted || text[end] != '\n'))
    end += text[end] == '\\' ? 2 : 1;
  return {text.substr(quote.size(), end - quote.size()), is_triple_quoted,
          contains_any(prefix, {"r", "R"}), contains_any(prefix, {"f", "F"})};
}

ScannedScript scan_script(std::string_view text) {
  ScannedScript script;
  int bracket_depth = 0;
  bool starts_statement = true;
  bool follows_literal = false;
  for (std::size_t offset = 0; offset < text.size();) {
    const std::string_view rest = text.substr(offset);
    const std::size_t prefix_length = rest.substr(0, 3).find_first_not_of("rRbBuUfF");
    if (prefix_length <= 2 && (rest[prefix_length] == '"' || rest[prefix_length] == '\'')) {
      const StringLiteral literal =
          scan_literal(rest.substr(prefix_length), rest.substr(0, prefix_length));
      if (!follows_literal) script.strings.push_back({.is_docstring = starts_statement});
      script.strings.back().literals.push_back(literal);
      offset += prefix_length + literal.body.size() + (literal.is_triple_quoted ? 3 : 1);
      if (offset < text.size() && text[offset] != '\n') offset += literal.is_triple_quoted ? 3 : 1;
      follows_literal = true;
      starts_statement = false;
    } else if (rest[0] == '#') {
      offset += std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("\\\n")) {
      offset += 2;
    } else {
      const char character = text[offset++];
      script.code += character;
      if (std::string_view("([{").contains(character)) ++bracket_depth;
      if (std::string_view(")]}").contains(character) && bracket_depth > 0) --bracket_depth;
      const bool ends_statement = character == '\n' && bracket_depth == 0;
      if (ends_statement || std::isspace(static_cast<u8>(character)) == 0) {
        starts_statement = ends_statement;
        follows_literal = false;
      }
    }
  }
  return script;
}

bool is_cuda_string(const StringExpression& string) {
  if (string.is_docstring) return false;
  const std::string text = string.join_bodies();
  const std::string_view trimmed = trim_whitespace(text);
  return contains_any(text, {"#define ", "#include"}) ||
         (contains_any(text, {"__global__", "__device__", "__constant__"}) &&
          contains_any(text, {";", "{"})) ||
         (trimmed.ends_with(';') &&
          contains_any(text, {"const ", "constexpr ", "typedef ", "using ", "struct ", "enum "}));
}

using IntegerVariables = std::map<std::string, std::string, std::less<>>;

// The `NAME = 16` statements. A name that is assigned twice has no known value.
IntegerVariables find_integer_variables(const std::string& code) {
  IntegerVariables variables;
  for (const std::string& line : split_string(code, '\n')) {
    const std::vector<std::string> sides = split_string(line, '=');
    if (sides.size() < 2) continue;
    const std::string name(trim_whitespace(sides[0].substr(0, sides[0].find_first_of("+-*/<>"))));
    const bool is_known =
        !variables.contains(name) && sides.size() == 2 && parse_integer(trim_whitespace(sides[1]));
    variables[name] = is_known ? std::string(trim_whitespace(sides[1])) : name;
  }
  return variables;
}

// An f-string's `{NAME}` becomes its integer value, or else NAME, which -D can define.
std::string decode_literal(const StringLiteral& literal, const IntegerVariables& variables) {
  std::string value;
  for (std::string_view rest = literal.body; !rest.empty();) {
    const std::string_view pair = rest.substr(0, 2);
    std::size_t length = 2;
    if (!literal.is_raw && is_one_of(pair, {"\\\\", "\\\"", "\\'"})) {
      value += pair[1];
    } else if (!literal.is_raw && !literal.is_triple_quoted && is_one_of(pair, {"\\n", "\\t"})) {
      value += ' ';  // a line break here would move the following lines
    } else if (pair == "\\\n" && trim_whitespace(value).empty()) {
      value += '\n';
    } else if (literal.is_formatted && is_one_of(pair, {"{{", "}}"})) {
      value += pair[0];
    } else if (literal.is_formatted && rest[0] == '{') {
      length = std::min(rest.find('}'), rest.size() - 1) + 1;
      const std::string_view field = rest.substr(1, length - 2);
      const auto variable = variables.find(field);
      value += variable == variables.end() ? field : variable->second;
    } else {
      value += rest[0];
      length = 1;
    }
    rest.remove_prefix(length);
  }
  return value;
}

}  // namespace

bool is_python_script(std::string_view text) {
  if (!contains_any(text, {R"(""")", "'''", "import "})) return false;
  const ScannedScript script = scan_script(text);
  const bool has_import = script.code.contains("import ");
  return !script.code.contains("__global__") &&
         std::ranges::any_of(script.strings, [&](const StringExpression& string) {
           return (has_import || string.literals[0].is_triple_quoted) && is_cuda_string(string) &&
                  string.join_bodies().contains("__global__");
         });
}

std::string extract_cuda_strings(std::string_view script) {
  const ScannedScript scanned = scan_script(script);
  const IntegerVariables variables = find_integer_variables(scanned.code);
  std::string source;
  const char* position = script.begin();
  const auto append_line_breaks = [&](const char* end) {
    source.append(std::count(position, end, '\n'), '\n');
  };
  for (const StringExpression& string : scanned.strings) {
    if (!is_cuda_string(string)) continue;
    for (const StringLiteral& literal : string.literals) {
      append_line_breaks(literal.body.begin());
      source += decode_literal(literal, variables);
      position = literal.body.end();
    }
  }
  append_line_breaks(script.end());
  return source;
}

}  // namespace wg
