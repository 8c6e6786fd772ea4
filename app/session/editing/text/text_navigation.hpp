// Cursor movement, word selection, bracket matching and search in a TextDocument.
#pragma once

#include <map>

#include "session/editing/text/text_document.hpp"

namespace wg {

enum class TextUnit : u8 { character, word, line_edge, document_edge };

// The offset one `unit` after `offset` if `direction` is 1, or before it if -1. A character
// includes its combining marks. The start of a line alternates with the end of its indentation.
int move_offset(const TextDocument& document, int offset, TextUnit unit, int direction);

// The run of word characters, of spaces or of symbols at `offset`.
TextSelection find_word(const TextDocument& document, int offset);

// The lines that `selection` touches, with the last one's newline.
TextSelection extend_to_lines(const TextDocument& document, TextSelection selection);

// Maps the offset of each bracket outside comments and literals to that of its partner, or to -1
// if it has none.
std::map<int, int> match_brackets(std::string_view text);

// The offsets of the non-overlapping occurrences of `query`. Ignores the case of ASCII letters
// unless `query` has a capital.
std::vector<int> find_matches(std::string_view text, std::string_view query);

// Selects the match after the selection if `direction` is 1, or before it if -1, wrapping around.
// With 0, a match at the start of the selection counts.
void select_match(TextDocument& document, std::string_view query, int direction);

}  // namespace wg
