#include "formats/escaping.hpp"

#include <unicode/unistr.h>

#include "base/text.hpp"

namespace wg {
namespace {

std::string escape_csv_field(std::string text) {
  const bool is_number = text.find_first_not_of("-.0123456789") == std::string::npos;
  // A spreadsheet may trim the spaces before a formula.
  const std::size_t first = text.find_first_not_of(" \n");
  if (!is_number && first != std::string::npos &&
      std::string_view("=+-@\t\r").contains(text[first]))
    text.insert(0, "'");
  // Some locales split fields at semicolons, and some importers at tabs.
  return contains_any(text, {",", ";", "\t", "\"", "\n", "\r"})
             ? '"' + replace_all(text, "\"", "\"\"") + '"'
             : text;
}

}  // namespace

std::string format_csv_line(std::vector<std::string> fields) {
  for (std::string& field : fields) field = escape_csv_field(field);
  return join_strings(fields, ",") + "\n";
}

std::string escape_xml(std::string_view text) {
  std::string valid;
  icu::UnicodeString::fromUTF8(text)
      .findAndReplace(u'\uFFFE', u'\uFFFD')
      .findAndReplace(u'\uFFFF', u'\uFFFD')
      .toUTF8String(valid);
  std::string result;
  for (const char c : valid) {
    result += c == '<'   ? "&lt;"
              : c == '>' ? "&gt;"
              : c == '&' ? "&amp;"
              : c == '"' ? "&quot;"
                         : std::string(1, static_cast<u8>(c) < ' ' ? ' ' : c);
  }
  return result;
}

}  // namespace wg
