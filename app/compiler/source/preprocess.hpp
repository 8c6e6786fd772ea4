// The subset of the preprocessor needed to analyse a paste. NVRTC does the real preprocessing.
#pragma once

#include <optional>
#include <unordered_map>

#include "base/tokens.hpp"
#include "launch/experiment.hpp"

namespace wg {

struct Macro {
  std::optional<std::vector<std::string_view>> parameters;
  std::vector<Token> body;
};

// Holds views into the `text` and `defines` that it was created from.
struct PreprocessedSource {
  std::vector<Token> code;
  std::vector<Token> inactive;  // excluded by #if, #ifdef and so on
  std::vector<Token> directives;
  std::unordered_map<std::string_view, Macro> macros;  // the last definition of each
};

// A condition that cannot be evaluated is false.
PreprocessedSource preprocess_source(std::string_view text, const Settings& defines);

// The tokens after the #.
std::vector<Token> tokenize_directive(const Token& directive);

// The file that a directive with these tokens includes, if any.
std::optional<std::string> get_included_header(Tokens tokens);

// Whether the prelude replaces `header`, so that it can be removed.
bool is_in_prelude(std::string_view header);

// The code with its macros and one-line functions expanded, within a token budget.
std::vector<Token> expand_macros(PreprocessedSource text);

}  // namespace wg
