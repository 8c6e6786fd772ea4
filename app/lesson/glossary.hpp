// The terms of assets/glossary.toml, shown as tooltips for words on screen.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wg {

struct GlossaryTerm {
  std::string name;
  std::vector<std::string> aliases;  // other spellings; plurals in -s need not be listed
  std::string definition;
};

const std::vector<GlossaryTerm>& get_glossary();  // in alphabetical order

// Returns the term that matches `word`, ignoring case and punctuation ("Sectors,"); null if there
// is none.
const GlossaryTerm* find_term(std::string_view word);

}  // namespace wg
