#include "exporter/device_source.hpp"

#include <algorithm>
#include <cctype>

#include "base/expression.hpp"
#include "base/text.hpp"
#include "compiler/nvrtc_input.hpp"
#include "compiler/source/inlined_headers.hpp"
#include "compiler/source/kernel_selector.hpp"
#include "compiler/source/text_edits.hpp"
#include "exporter/conditionals.hpp"
#include "exporter/device_only.hpp"
#include "exporter/macro_expander.hpp"

namespace wg {
namespace {

// The device code without the comments that belong to the host code that was cut from it.
std::string remove_host_comments(const DeviceCode& code) {
  std::string text = code.text;
  const std::vector<Token> tokens = tokenize_source(code.full_source, true);
  const auto is_removed = [&](const Token& token) { return code.text[token.offset] == ' '; };
  bool is_next_removed = false;
  for (std::size_t index = tokens.size(); index-- > 0;) {
    const Token& token = tokens[index];
    const bool is_trailing = index > 0 && tokens[index - 1].line == token.line &&
                             tokens[index - 1].kind != Token::Kind::comment;
    if (token.kind != Token::Kind::comment) {
      is_next_removed = is_removed(token);
    } else if (is_trailing ? is_removed(tokens[index - 1]) : is_next_removed) {
      blank_token(text, token);
    }
  }
  return text;
}

// Removes control characters, trailing spaces and repeated empty lines, and joins the lines that
// a backslash splits inside a token. All compilers then agree on where tokens and lines end.
std::string normalize_whitespace(std::string text) {
  std::ranges::replace_if(
      text, [](u8 character) { return character < ' ' && character != '\n' && character != '\t'; },
      ' ');
  std::string result;
  for (std::string line : split_string(text, '\n')) {
    line.erase(line.find_last_not_of(" \t") + 1);
    if (line.empty() && (result.empty() || result.ends_with("\n\n"))) continue;
    const bool splits_token =
        line.ends_with('\\') && !line.ends_with(" \\") && !line.ends_with("\t\\");
    result += splits_token ? line.substr(0, line.size() - 1) : line + '\n';
  }
  return result;
}

// Calls `visit` with the tokens of the code and of each directive, all with offsets in `source`.
void visit_token_sequences(const std::string& source, const std::function<void(Tokens)>& visit) {
  const std::vector<Token> tokens = tokenize_source(source);
  visit(tokens);
  for (const Token& token : tokens) {
    if (token.kind != Token::Kind::directive) continue;
    std::vector<Token> words = tokenize_directive(token);
    for (Token& word : words) word.offset += token.offset + 1;
    visit(words);
  }
}

// nvcc's standard library declares some of the prelude's names for the host only, or not at all.
std::string replace_standard_names(const std::string& source) {
  TextEdits edits;
  visit_token_sequences(source, [&](Tokens tokens) {
    for (std::size_t index = 0; index + 2 < tokens.size(); ++index) {
      const bool is_nested = index > 1 && tokens[index - 1] == "::" && tokens[index - 2] == "cuda";
      if (tokens[index] != "std" || tokens[index + 1] != "::" || is_nested) continue;
      const std::string_view name = tokens[index + 2].text;
      const Tokens qualifier = tokens.subspan(index, 2);
      const bool is_global = index > 0 && tokens[index - 1] == "::";
      if (is_one_of(name, {"min", "max", "clamp", "swap"})) {
        edits.add_replacement(qualifier, "wg::");
      } else if (name == "numeric_limits") {
        edits.add_replacement(qualifier, "cuda::std::");
      } else if (name.ends_with('f') && !is_one_of(name, {"enable_if", "isinf"})) {
        edits.add_replacement(qualifier, is_global ? "" : "::");  // GCC 13 has no std::expf
      }
    }
  });
  return edits.apply_replacements(source);
}

// nvcc 12.9 crashes on a std::vector of `typedef struct { ... } Body;`, so the struct gets the
// name.
std::string name_unnamed_structs(const std::string& source) {
  const std::vector<Token> tokens = tokenize_source(source);
  TextEdits edits;
  for (std::size_t index = 0; index + 2 < tokens.size(); ++index) {
    if (tokens[index] != "typedef" || tokens[index + 1] != "struct") continue;
    std::size_t open = index + 2;
    if (is_one_of(tokens[open].text, {"__align__", "alignas", "__attribute__"}))
      open = find_closing_bracket(tokens, open + 1) + 1;
    if (open >= tokens.size() || tokens[open] != "{") continue;
    index = find_closing_bracket(tokens, open);
    if (index + 2 < tokens.size() && is_one_of(tokens[index + 2].text, {";", ","}))
      edits.insert_before(tokens[open],
                          std::format(" {} ", tokens[index + 1].text)
                              .substr(source[tokens[open].offset - 1] == ' ' ? 1 : 0));
  }
  return edits.apply_replacements(source);
}

bool is_constant_or_builtin_type(Tokens expansion) {
  return !expansion.empty() && !has_any_token(expansion, {"{", "[", ";", ",", "="}) &&
         std::ranges::all_of(expansion, [](const Token& token) {
           return !token.is_word() || token == "sizeof" || get_builtin_type_bytes(token.text);
         });
}

// What replaces a directive; `retained` names the macros that the code still uses.
std::string translate_directive(const Token& directive, const std::set<std::string_view>& retained,
                                DeviceSource& result) {
  const std::vector<Token> words = tokenize_directive(directive);
  if (words.size() < 2) return "";
  const std::string_view name = words[1].text;
  if (const auto header = get_included_header(words)) {
    if (is_compilable_header(*header) && !contains_any(*header, {"..", "\n"}))
      result.headers.insert(*header);
    return "";
  }
  if (name == "NDEBUG") {
    if (words[0] == "undef") return "#include <cassert>\n";
    if (words[0] == "define") return "#undef assert  // NDEBUG\n#define assert(...) ((void)0)\n";
  }
  const bool is_definition = words[0] == "define" && retained.contains(name);
  if (is_definition) result.macro_names.emplace(name);
  const bool is_kept =
      is_definition || (words[0] == "undef" && !name.starts_with("__")) ||
      (words[0] == "pragma" && (is_one_of(name, {"unroll", "pack"}) || name.starts_with("nv_")));
  if (!is_kept) return "";
  return (directive.text.contains("/*") ? '#' + format_tokens(words)
                                        : std::string(directive.text)) +
         '\n';
}

// Expands each macro that could hide a declaration, and removes the definitions that are then
// unused. The last line of `source` is the kernel's name expression.
DeviceSource resolve_macros(const std::string& source) {
  std::vector<Token> tokens = tokenize_source(source);
  TextEdits edits;
  for (const Token& token : tokens) {
    if (token == "\\") edits.add_replacement({&token, 1}, "");
  }
  std::erase(tokens, "\\");
  const MacroExpansion expansion = expand_user_macros(tokens);
  const std::vector<bool> is_in_body = find_function_bodies(expansion.tokens);
  const std::size_t name_offset = source.rfind('\n') + 1;
  std::set<std::string_view> retained;
  for (const MacroInvocation& invocation : expansion.invocations) {
    const Tokens expanded = Tokens(expansion.tokens)
                                .first(invocation.expansion_end)
                                .subspan(invocation.expansion_begin);
    const std::size_t offset = invocation.source[0].offset;
    const bool is_local = !expanded.empty() && is_in_body[invocation.expansion_begin];
    const bool is_name = offset >= name_offset;
    if (invocation.is_portable && !expansion.has_recursion && !is_name &&
        !invocation.macro_names.contains("NDEBUG") && !has_any_token(expanded, {"__host__"}) &&
        (is_local || is_constant_or_builtin_type(expanded))) {
      retained.insert_range(invocation.macro_names);
      continue;
    }
    // The spaces keep the expansion from merging with the tokens around it.
    const auto get_separator = [&](std::size_t index) {
      return index < source.size() && !std::string_view(" \n(),;[]").contains(source[index]) ? " "
                                                                                             : "";
    };
    edits.add_replacement(invocation.source,
                          get_separator(offset - 1) +
                              format_tokens(expanded, is_name ? " " : "\n") +
                              get_separator(invocation.source.back().get_end_offset()));
  }
  DeviceSource result;
  for (const Token& token : tokens) {
    if (token.kind == Token::Kind::directive)
      edits.add_replacement(token.offset, token.get_end_offset() + 1,
                            translate_directive(token, retained, result));
  }
  result.text = edits.apply_replacements(source);
  const std::size_t name_start = result.text.rfind('\n') + 1;
  result.kernel_expression = trim_whitespace(result.text.substr(name_start));
  result.text.resize(name_start);
  return result;
}

// Whether nvcc may split `token` and its successor differently than tokenize() does.
bool is_ambiguous_token(const Token& token, std::string_view adjacent) {
  const std::string_view text = token.text;
  if (token.kind == Token::Kind::literal) {
    return text.starts_with('R') ? !text.starts_with("R\"(") || !text.ends_with(")\"")
                                 : text.size() < 2 || text.back() != text.front();
  }
  if (token.kind == Token::Kind::number)
    return text.ends_with('\'') || contains_any(text, {"''", "'."});
  return is_one_of(std::string(text) + std::string(adjacent),
                   {"<%", "%>", "<:", ":>", "%:", ":>>"}) ||
         (is_one_of(text, {"u8R", "uR", "UR", "LR"}) && adjacent.starts_with('"'));
}

void check_tokens(const std::string& source) {
  visit_token_sequences(source, [](Tokens tokens) {
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      const bool has_adjacent =
          index + 1 < tokens.size() && tokens[index + 1].offset == tokens[index].get_end_offset();
      const std::string_view adjacent = has_adjacent ? tokens[index + 1].text : "";
      if (is_ambiguous_token(tokens[index], adjacent)) {
        throw_invalid_input("cannot export '{}{}': use no digraphs, and only plain literals",
                            tokens[index].text, adjacent);
      }
    }
    if (!has_matching_brackets(tokens))
      throw_invalid_input("cannot export: the brackets do not match once macros are expanded");
  });
}

}  // namespace

DeviceSource make_device_source(const PreparedLaunch& prepared,
                                const KernelCompiler::Backend& compile) {
  std::string source;
  for (const auto& [name, value] : prepared.experiment.defines)
    source += join_into_one_line(std::format("#define {} {}", name, value)) + "\n\n";
  source += comment_header_markers(remove_host_comments(prepared.get_kernel().code));
  source = resolve_conditionals(normalize_whitespace(source), prepared.experiment.arch, compile);
  const std::string name =
      format_tokens(tokenize_source(get_name_expression(prepared.get_kernel().name)));
  DeviceSource result =
      resolve_macros(replace_standard_names(source) + "\n\n" + join_into_one_line(name));
  check_tokens(result.text);
  result.text =
      trim_whitespace(normalize_whitespace(name_unnamed_structs(make_device_only(result.text))));
  return result;
}

std::string join_into_one_line(std::string text) {
  std::ranges::replace_if(
      text, [](char character) { return character == '\n' || character == '\r'; }, ' ');
  return text;
}

}  // namespace wg
