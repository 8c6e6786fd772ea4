#include "runtime/recording/call_text.hpp"

#include "base/text.hpp"
#include "base/tokens.hpp"

namespace wg {
namespace {

Tokens remove_casts(Tokens tokens) {
  while (tokens.size() > 1) {
    if (tokens[0].text.ends_with("_cast") && tokens.back() == ")") {
      tokens = get_enclosed_tokens(tokens, find_token(tokens, "("));
      continue;
    }
    if (tokens[0] != "(") break;
    const std::size_t close = find_closing_bracket(tokens, 0);
    if (close + 1 == tokens.size())
      tokens = get_enclosed_tokens(tokens, 0);
    else if (close < tokens.size() && tokens[close - 1].text.ends_with('*'))
      tokens = tokens.subspan(close + 1);
    else
      break;
  }
  return tokens;
}

bool is_call_at(Tokens tokens, std::size_t index) {
  return tokens[index].is_word() && index + 1 < tokens.size() && tokens[index + 1] == "(";
}

std::vector<std::string> get_arguments(Tokens tokens, std::size_t open) {
  std::vector<std::string> arguments;
  for (const Tokens argument : split_at_commas(get_enclosed_tokens(tokens, open)))
    arguments.push_back(join_tokens(remove_casts(argument)));
  return arguments;
}

}  // namespace

std::vector<std::string> find_call_arguments(std::string_view statement,
                                             std::string_view function) {
  const std::vector<Token> tokens = tokenize_source(statement);
  const std::size_t index = find_token(tokens, function);
  if (index == tokens.size() || !is_call_at(tokens, index)) return {};
  return get_arguments(tokens, index + 1);
}

std::vector<std::string> find_launch_arguments(std::string_view statement) {
  const std::size_t end = statement.find(">>>");
  if (end == std::string_view::npos || end != statement.rfind(">>>")) return {};
  const std::vector<Token> tokens = tokenize_source(statement.substr(end + 3));
  if (tokens.empty() || tokens[0] != "(") return {};
  return get_arguments(tokens, 0);
}

std::string find_allocated_name(std::string_view statement) {
  const std::vector<Token> tokens = tokenize_source(statement);
  std::vector<std::string> names;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const std::string_view word = tokens[index].text;
    if (!is_call_at(tokens, index) ||
        !(word.starts_with("cudaMalloc") || is_one_of(word, {"cudaHostAlloc", "cudaHostRegister"})))
      continue;
    const std::vector<Tokens> arguments = split_at_commas(get_enclosed_tokens(tokens, index + 1));
    if (arguments.empty()) continue;
    Tokens pointer = remove_casts(arguments[0]);
    if (!pointer.empty() && pointer[0] == "&") pointer = remove_casts(pointer.subspan(1));
    names.push_back(join_tokens(pointer));
  }
  return names.size() == 1 ? names[0] : "";
}

// The text starts at the call's line, so a call that begins it may continue an expression.
bool is_result_discarded(std::string_view statement, std::string_view function) {
  const std::vector<Token> tokens = tokenize_source(statement);
  const std::size_t index = find_token(tokens, function);
  if (index == tokens.size() || !is_call_at(tokens, index)) return false;
  const std::size_t close = find_closing_bracket(tokens, index + 1);
  const bool is_cast_to_void = index >= 2 && tokens[index - 2] == "void";
  return close + 1 < tokens.size() && tokens[close + 1] == ";" && !is_cast_to_void &&
         (index == 0 || is_one_of(tokens[index - 1].text, {";", "{", "}", ")", "else"}));
}

}  // namespace wg
