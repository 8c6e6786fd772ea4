#include "compiler/program/bare_statements.hpp"

#include <algorithm>
#include <format>
#include <unordered_set>

#include "base/text.hpp"
#include "compiler/source/declarations.hpp"
#include "compiler/source/preprocess.hpp"

namespace wg {
namespace {

bool is_control_statement(const Declaration& declaration) {
  return is_one_of(declaration.tokens[0].text, {"for", "if", "else", "while", "do", "switch", "{"});
}

bool must_stay_at_file_scope(const Declaration& declaration) {
  if (is_control_statement(declaration)) return false;
  const Tokens head = declaration.head;
  const Tokens specifiers = head.first(std::min(find_token(head, "="), find_token(head, "(")));
  return declaration.is_function || !declaration.scope->empty() ||
         has_any_token(specifiers, {"__global__", "__device__", "__constant__", "__shared__",
                                    "__managed__", "template", "typedef", "using", "extern",
                                    "struct", "class", "union", "enum", "namespace"});
}

// A call of the runtime that allocates, copies or waits, or a launch.
bool uses_cuda(Tokens tokens) {
  for (std::size_t index = 0; index + 1 < tokens.size(); ++index) {
    if (tokens[index] == "<<" && tokens[index + 1] == "<") return true;
    const bool is_prototype =
        index > 0 && tokens[index - 1].is_word() && tokens[index - 1] != "else";
    if (tokens[index + 1] == "(" && !is_prototype && tokens[index].text.starts_with("cuda") &&
        contains_any(tokens[index].text, {"Malloc", "Alloc", "Memcpy", "Memset", "Synchronize"}))
      return true;
  }
  return false;
}

}  // namespace

int count_main_functions(std::string_view text, const Settings& defines) {
  if (!text.contains("main")) return 0;
  const PreprocessedSource source = preprocess_source(text, defines);
  return static_cast<int>(
      std::ranges::count_if(parse_declarations(source.code), [](const Declaration& declaration) {
        return declaration.is_function && declaration.scope->empty() &&
               get_declared_names(declaration)[0] == "main";
      }));
}

std::optional<std::string> wrap_bare_statements(std::string_view text, const Settings& defines) {
  const PreprocessedSource source = preprocess_source(text, defines);
  std::string file_scope(text);
  std::string body;
  std::unordered_set<std::string_view> local_names;
  bool has_cuda_statement = false;
  for (const Declaration& declaration : parse_declarations(source.code)) {
    const Tokens tokens = declaration.tokens;
    const auto is_local = [&](const Token& token) { return local_names.contains(token.text); };
    // Kernels may use a constant.
    const bool is_constant = has_any_token(tokens.first(std::min<std::size_t>(tokens.size(), 2)),
                                           {"const", "constexpr"}) &&
                             std::ranges::none_of(tokens, is_local);
    if (must_stay_at_file_scope(declaration) || is_constant) continue;
    has_cuda_statement = has_cuda_statement || uses_cuda(tokens);
    if (!is_control_statement(declaration))
      local_names.insert_range(get_declared_names(declaration));
    Token statement = tokens[0];
    statement.text =
        text.substr(statement.offset, tokens.back().get_end_offset() - statement.offset);
    body += std::format("#line {}\n{}\n", statement.line, statement.text);
    blank_token(file_scope, statement);
  }
  if (!has_cuda_statement) return std::nullopt;
  return std::format("{}\n#include <stdio.h>\nint main(int argc, char** argv) {{\n{}}}\n",
                     file_scope, body);
}

}  // namespace wg
