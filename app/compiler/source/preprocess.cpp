#include "compiler/source/preprocess.hpp"

#include <algorithm>
#include <unordered_set>

#include "base/expression.hpp"
#include "compiler/source/host/host_syntax.hpp"

namespace wg {
namespace {

constexpr i64 kTokenBudget = 500'000;  // tokens read or generated, beyond the source's own
constexpr int kMaxDepth = 24;
constexpr std::size_t kMaxParameters = 64;

// The stack of open #if directives.
class ConditionStack {
 public:
  [[nodiscard]] bool is_active() const { return levels_.empty() || levels_.back().active; }
  void push_condition(bool is_true) {
    levels_.push_back({is_true && is_active(), is_true || !is_active()});
  }
  void enter_else_branch(bool is_true) {
    if (levels_.empty()) return;
    Level& level = levels_.back();
    level.active = is_true && !level.is_resolved;
    level.is_resolved = level.is_resolved || is_true;
  }
  void pop_condition() {
    if (!levels_.empty()) levels_.pop_back();
  }

 private:
  struct Level {
    bool active;
    bool is_resolved;  // no later branch can be active
  };
  std::vector<Level> levels_;
};

class Preprocessor {
 public:
  PreprocessedSource process_source(std::string_view text, const Settings& defines) {
    for (const char* name : {"__CUDACC__", "__NVCC__", "__CUDA_RUNTIME_H__", "__DRIVER_TYPES_H__"})
      result_.macros[name].body = tokenize_source("1");
    result_.macros["__cplusplus"].body = tokenize_source("202002");
    for (const auto& [name, value] : defines) result_.macros[name].body = tokenize_source(value);
    result_.code = tokenize_source(text);
    std::size_t kept_count = 0;
    for (const Token& token : result_.code) {
      if (token.kind == Token::Kind::directive) {
        result_.directives.push_back(token);
        process_directive(tokenize_directive(token));
      } else if (conditions_.is_active()) {
        result_.code[kept_count++] = token;
      } else {
        result_.inactive.push_back(token);
      }
    }
    result_.code.resize(kept_count);
    return std::move(result_);
  }

 private:
  void process_directive(Tokens tokens) {
    if (tokens.empty()) return;
    const Tokens rest = tokens.subspan(1);
    const bool defined = !rest.empty() && result_.macros.contains(rest[0].text);
    if (tokens[0] == "if") conditions_.push_condition(evaluate_condition(rest));
    if (tokens[0] == "ifdef") conditions_.push_condition(defined);
    if (tokens[0] == "ifndef") conditions_.push_condition(!defined);
    if (tokens[0] == "elif") conditions_.enter_else_branch(evaluate_condition(rest));
    if (tokens[0] == "else") conditions_.enter_else_branch(true);
    if (tokens[0] == "endif") conditions_.pop_condition();
    if (tokens[0] == "define" && !rest.empty() && conditions_.is_active()) define_macro(rest);
  }

  bool evaluate_condition(Tokens condition) {
    std::vector<Token> tokens;
    for (std::size_t index = 0; index < condition.size(); ++index) {
      const std::size_t brackets =
          index + 1 < condition.size() && condition[index + 1] == "(" ? 1 : 0;
      if (condition[index] != "defined" || index + 1 + brackets >= condition.size()) {
        tokens.push_back(condition[index]);
        continue;
      }
      const bool defined = result_.macros.contains(condition[index + 1 + brackets].text);
      tokens.push_back({Token::Kind::number, defined ? "1" : "0"});
      index += 1 + 2 * brackets;
    }
    return evaluate_macro(tokens, 0).value_or(Number{}).integer != 0;
  }

  // A name that is not a macro evaluates to 0.
  std::optional<Number> evaluate_macro(Tokens expression, int depth) {
    budget_ -= depth > 0 ? std::ssize(expression) + 1 : 0;
    if (depth > kMaxDepth || (depth > 0 && budget_ < 0)) return std::nullopt;
    return evaluate_expression(expression, [&](const std::string& name) {
      const auto macro = result_.macros.find(name);
      return macro == result_.macros.end() ? Number::from_integer(0)
                                           : evaluate_macro(macro->second.body, depth + 1);
    });
  }

  void define_macro(Tokens tokens) {
    Macro macro;
    std::size_t body = 1;
    if (tokens.size() > 1 && tokens[1] == "(" && tokens[1].offset == tokens[0].get_end_offset()) {
      macro.parameters.emplace();
      for (const Tokens part : split_at_commas(get_enclosed_tokens(tokens, 1)))
        macro.parameters->push_back(part.empty() ? "" : part[0].text);
      body = std::min(find_closing_bracket(tokens, 1) + 1, tokens.size());
    }
    macro.body.assign(tokens.begin() + static_cast<i64>(body), tokens.end());
    result_.macros[tokens[0].text] = std::move(macro);
  }

  PreprocessedSource result_;
  ConditionStack conditions_;
  i64 budget_ = kTokenBudget;
};

class MacroExpander {
 public:
  explicit MacroExpander(PreprocessedSource& text) : macros_(text.macros) {
    std::erase_if(macros_,
                  [](const auto& entry) { return should_keep_call(entry.first, entry.second); });
    expanded_.reserve(text.code.size());
    expand_tokens(text.code);
  }

