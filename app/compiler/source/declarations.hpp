// Splits a file's tokens into its declarations, without knowing any type.
#pragma once

#include <memory>

#include "base/tokens.hpp"

namespace wg {

struct Declaration {
  Tokens tokens;
  Tokens head;  // up to a function's body; otherwise all tokens
  bool is_function = false;
  std::shared_ptr<const std::string> scope;  // `outer::inner::`
};

// The declarations at namespace scope.
std::vector<Declaration> parse_declarations(Tokens tokens);

// The members of a class or struct; empty for any other declaration. Their `scope` is null.
std::vector<Declaration> parse_members(const Declaration& declaration);

// The index past a leading `template <...>`; 0 if there is none.
std::size_t skip_template_header(Tokens head);

// The index of the ( of a function's parameter list; head.size() for any other declaration.
std::size_t find_parameter_list(Tokens head);

// The names that `declaration` introduces into its scope.
std::vector<std::string_view> get_declared_names(const Declaration& declaration);

}  // namespace wg
