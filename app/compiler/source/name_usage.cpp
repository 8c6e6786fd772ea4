#include "compiler/source/name_usage.hpp"

#include "base/expression.hpp"
#include "base/text.hpp"
#include "compiler/source/kernel_selector.hpp"

namespace wg {

void NameUsage::add_macro(Tokens definition) {
  const bool has_parameters = definition.size() > 1 && definition[1] == "(" &&
                              definition[1].offset == definition[0].get_end_offset();
  NameSet parameters;
  for (const Token& token : has_parameters ? get_enclosed_tokens(definition, 1) : Tokens())
    parameters.insert(token.text);
  std::vector<std::string_view>& words = macros_[definition[0].text];
  for (const Token& token : definition.subspan(1)) {
    if (token.is_word() && !parameters.contains(token.text)) words.push_back(token.text);
  }
}

void NameUsage::insert_with_macro_bodies(std::string_view name, NameSet& names,
                                         const NameCounts& shadowed) {
  // A macro's words may be shadowed at one use and not at the next, so it is visited again.
  const bool honours_shadowing = !shadowed.empty() && macro_visit_budget_ > 0;
  NameSet visited;
  for (std::vector pending{name}; !pending.empty();) {
    const std::string_view word = pending.back();
    pending.pop_back();
    const auto macro = macros_.find(word);
    if (macro == macros_.end()) {
      if (!honours_shadowing || !shadowed.contains(word)) names.insert(word);
    } else if ((honours_shadowing ? visited : names).insert(word).second) {
      if (honours_shadowing) macro_visit_budget_ -= std::ssize(macro->second);
      pending.append_range(macro->second);
    }
  }
}

// True only where no expression could have this form, since a false match would drop a constant.
bool NameUsage::is_declarator(Tokens code, std::size_t index) const {
  if (index == 0 || index + 1 == code.size() ||
      !is_one_of(code[index + 1].text, {",", ")", "=", ";", "[", "(", "{", ":"}))
    return false;
  std::size_t type_index = index - 1;
  while (type_index > 0 && is_one_of(code[type_index].text, {"*", "&"})) --type_index;
  const Token& type = code[type_index];
  if (!type.is_word() || is_macro(type.text) ||
      is_one_of(type.text, {"return", "else", "case", "do", "new", "delete", "sizeof", "and", "or",
                            "not", "xor"}))
    return false;
  return type_index + 1 == index || get_builtin_type_bytes(type.text) ||
         (code[index + 1] == "=" && type_index > 0 &&
          is_one_of(code[type_index - 1].text, {";", "{", "}", "const"}));
}

void NameUsage::add_code(Tokens code, Tokens parameter_list) {
  std::unordered_set<std::size_t> parameter_offsets;
  for (const Tokens parameter : split_parameters(parameter_list)) {
    if (const std::size_t index = find_parameter_name(parameter); index < parameter.size())
      parameter_offsets.insert(parameter[index].offset);
  }
  NameCounts shadowed;
  std::vector<std::vector<std::string_view>> scopes(1);
  std::vector<std::string_view> parenthesized;  // in scope for the next block or statement
  const auto close_scope = [&](std::vector<std::string_view>& names) {
    for (const std::string_view name : names) {
      if (--shadowed[name] == 0) shadowed.erase(name);
    }
    names.clear();
  };
  int parenthesis_depth = 0;
  for (std::size_t index = 0; index < code.size(); ++index) {
    const Token& token = code[index];
    if (token == "(" || token == ")") parenthesis_depth += get_nesting_delta(token);
    if (token == "{") scopes.push_back(std::exchange(parenthesized, {}));
    if (token == ";" && parenthesis_depth <= 0) close_scope(parenthesized);
    if (token == "}" && scopes.size() > 1) {
      close_scope(parenthesized);
      close_scope(scopes.back());
      scopes.pop_back();
    }
    if (!token.is_word()) continue;
    insert_with_macro_bodies(token.text, mentioned_, {});
    const std::string_view previous = index > 0 ? code[index - 1].text : "";
    const bool is_local = scopes.size() > 1 || parenthesis_depth > 0;
    if (is_macro(token.text)) {
      insert_with_macro_bodies(token.text, referenced_, shadowed);
    } else if (parameter_offsets.contains(token.offset) ||
               (is_local && is_declarator(code, index))) {
      ++shadowed[token.text];
      (parenthesis_depth > 0 ? parenthesized : scopes.back()).push_back(token.text);
    } else if (previous == "::" ||
               (previous != "." && previous != "->" && !shadowed.contains(token.text))) {
      referenced_.insert(token.text);
    }
  }
}

}  // namespace wg
