// Evaluates the constants of a program's source: macros, constants, and variables that are assigned
// once.
#pragma once

#include <map>

#include "base/expression.hpp"
#include "launch/experiment.hpp"

namespace wg {

// All queries share one work budget; once it is exhausted, every result is unknown.
class Constants {
 public:
  // `text` and `defines` must outlive this.
  Constants(std::string_view text, const Settings& defines);

  // The text's tokens, with macros and one-line functions expanded.
  [[nodiscard]] Tokens get_tokens() const { return tokens_; }

  // The value of `expression`, a subspan of get_tokens(), at its position in the source.
  [[nodiscard]] std::optional<Number> evaluate_number(Tokens expression) const;
  [[nodiscard]] std::optional<Dim3> evaluate_dim3(Tokens expression) const;

  // The value of member `name` (such as `width`) of the struct `variable`.
  [[nodiscard]] std::optional<Number> evaluate_member(Tokens variable,
                                                      const std::string& name) const;

  // The last value assigned to `variable`: the right-hand side of its `=`, or its constructor's
  // arguments.
  [[nodiscard]] Tokens find_initialiser(Tokens variable) const;

  // Where the variable is declared, and its type or, for a pointer or a vector, its element's.
  struct VariableDeclaration {
    Tokens statement;  // from its start to the name, and one token more
    std::string type;
  };
  [[nodiscard]] std::optional<VariableDeclaration> find_declaration(std::string_view name,
                                                                    std::size_t before) const;
  [[nodiscard]] std::size_t get_token_index(Tokens part) const {
    return part.data() - tokens_.data();
  }

  // Binds `name` to an external value, such as a template argument.
  void bind_name(const std::string& name, std::string value) { bindings_[name] = std::move(value); }

  [[nodiscard]] std::string get_bound_text(const std::string& name) const {
    return bindings_.contains(name) ? bindings_.at(name) : name;
  }

  // The variable that `expression` aliases, traced back through function calls and plain copies.
  [[nodiscard]] Tokens resolve_alias(Tokens expression) const;

  // Registers the size of a user-defined type.
  void add_type(const std::string& name, i64 bytes) { type_bytes_.try_emplace(name, bytes); }

 private:
  struct Definition {
    Tokens value;                 // empty if unknown
    bool is_constructed = false;  // `dim3 grid(a, b)`
    bool is_parameter = false;    // a function's parameter, with the caller's expression
  };

  [[nodiscard]] Definition find_definition(std::string_view name, std::size_t before) const;
  [[nodiscard]] Definition find_caller_argument(std::size_t parameter) const;
  [[nodiscard]] std::optional<Number> evaluate_name(const std::string& name,
                                                    std::size_t before) const;
  [[nodiscard]] std::optional<Dim3> evaluate_named_dim3(std::string_view name,
                                                        std::size_t before) const;
  [[nodiscard]] std::optional<Dim3> evaluate_dim3_list(Tokens list) const;
  [[nodiscard]] std::optional<Number> evaluate_named_member(std::string_view variable,
                                                            const std::string& name,
                                                            std::size_t before) const;
  [[nodiscard]] std::optional<Number> evaluate_sizeof(std::string type, std::size_t before) const;
  [[nodiscard]] std::size_t find_enclosing_start(std::size_t index) const;
  [[nodiscard]] bool is_user_type(std::string_view word, std::size_t before) const;
  [[nodiscard]] Tokens get_statement_prefix(std::size_t name) const;
  Tokens charge_budget(
      Tokens scanned) const;  // NOLINT(modernize-use-nodiscard): it also just charges
  template <class Evaluate>
  auto evaluate_within_budget(Tokens expression, const Evaluate& compute) const
      -> decltype(compute());

  std::vector<Token> tokens_;
  Settings bindings_;
  std::map<std::string, i64> type_bytes_;
  mutable i64 budget_ = 0;  // in tokens scanned
  mutable int depth_ = 0;
};

}  // namespace wg