  std::vector<Token> take_tokens() { return std::move(expanded_); }

 private:
  // A recursive function, or a macro that wraps a call of its own name, is not expanded.
  static bool should_keep_call(std::string_view name, const Macro& macro) {
    return macro.parameters &&
           (macro.parameters->size() > kMaxParameters || has_any_token(macro.body, {name}));
  }

  static bool is_type_end(const Token& token) {
    return token == "*" || (token.is_word() && token != "else");
  }

  void expand_tokens(Tokens tokens) {
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      const bool is_call = index + 1 < tokens.size() && tokens[index + 1] == "(";
      const bool may_expand = tokens[index].is_word() && budget_ > 0 && depth_ <= kMaxDepth;
      const auto found = may_expand ? macros_.find(tokens[index].text) : macros_.end();
      if (found == macros_.end() || expanding_.contains(found->first) ||
          (found->second.parameters && !is_call)) {
        expanded_.push_back(tokens[index]);
        if (may_expand && is_call && depth_ == 0 && index > 0 && is_type_end(tokens[index - 1]))
          register_inline_function(tokens.subspan(index));
        continue;
      }
      const Macro& macro = found->second;
      const Tokens enclosed = macro.parameters ? get_enclosed_tokens(tokens, index + 1) : Tokens();
      const std::vector<Token> replaced =
          substitute_arguments(macro, split_at_commas(enclosed), tokens[index].line);
      budget_ -= std::ssize(enclosed) + 1;
      if (budget_ <= 0) {
        expanded_.push_back(tokens[index]);
        continue;
      }
      // An object-like macro is not expanded within its own expansion.
      if (!macro.parameters) expanding_.insert(found->first);
      ++depth_;
      expand_tokens(replaced);
      --depth_;
      expanding_.erase(found->first);
      if (macro.parameters) index += enclosed.size() + 2;
    }
  }

  std::vector<Token> substitute_arguments(const Macro& macro, const std::vector<Tokens>& arguments,
                                          int line) {
    const auto names = macro.parameters ? *macro.parameters : std::vector<std::string_view>();
    std::vector<Token> replaced;
    for (Token token : macro.body) {
      const std::size_t parameter_index = std::ranges::find(names, token.text) - names.begin();
      token.line = line;
      const Tokens part = parameter_index < std::min(names.size(), arguments.size())
                              ? arguments[parameter_index]
                              : Tokens(&token, 1);
      budget_ -= std::max<i64>(std::ssize(part), 1);
      if (budget_ <= 0) break;
      replaced.insert(replaced.end(), part.begin(), part.end());
    }
    return replaced;
  }

  // Registers `div_up(int a, int b) { return (a + b - 1) / b; }` as a macro for the code after it.
  void register_inline_function(Tokens tokens) {
    static const std::vector<Token> kBrackets = tokenize_source("()");
    const Tokens parameters = get_enclosed_tokens(tokens, 1);
    const Tokens rest = tokens.subspan(std::min(parameters.size() + 3, tokens.size()));
    budget_ -= std::ssize(parameters);
    if (rest.size() < 3 || rest[0] != "{" || rest[1] != "return") return;
    const Tokens returned = take_expression(rest.subspan(2));
    budget_ -= std::ssize(returned);
    Macro macro{std::vector<std::string_view>(), {kBrackets[0]}};
    for (const Tokens part : split_at_commas(parameters))
      macro.parameters->push_back(part.empty() ? "" : part.back().text);
    if (budget_ <= 0 || should_keep_call(tokens[0].text, macro) ||
        has_any_token(returned, {tokens[0].text}))
      return;
    for (const Token& token : returned) {
      const bool needs_parentheses = std::ranges::contains(*macro.parameters, token.text);
      if (needs_parentheses) macro.body.push_back(kBrackets[0]);
      macro.body.push_back(token);
      if (needs_parentheses) macro.body.push_back(kBrackets[1]);
    }
    macro.body.push_back(kBrackets[1]);
    macros_[tokens[0].text] = std::move(macro);
  }

  std::unordered_map<std::string_view, Macro>& macros_;
  std::unordered_set<std::string_view> expanding_;
  std::vector<Token> expanded_;
  i64 budget_ = kTokenBudget;
  int depth_ = 0;
};

}  // namespace

PreprocessedSource preprocess_source(std::string_view text, const Settings& defines) {
  return Preprocessor().process_source(text, defines);
}

std::vector<Token> tokenize_directive(const Token& directive) {
  std::vector<Token> tokens = tokenize_source(directive.text.substr(1));
  std::erase(tokens, "\\");
  return tokens;
}

std::optional<std::string> get_included_header(Tokens tokens) {
  if (tokens.size() < 2 ||
      !(tokens[0].text.starts_with("include") || tokens[0] == "import" || tokens[0] == "embed"))
    return std::nullopt;
  std::string name = join_tokens(tokens.subspan(1));
  std::erase_if(name, [](char c) { return c == '"' || c == '<' || c == '>'; });
  return name;
}

bool is_in_prelude(std::string_view header) {
  return header.starts_with("cuda") || header.starts_with("device_");
}

std::vector<Token> expand_macros(PreprocessedSource text) {
  return MacroExpander(text).take_tokens();
}

}  // namespace wg
