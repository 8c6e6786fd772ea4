#include "exporter/macro_expander.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

constexpr i64 kMaxExpandedTokens = 2'000'000;
constexpr int kMaxArgumentDepth = 200;

struct PendingToken {
  Token token;
  bool is_expandable = true;
  bool ends_expansion = false;  // a marker, whose token names the macro
};
using TokenList = std::vector<PendingToken>;

struct Definition {
  bool is_function_like = false;
  bool is_variadic = false;
  std::vector<std::string_view> parameters;
  std::vector<Token> body;
};

bool are_adjacent(const Token& first, const Token& second) {
  return first.text.data() + first.text.size() == second.text.data();
}

std::vector<Token> get_tokens(const TokenList& list) {
  return list | std::views::transform(&PendingToken::token) | std::ranges::to<std::vector>();
}

// Input is a stack: the next token is the last element.
class MacroExpander {
 public:
  MacroExpansion expand_source(Tokens source) {
    TokenList input;
    for (const Token& token : source | std::views::reverse) input.push_back({token});
    source_input_ = &input;
    while (!input.empty()) {
      const std::size_t start = source.size() - input.size();
      if (source[start].kind == Token::Kind::directive) {
        read_directive(tokenize_directive(source[start]));
        input.pop_back();
        continue;
      }
      invocation_ = {.expansion_begin = result_.tokens.size()};
      unread_source_count_ = input.size();
      TokenList output;
      do {
        expand_next(input, output, 0);
      } while (input.size() > unread_source_count_);
      result_.tokens.append_range(get_tokens(output));
      if (invocation_.macro_names.empty()) continue;
      invocation_.source = source.subspan(start, source.size() - input.size() - start);
      invocation_.expansion_end = result_.tokens.size();
      result_.invocations.push_back(std::move(invocation_));
    }
    return std::move(result_);
  }

 private:
  void read_directive(Tokens words) {
    if (words.size() < 2 || (words[0] != "define" && words[0] != "undef")) return;
    macros_.erase(words[1].text);
    if (words[0] == "undef") return;
    Definition& macro = macros_[words[1].text];
    macro.is_function_like =
        words.size() > 2 && words[2] == "(" && are_adjacent(words[1], words[2]);
    std::size_t body_index = 2;
    if (macro.is_function_like) {
      for (const Tokens parameter : split_at_commas(get_enclosed_tokens(words, 2))) {
        macro.is_variadic = has_any_token(parameter, {"."});
        const bool is_named = !parameter.empty() && parameter[0].is_word();
        macro.parameters.push_back(is_named ? parameter[0].text : "__VA_ARGS__");
      }
      body_index = std::min(find_closing_bracket(words, 2) + 1, words.size());
    }
    macro.body.assign_range(words.subspan(body_index));
  }

  PendingToken pop_token(TokenList& input) {
    const PendingToken next = input.back();
    input.pop_back();
    if (&input == source_input_)
      unread_source_count_ = std::min(unread_source_count_, input.size());
    if (next.ends_expansion) active_macros_.erase(next.token.text);
    return next;
  }

  void expand_next(TokenList& input, TokenList& output, int depth) {
    PendingToken next = pop_token(input);
    if (next.ends_expansion) return;
    const std::string_view name = next.token.text;
    const auto macro = next.is_expandable ? macros_.find(name) : macros_.end();
    if (macro != macros_.end() && active_macros_.contains(name)) {
      next.is_expandable = false;
      result_.has_recursion = true;
    }
    const auto following = std::ranges::find_last(input, false, &PendingToken::ends_expansion);
    const bool is_called = !following.empty() && following.front().token == "(";
    if (macro == macros_.end() || !next.is_expandable ||
        (macro->second.is_function_like && !is_called)) {
      output.push_back(next);
      return;
    }
    invocation_.macro_names.insert(name);
    if (name.starts_with("__") || name == "constinit" || !has_matching_brackets(macro->second.body))
      invocation_.is_portable = false;
    const TokenList replacement =
        substitute_arguments(macro->second, read_arguments(macro->second, input), depth);
    token_count_ += std::ssize(replacement) + 1;
    if (token_count_ > kMaxExpandedTokens || depth > kMaxArgumentDepth) {
      throw_invalid_input("cannot export: macro '{}' exceeds the limit of {} tokens or {} levels",
                          name, format_integer(kMaxExpandedTokens), kMaxArgumentDepth);
    }
    active_macros_.insert(name);
    input.push_back({.token = next.token, .ends_expansion = true});
    input.append_range(replacement | std::views::reverse);
  }

  std::vector<TokenList> read_arguments(const Definition& macro, TokenList& input) {
    std::vector<TokenList> arguments(1);
    for (int depth = 0; macro.is_function_like && !input.empty();) {
      const PendingToken next = pop_token(input);
      if (next.ends_expansion || (next.token == "(" && depth++ == 0)) continue;
      if (next.token == ")" && --depth == 0) break;
      if (next.token.kind == Token::Kind::directive)
        throw_invalid_input("cannot export: '{}' is inside a macro's arguments", next.token.text);
      const bool is_in_variadic = macro.is_variadic && arguments.size() == macro.parameters.size();
      if (next.token == "," && depth == 1 && !is_in_variadic) {
        arguments.emplace_back();
      } else {
        arguments.back().push_back(next);
      }
    }
    arguments.resize(macro.parameters.size());
    for (const TokenList& argument : arguments) {
      token_count_ += std::ssize(argument);
      if (!has_matching_brackets(get_tokens(argument))) invocation_.is_portable = false;
    }
    return arguments;
  }

