// Expands the user's macros by the rules of the C++ standard, and records each invocation.
// compiler/source/preprocess.hpp approximates this for guesses; an export needs the exact tokens.
#pragma once

#include <deque>
#include <set>

#include "compiler/source/preprocess.hpp"

namespace wg {

// An outermost use of a macro.
struct MacroInvocation {
  Tokens source;                    // the name and the arguments
  std::size_t expansion_begin = 0;  // indices into MacroExpansion::tokens
  std::size_t expansion_end = 0;
  std::set<std::string_view> macro_names;  // all that took part
  // No token was pasted, no reserved name redefined and no bracket left open, so predefined macros
  // cannot change the structure of the expansion.
  bool is_portable = true;
};

struct MacroExpansion {
  std::vector<Token> tokens;  // without directives
  std::vector<MacroInvocation> invocations;
  bool has_recursion = false;              // an expansion names a macro that was being expanded
  std::deque<std::string> created_tokens;  // the text of pasted and stringified tokens
};

// `source` has no conditionals, and must outlive the result.
MacroExpansion expand_user_macros(Tokens source);

// Whether each bracket is closed by one of its own kind.
bool has_matching_brackets(Tokens tokens);

// Source text that tokenizes to `tokens`. With `line_break`, each statement gets a line.
std::string format_tokens(Tokens tokens, std::string_view line_break = " ");

}  // namespace wg
