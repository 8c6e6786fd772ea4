// Exchanges two axes in the `<<<grid, block>>>` of a kernel's launches.
#include <algorithm>
#include <set>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "compiler/source/host/host_syntax.hpp"
#include "compiler/source/preprocess.hpp"
#include "compiler/source/text_edits.hpp"
#include "diagnostics/fixes/candidates.hpp"

namespace wg {
namespace {

constexpr int kMaxVariableLookups = 64;

// A variable of type dim3, by token indices.
struct Dim3Variable {
  std::size_t name = 0;
  std::size_t scope_end = 0;
  bool is_parameter = false;
};

std::vector<Dim3Variable> find_dim3_variables(Tokens tokens, std::string_view name) {
  std::vector<Dim3Variable> variables;
  for (std::size_t type = 0; type + 2 < tokens.size(); ++type) {
    if (tokens[type] != "dim3") continue;
    const std::size_t open = find_enclosing_bracket(tokens, type);
    const bool is_parameter = open < tokens.size() && tokens[open] == "(";
    std::size_t scope_end = find_closing_bracket(tokens, open);
    if (is_parameter) scope_end = find_closing_bracket(tokens, scope_end + 1);
    std::size_t index = type + (tokens[type + 1] == "&" ? 2 : 1);
    for (; index < tokens.size() && tokens[index].is_word(); ++index) {
      if (tokens[index] == name) variables.push_back({index, scope_end, is_parameter});
      index += take_expression(tokens.subspan(index)).size();
      if (is_parameter || index >= tokens.size() || tokens[index] != ",") break;
    }
  }
  return variables;
}

// The initialiser of the variable at `use` in `source.constants`, if nothing else may write it.
std::optional<Tokens> find_only_initialiser(const KernelSource& source, std::size_t use) {
  const Tokens all = source.constants.get_tokens();
  const std::string_view name = all[use].text;
  const std::vector<Dim3Variable> dim3_variables = find_dim3_variables(all, name);
  for (std::size_t index = use; index-- > 1;) {
    const bool is_declared = is_declarator(all, index) ||
                             std::ranges::contains(dim3_variables, index, &Dim3Variable::name) ||
                             (all[index - 1] == "," && all[index + 1] == "=");
    if (all[index] != name || !is_declared) continue;
    const std::size_t open = find_enclosing_bracket(all, index);
    const bool is_parameter = open < all.size() && all[open] == "(";
    std::size_t scope_end = find_closing_bracket(all, open);
    if (is_parameter) scope_end = find_closing_bracket(all, scope_end + 1);
    if (scope_end < use) continue;
    if (is_parameter || !is_one_of(all[index + 1].text, {"=", "(", "{"})) return std::nullopt;
    const bool is_const = index > 1 && is_one_of(all[index - 2].text, {"const", "constexpr"});
    for (std::size_t other = index + 1; other < scope_end && !is_const; ++other) {
      if (is_variable_use(all, other, name) && may_be_written(source, all, other))
        return std::nullopt;
    }
    return take_expression(all.subspan(index + 1));
  }
  return std::nullopt;
}

// Whether `expression`, in `source.constants`, has the same value in every run of the program.
bool has_fixed_value(const KernelSource& source, Tokens expression, int& remaining_lookups) {
  for (std::size_t index = 0; index < expression.size(); ++index) {
    const std::string_view name = expression[index].text;
    if (!expression[index].is_word() || !is_variable_use(expression, index, name) ||
        get_builtin_type_bytes(name) || is_one_of(name, {"dim3", "ceil", "ceilf"}))
      continue;
    if (--remaining_lookups < 0) return false;
    const auto initialiser =
        find_only_initialiser(source, source.constants.get_token_index(expression) + index);
    if (!initialiser || !has_fixed_value(source, *initialiser, remaining_lookups)) return false;
  }
  return true;
}

// Whether x is at most `limit` in configuration argument `argument` of every launch, in every run.
bool is_x_within_limit(const KernelSource& source, std::size_t argument, i64 limit) {
  return std::ranges::all_of(source.launches, [&](const HostLaunch& launch) {
    if (launch.configuration.size() <= argument) return false;
    const auto size = source.constants.evaluate_dim3(launch.configuration[argument]);
    int remaining_lookups = kMaxVariableLookups;
    return size && size->x <= limit &&
           has_fixed_value(source, launch.configuration[argument], remaining_lookups);
  });
}

class LaunchEditor {
 public:
  LaunchEditor(const KernelSource& source, std::string text, int axis)
      : source_(source),
        tokens_(tokenize_source(source.text)),
        text_(std::move(text)),
        axis_(axis) {}

