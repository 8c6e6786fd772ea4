// Replacements of byte ranges in a source text, collected first and applied together.
#pragma once

#include <algorithm>

#include "base/tokens.hpp"

namespace wg {

class TextEdits {
 public:
  void add_replacement(std::size_t begin, std::size_t end, std::string replacement) {
    edits_.push_back({begin, end, std::move(replacement)});
  }
  void add_replacement(Tokens tokens, std::string replacement) {
    add_replacement(tokens.front().offset, tokens.back().get_end_offset(), std::move(replacement));
  }
  void insert_before(const Token& token, std::string text) {
    add_replacement(token.offset, token.offset, std::move(text));
  }

  // An edit that starts inside an earlier one is ignored.
  [[nodiscard]] std::string apply_replacements(std::string_view text) {
    std::ranges::stable_sort(edits_, {}, &Edit::begin);
    std::string result;
    std::size_t copied = 0;
    for (const Edit& edit : edits_) {
      if (edit.begin < copied) continue;
      result.append(text.substr(copied, edit.begin - copied)).append(edit.replacement);
      copied = std::min(edit.end, text.size());
    }
    return result.append(text.substr(copied));
  }

 private:
  struct Edit {
    std::size_t begin;
    std::size_t end;
    std::string replacement;
  };
  std::vector<Edit> edits_;
};

}  // namespace wg
