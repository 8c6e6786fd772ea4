// The editing commands of a C++ editor. Each is one undo step, apart from typing and deletion.
#pragma once

#include "session/editing/text/text_navigation.hpp"

namespace wg {

// Replaces the selection with typed `text`. A `}` that starts a line takes the indentation of its
// `{`.
void type_text(TextDocument& document, const std::string& text);

// Replaces the selection with `text`, converting its line endings to \n.
void paste_text(TextDocument& document, std::string text);

// Starts a line with the current one's indentation, plus one level after an opening bracket.
void insert_newline(TextDocument& document);

// Deletes the selection or, if it is empty, one `unit` in `direction`.
void delete_text(TextDocument& document, TextUnit unit, int direction);

// Tab: indents the selected lines or, with no selection, inserts one level.
void insert_indentation(TextDocument& document);
void remove_indentation(TextDocument& document);

// Comments out the selected lines with `//`, or uncomments them if all are comments.
void toggle_comment(TextDocument& document);

// Replaces the selection if it is a match of `query`, and selects the next match.
void replace_match(TextDocument& document, std::string_view query, const std::string& replacement);

// Returns the number of matches that were replaced.
int replace_all_matches(TextDocument& document, std::string_view query,
                        std::string_view replacement);

}  // namespace wg