  std::optional<std::string> transpose_launches(bool includes_grid) {
    if (!collect_arguments(includes_grid)) return std::nullopt;
    for (const Tokens argument : arguments_) {
      if (!transpose_argument(argument)) return std::nullopt;
    }
    // After the members, since the sizes in a list may read them.
    for (const std::size_t open : size_lists_) transpose_size_list(open);
    return edits_.apply_replacements(text_);
  }

 private:
  [[nodiscard]] std::size_t get_index(Tokens part) const { return part.data() - tokens_.data(); }

  [[nodiscard]] bool is_in_directive(std::string_view name) const {
    return std::ranges::any_of(tokens_, [&](const Token& token) {
      return token.kind == Token::Kind::directive &&
             !get_included_header(tokenize_directive(token)) &&
             has_any_token(tokenize_directive(token), {name});
    });
  }

  // False if the kernel's name is used other than in its declarations and in `name<<<...>>>`.
  bool collect_arguments(bool includes_grid) {
    if (is_in_directive(source_.name)) return false;
    std::size_t launch_count = 0;
    for (std::size_t index = 0; index < tokens_.size(); ++index) {
      const Token& token = tokens_[index];
      if (token.kind == Token::Kind::directive && token.text.contains("<<<") &&
          token.text.contains("##"))
        return false;
      const auto declares_kernel = [&](const SourceUnit& unit) {
        return unit.is_selected && std::ranges::contains(unit.head, token.offset, &Token::offset);
      };
      if (token != source_.name || std::ranges::any_of(source_.units, declares_kernel)) continue;
      std::size_t open = index + 1;
      if (open < tokens_.size() && tokens_[open] == "<")
        open = find_closing_bracket(tokens_, open) + 1;
      if (open + 2 >= tokens_.size() || tokens_[open] != "<<" || tokens_[open + 1] != "<")
        return false;
      std::size_t end = open + 2;
      while (end + 1 < tokens_.size() && (tokens_[end] != ">>" || tokens_[end + 1] != ">")) ++end;
      const auto configuration = split_at_commas(Tokens(tokens_).subspan(open + 2, end - open - 2));
      if (configuration.size() < 2) return false;
      if (includes_grid) arguments_.push_back(configuration[0]);
      arguments_.push_back(configuration[1]);
      ++launch_count;
    }
    // A kernel of the same name in another namespace may be the one that is launched.
    const auto has_same_name = [&](const SourceUnit& unit) {
      return unit.is_kernel && !unit.is_selected && has_any_token(unit.head, {source_.name});
    };
    return launch_count == source_.launches.size() &&
           std::ranges::none_of(source_.units, has_same_name);
  }

  // The bracket of `dim3(a, b)`, `(a, b)` or `{a, b}`, if `expression` is that and nothing more.
  [[nodiscard]] std::optional<std::size_t> find_size_list(Tokens expression) const {
    if (!expression.empty() && expression[0] == "dim3") expression = expression.subspan(1);
    if (expression.empty() || get_nesting_delta(expression[0]) <= 0 ||
        find_closing_bracket(expression, 0) + 1 != expression.size())
      return std::nullopt;
    const Tokens list = get_enclosed_tokens(expression, 0);
    const auto may_add_comma = [&](const SourceUnit& unit) {
      return unit.is_macro && has_any_token(list, {unit.names[0]}) &&
             split_at_commas(unit.tokens).size() > 1;
    };
    const std::vector<Tokens> sizes = split_at_commas(list);
    if (sizes.size() < 2 || sizes.size() > 3 || std::ranges::any_of(sizes, &Tokens::empty) ||
        has_any_token(list, {"<", "dim3"}) || std::ranges::any_of(source_.units, may_add_comma) ||
        std::ranges::contains(list, Token::Kind::directive, &Token::kind))
      return std::nullopt;
    return get_index(expression);
  }

