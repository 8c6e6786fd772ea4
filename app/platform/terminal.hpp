// Keeps control characters in users' text (printf output, source lines, names) from the terminal.
#pragma once

#include <string>
#include <string_view>

namespace wg {

// Writes each C0 or C1 control character and DEL as \u001b, which means the same character in a
// JSON or C++ string. Newline and tab are kept; vertical tab and form feed, which are whitespace in
// C++, become a space; invalid UTF-8 becomes U+FFFD.
std::string escape_control_characters(std::string_view text);

// From here on, everything written to `stdout` and `stderr` is escaped. Pipes and files are too,
// since they are often displayed later. The two streams then have no `fileno`.
void install_output_filters();

bool is_stderr_terminal();

// Prints a line on standard error that the next one overwrites.
void print_progress(std::string_view text);

}  // namespace wg
