#include "compiler/source/skipped_code.hpp"

#include <algorithm>

namespace wg {

std::vector<Declaration> find_skipped_header_functions(Tokens skipped,
                                                       const std::vector<Declaration>& active) {
  std::vector<Declaration> functions;
  const auto add_functions = [&](Tokens tokens) {
    for (const Declaration& declaration : parse_declarations(tokens)) {
      if (declaration.is_function && declaration.tokens[0].line > kHeaderLineBase &&
          find_closing_bracket(declaration.tokens, declaration.head.size()) <
              declaration.tokens.size())
        functions.push_back(declaration);
    }
  };
  const auto take_tokens_before = [&](std::size_t offset) {
    const Tokens taken(skipped.begin(),
                       std::ranges::lower_bound(skipped, offset, {}, &Token::offset));
    skipped = skipped.subspan(taken.size());
    return taken;
  };
  for (const Declaration& declaration : active) {
    add_functions(take_tokens_before(declaration.tokens.front().offset));
    take_tokens_before(declaration.tokens.back().offset);
  }
  add_functions(skipped);
  return functions;
}

}  // namespace wg
