// Records which file-scope names device code refers to, directly or through macros.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "base/tokens.hpp"

namespace wg {

class NameUsage {
 public:
  // `definition` starts at the macro's name. All definitions count, whichever an #if selects.
  void add_macro(Tokens definition);
  [[nodiscard]] bool is_macro(std::string_view name) const { return macros_.contains(name); }

  // `parameter_list` lies within `code`, or is empty.
  void add_code(Tokens code, Tokens parameter_list);

  [[nodiscard]] bool is_mentioned(std::string_view name) const { return mentioned_.contains(name); }

  // Mentioned other than as a member, and where no parameter or local variable shadows it.
  [[nodiscard]] bool is_referenced(std::string_view name) const {
    return referenced_.contains(name);
  }

 private:
  using NameSet = std::unordered_set<std::string_view>;
  using NameCounts = std::unordered_map<std::string_view, int>;

  void insert_with_macro_bodies(std::string_view name, NameSet& names, const NameCounts& shadowed);
  [[nodiscard]] bool is_declarator(Tokens code, std::size_t index) const;

  std::unordered_map<std::string_view, std::vector<std::string_view>> macros_;
  NameSet mentioned_;
  NameSet referenced_;
  i64 macro_visit_budget_ = 200'000;  // beyond it, shadowing inside macro bodies is ignored
};

}  // namespace wg
