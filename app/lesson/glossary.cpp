#include "lesson/glossary.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "formats/document.hpp"
#include "platform/files.hpp"

namespace wg {

const std::vector<GlossaryTerm>& get_glossary() {
  static const std::vector<GlossaryTerm> kTerms = [] {
    constexpr std::string_view kFile = "assets/glossary.toml";
    std::vector<GlossaryTerm> terms;
    const Node document = parse_document(get_embedded_file(kFile), kFile);
    terms.reserve(document.children.size());
    for (const Node& table : document.children) {
      terms.push_back(
          {table.key, table.get_strings("forms"), table.get_child("meaning").get_text()});
    }
    std::ranges::sort(terms, {}, [](const GlossaryTerm& term) { return to_lower(term.name); });
    return terms;
  }();
  return kTerms;
}

const GlossaryTerm* find_term(std::string_view word) {
  static const std::map<std::string, const GlossaryTerm*> kTermsByWord = [] {
    std::map<std::string, const GlossaryTerm*> terms;
    for (const GlossaryTerm& term : get_glossary()) {
      terms[to_lower(term.name)] = terms[to_lower(term.name) + "s"] = &term;
      for (const std::string& form : term.aliases) terms[to_lower(form)] = &term;
    }
    return terms;
  }();
  constexpr std::string_view kPunctuation = "`\"'()[].,:;?!";
  word.remove_prefix(std::min(word.find_first_not_of(kPunctuation), word.size()));
  word = word.substr(0, word.find_last_not_of(kPunctuation) + 1);
  if (word.ends_with("'s")) word.remove_suffix(2);
  const auto found = kTermsByWord.find(to_lower(word));
  return found == kTermsByWord.end() ? nullptr : found->second;
}

}  // namespace wg
