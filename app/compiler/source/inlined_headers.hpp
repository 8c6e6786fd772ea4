// The user's headers, inlined into the source so that every later step reads a single text.
//
// Each lies between the markers of base/tokens.hpp, with the directive that included it:
//
//   #pragma warpglass_begin "include/tile.cuh" #include <tile.cuh>
//   ...the header, with its own headers inlined...
//   #pragma warpglass_end
//
// Lines of the source keep their numbers. A line of a header has the number kHeaderLineBase plus
// its line in the inlined text, until locate_line translates that for the user.
#pragma once

#include <functional>

#include "base/error.hpp"
#include "launch/experiment.hpp"

namespace wg {

// Returns the header at a path relative to the source's directory, or null if there is none.
using HeaderLoader = std::function<const std::string*(const std::string& path)>;

// Searches as nvcc does: a "name" beside the including file first, then `include_directories`.
// A directive whose header is not found stays as it is.
std::string inline_headers(std::string_view source,
                           const std::vector<std::string>& include_directories,
                           const HeaderLoader& load_header);
std::string inline_headers(std::string_view source, const LocalHeaders& headers);

struct InlinedHeader {
  std::string path;
  std::string_view directive;  // the original #include
  std::size_t begin = 0;       // offset of the first marker
  std::size_t end = 0;         // offset past the second marker
  std::string_view body;       // from the line after the first marker to the second
};

// The outermost headers of `text`, in order. The results point into `text`.
std::vector<InlinedHeader> find_inlined_headers(std::string_view text);

// The inverse of inline_headers.
std::string remove_inlined_headers(std::string_view text);

// Replaces the markers with comments, for text that leaves the program.
std::string comment_header_markers(std::string_view text);

struct SourceLocation {
  int line = 0;        // in the source; for a line of a header, that of the outermost #include
  std::string header;  // empty for a line of the source
  int header_line = 0;
};
SourceLocation locate_line(std::string_view text, int line);

// The inverse of locate_line: by header path, the number in `text` of the header's line i + 1.
using HeaderLines = std::map<std::string, std::vector<int>>;
HeaderLines map_header_lines(std::string_view text);

// "12" for a line of the source, "7 of tile.cuh" for a line of a header.
std::string format_line_number(std::string_view text, int line);

// Moves a diagnostic in a header to its #include, names the header and its line in the message,
// and translates the message's line references.
Diagnostic locate_diagnostic(std::string_view text, Diagnostic diagnostic);

// The rest of `text` from the start of a line of the source or of a header.
std::string_view get_text_from_line(std::string_view text, int line);

}  // namespace wg