  bool transpose_argument(Tokens argument) {
    if (argument.empty()) return false;
    if (join_tokens(argument) == "1") return true;
    if (const auto open = argument[0] == "(" ? std::nullopt : find_size_list(argument)) {
      size_lists_.insert(*open);
      return true;
    }
    if (argument.size() != 1) return false;
    const std::size_t use = get_index(argument);
    const std::string_view name = argument[0].text;
    std::vector<Dim3Variable> variables = find_dim3_variables(tokens_, name);
    std::erase_if(variables, [&](const Dim3Variable& variable) {
      return variable.name > use || variable.scope_end < use;
    });
    if (variables.empty()) return false;
    for (std::size_t index = variables.back().name + 1; index < use; ++index) {
      if (tokens_[index] == name && is_declarator(tokens_, index)) return false;
    }
    if (variables.size() == 1 && transpose_variable(variables[0])) return true;
    std::vector<std::string> members;
    for (const char letter : {'x', 'y', 'z'}) members.push_back(std::format("{}.{}", name, letter));
    std::swap(members[0], members[axis_]);
    edits_.add_replacement(argument[0].offset, argument[0].get_end_offset(),
                           std::format("dim3({})", join_strings(members, ", ")));
    return true;
  }

  // Edits the declaration and the members' uses, if only the edited launches use the whole value.
  bool transpose_variable(const Dim3Variable& variable) {
    const std::string_view name = tokens_[variable.name].text;
    Tokens initialiser = take_expression(Tokens(tokens_).subspan(variable.name + 1));
    if (!initialiser.empty() && initialiser[0] == "=") initialiser = initialiser.subspan(1);
    const auto open = find_size_list(initialiser);
    if (variable.is_parameter || !open || is_in_directive(name)) return false;
    std::vector<const Token*> members;
    for (std::size_t index = 1; index + 2 < tokens_.size(); ++index) {
      if (tokens_[index] != name) continue;
      if (is_one_of(tokens_[index - 1].text, {".", "->", "::"})) return false;
      if (index <= variable.name || index > variable.scope_end) continue;
      if (tokens_[index + 1] == ".") {
        members.push_back(&tokens_[index + 2]);
      } else if (!std::ranges::contains(arguments_, &tokens_[index], &Tokens::data)) {
        return false;
      }
    }
    const char letter = "xyz"[axis_];
    for (const Token* member : members) {
      if (*member == "x") text_[member->offset] = letter;
      if (member->text == std::string_view(&letter, 1)) text_[member->offset] = 'x';
    }
    size_lists_.insert(*open);
    return true;
  }

  void transpose_size_list(std::size_t open) {
    const std::vector<Tokens> sizes = split_at_commas(get_enclosed_tokens(tokens_, open));
    const auto get_text = [&](Tokens size) {
      return text_.substr(size.front().offset, size.back().get_end_offset() - size.front().offset);
    };
    const bool is_listed = axis_ < std::ssize(sizes);
    edits_.add_replacement(sizes[0].front().offset, sizes[0].back().get_end_offset(),
                           is_listed ? get_text(sizes[axis_]) : "1");
    const Tokens other = is_listed ? sizes[axis_] : sizes.back();
    edits_.add_replacement(is_listed ? other.front().offset : other.back().get_end_offset(),
                           other.back().get_end_offset(),
                           (is_listed ? "" : ", ") + get_text(sizes[0]));
  }

  const KernelSource& source_;
  std::vector<Token> tokens_;
  std::string text_;
  int axis_;
  std::vector<Tokens> arguments_;     // the grids and blocks to transpose
  std::set<std::size_t> size_lists_;  // by the index of the opening bracket
  TextEdits edits_;
};

}  // namespace

std::optional<std::string> transpose_host_launches(const KernelSource& source,
                                                   const std::string& text, int axis,
                                                   bool includes_grid) {
  auto edited = LaunchEditor(source, text, axis).transpose_launches(includes_grid);
  // Launches that are their own transposes are as valid as they were.
  if (!edited || *edited == text) return edited;
  if (includes_grid && !is_x_within_limit(source, 0, limits::kMaxGridHeight)) return std::nullopt;
  if (axis == 2 && !is_x_within_limit(source, 1, limits::kMaxBlockDepth)) return std::nullopt;
  return edited;
}

}  // namespace wg
