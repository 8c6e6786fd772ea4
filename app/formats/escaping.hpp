// Keeps users' text as text in CSV and XML files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wg {

// Quotes each field if needed, and prefixes an apostrophe to one that a spreadsheet would evaluate
// as a formula. Ends with a newline.
std::string format_csv_line(std::vector<std::string> fields);

// For an element's text or an attribute in double quotes. Replaces what XML cannot hold: invalid
// UTF-8, control characters and noncharacters.
std::string escape_xml(std::string_view text);

}  // namespace wg
