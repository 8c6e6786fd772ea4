// A line diff of two texts: the lines outside a longest common subsequence.
#pragma once

#include <string_view>
#include <vector>

namespace wg {

struct LineDiff {
  std::vector<bool> removed;  // for each line of `before`
  std::vector<bool> added;    // for each line of `after`
};

// Where over 1,000 lines differ, all lines from the first difference to the last are marked.
LineDiff diff_lines(std::string_view before, std::string_view after);

}  // namespace wg
