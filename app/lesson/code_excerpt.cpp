#include "lesson/code_excerpt.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "base/tokens.hpp"

namespace wg {
namespace {

// The statements of the function that contains `line`, up to that line. The header of a loop or a
// branch is a statement of its own.
std::vector<Tokens> split_statements(Tokens tokens, int line) {
  std::vector<Tokens> statements;
  std::size_t first = 0;
  int depth = 0;
  for (std::size_t index = 0; index < tokens.size() && tokens[first].line <= line; ++index) {
    const Token& token = tokens[index];
    depth += token == "(" ? 1 : token == ")" ? -1 : 0;
    if (token == "__global__" || token == "__device__") statements.clear();
    const bool ends_header = token == ")" && is_one_of(tokens[first].text, {"for", "if", "while"});
    if (depth > 0 || !(ends_header || token.kind == Token::Kind::directive ||
                       is_one_of(token.text, {";", "{", "}"})))
      continue;
    if (index > first) statements.push_back(tokens.subspan(first, index + 1 - first));
    first = index + 1;
    if (first == tokens.size()) break;
  }
  return statements;
}

bool defines_variable(Tokens statement, std::string_view name) {
  const bool is_shared_declaration = has_any_token(statement, {"__shared__"});
  return std::ranges::adjacent_find(statement, [&](const Token& token, const Token& next) {
           return token == name && (is_one_of(next.text, {"=", "+=", "-=", "*=", "/=", ">>="}) ||
                                    (is_shared_declaration && next == "["));
         }) != statement.end();
}

}  // namespace

std::vector<int> select_excerpt_lines(std::string_view source, int line, int max_line_count) {
  constexpr std::size_t kMaxDependencies = 16;
  const std::vector<Token> tokens = tokenize_source(source);
  const std::vector<Tokens> statements = split_statements(tokens, line);
  // Breadth first, starting from the statements on `line`.
  std::vector<std::size_t> selected;
  for (std::size_t index = statements.size();
       index > 0 && statements[index - 1].back().line >= line;)
    selected.push_back(--index);
  const auto root_count = std::ssize(selected);
  for (std::size_t next = 0; next < std::min(selected.size(), kMaxDependencies); ++next) {
    std::set<std::string_view> names;
    for (const Token& token : statements[selected[next]]) {
      if (!token.is_word() || names.size() >= kMaxDependencies || !names.insert(token.text).second)
        continue;
      std::size_t index = selected[next];
      while (index > 0 && !defines_variable(statements[index - 1], token.text)) --index;
      if (index > 0 && !std::ranges::contains(selected, index - 1)) selected.push_back(index - 1);
    }
  }
  std::ranges::stable_sort(selected.begin() + root_count, selected.end(), {},
                           [&](std::size_t index) {
                             const std::string text = join_tokens(statements[index]);
                             return contains_any(text, {"threadIdx.x", "__shared__"}) ? 0
                                    : text.starts_with("for(")                        ? 1
                                                                                      : 2;
                           });
  std::set<int> lines{line};
  for (const std::size_t index : selected) {
    std::set<int> extended = lines;
    for (const Token& token : statements[index]) extended.insert(token.line);
    if (std::ssize(extended) <= max_line_count) lines = std::move(extended);
  }
  return {lines.begin(), lines.end()};
}

}  // namespace wg
