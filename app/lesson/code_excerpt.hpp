// Selects the few lines of a kernel that explain one of its accesses.
#pragma once

#include <string_view>
#include <vector>

namespace wg {

// Returns at most `max_line_count` line numbers in ascending order: `line`, and the statements
// that assign the variables which it uses, directly or indirectly. Those that read threadIdx.x or
// declare a tile come first, then loops.
std::vector<int> select_excerpt_lines(std::string_view source, int line, int max_line_count);

}  // namespace wg