  TokenList create_tokens(std::string text) {
    TokenList created;
    for (const Token& token : tokenize_source(result_.created_tokens.emplace_back(std::move(text))))
      created.push_back({token});
    return created;
  }

  TokenList stringify_argument(const TokenList& argument) {
    std::string text;
    for (std::size_t index = 0; index < argument.size(); ++index) {
      if (index > 0 && !are_adjacent(argument[index - 1].token, argument[index].token)) text += ' ';
      text += argument[index].token.text;
    }
    return create_tokens('"' + replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"") + '"');
  }

  TokenList expand_argument(const TokenList& argument, int depth) {
    TokenList input(argument.rbegin(), argument.rend());
    TokenList output;
    while (!input.empty()) expand_next(input, output, depth + 1);
    return output;
  }

  TokenList substitute_arguments(const Definition& macro, const std::vector<TokenList>& arguments,
                                 int depth) {
    const auto find_argument = [&](const Token& token) -> const TokenList* {
      const auto parameter = std::ranges::find(macro.parameters, token.text);
      return parameter == macro.parameters.end() ? nullptr
                                                 : &arguments[parameter - macro.parameters.begin()];
    };
    std::vector<Token> body = macro.body;
    const auto is_paste = [&](std::size_t index) {
      return index + 1 < body.size() && body[index] == "#" && body[index + 1] == "#";
    };
    TokenList replacement;
    bool was_empty = true;  // the left operand of a ##
    for (std::size_t index = 0; index < body.size(); ++index) {
      const bool pastes = is_paste(index) && index + 2 < body.size();
      if (pastes) index += 2;
      const TokenList* argument = find_argument(body[index]);
      TokenList operand{{body[index]}};
      if (body[index] == "__VA_OPT__" && macro.is_variadic && index + 1 < body.size()) {
        const auto close =
            static_cast<i64>(std::min(find_closing_bracket(body, index + 1), body.size() - 1));
        const auto open = static_cast<i64>(index + 1);
        body.erase(body.begin() + (arguments.back().empty() ? open : close),
                   body.begin() + close + 1);
        if (!arguments.back().empty() && open < close) body.erase(body.begin() + open);
        continue;
      }
      if (body[index] == "#" && index + 1 < body.size() &&
          find_argument(body[index + 1]) != nullptr) {
        operand = stringify_argument(*find_argument(body[++index]));
      } else if (argument != nullptr) {
        operand = pastes || is_paste(index + 1) ? *argument : expand_argument(*argument, depth);
      }
      // GNU's `, ## __VA_ARGS__` removes the comma if there are no arguments.
      if (pastes && !was_empty && replacement.back().token == ",") {
        if (operand.empty()) replacement.pop_back();
      } else if (pastes && !was_empty && !operand.empty()) {
        invocation_.is_portable = false;
        const TokenList pasted = create_tokens(
            std::format("{}{}", replacement.back().token.text, operand[0].token.text));
        replacement.pop_back();
        operand.erase(operand.begin());
        operand.insert_range(operand.begin(), pasted);
      }
      replacement.append_range(operand);
      was_empty = replacement.empty() || (operand.empty() && (was_empty || !pastes));
    }
    return replacement;
  }

  MacroExpansion result_;
  MacroInvocation invocation_;
  std::unordered_map<std::string_view, Definition> macros_;
  std::set<std::string_view> active_macros_;
  const TokenList* source_input_ = nullptr;
  std::size_t unread_source_count_ = 0;
  i64 token_count_ = 0;
};

}  // namespace

MacroExpansion expand_user_macros(Tokens source) { return MacroExpander().expand_source(source); }

bool has_matching_brackets(Tokens tokens) {
  std::string expected;
  for (const Token& token : tokens) {
    if (get_nesting_delta(token) > 0) expected += token == "(" ? ')' : token == "[" ? ']' : '}';
    if (get_nesting_delta(token) >= 0) continue;
    if (!expected.ends_with(token.text)) return false;
    expected.pop_back();
  }
  return expected.empty();
}

std::string format_tokens(Tokens tokens, std::string_view line_break) {
  std::string text;
  int parenthesis_depth = 0;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const Token& token = tokens[index];
    if (index > 0 && !is_one_of(token.text, {")", "]", ",", ";"})) {
      const Token& previous = tokens[index - 1];
      if (parenthesis_depth == 0 && is_one_of(previous.text, {";", "{", "}"})) {
        text += line_break;
      } else if (!are_adjacent(previous, token) && !is_one_of(previous.text, {"(", "["})) {
        text += ' ';
      }
    }
    if (token == "(" || token == ")") parenthesis_depth += get_nesting_delta(token);
    text += token.text;
  }
  return text;
}

}  // namespace wg
