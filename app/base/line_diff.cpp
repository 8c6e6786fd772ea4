#include "base/line_diff.hpp"

#include <algorithm>
#include <span>

#include "base/text.hpp"

namespace wg {
namespace {

constexpr i64 kMaxEditDistance = 1000;

using Lines = std::span<const std::string>;

// Myers' greedy search. Row d holds, for each diagonal k = x - y in -d, -d + 2, ..., d, the largest
// count x of lines of `before` that d edits can consume.
using SearchRows = std::vector<std::vector<i64>>;

// Whether entry `index` of the row after `previous` is reached by adding a line, not removing one.
bool is_insertion(const std::vector<i64>& previous, i64 index) {
  return index == 0 || (index < std::ssize(previous) && previous[index - 1] < previous[index]);
}

// The last entry of the last row consumes both texts. Empty beyond kMaxEditDistance.
SearchRows search_edit_path(Lines before, Lines after) {
  SearchRows rows;
  for (i64 distance = 0; distance <= kMaxEditDistance; ++distance) {
    rows.emplace_back();
    for (i64 index = 0; index <= distance; ++index) {
      i64 x = 0;
      if (distance > 0) {
        const std::vector<i64>& previous = rows[distance - 1];
        x = is_insertion(previous, index) ? previous[index] : previous[index - 1] + 1;
      }
      i64 y = x - (2 * index - distance);
      for (; x < std::ssize(before) && y < std::ssize(after) && before[x] == after[y]; ++y) ++x;
      rows.back().push_back(x);
      if (x >= std::ssize(before) && y >= std::ssize(after)) return rows;
    }
  }
  return {};
}

}  // namespace

LineDiff diff_lines(std::string_view before, std::string_view after) {
  const std::vector<std::string> before_lines = split_string(before, '\n');
  const std::vector<std::string> after_lines = split_string(after, '\n');
  LineDiff diff{std::vector<bool>(before_lines.size()), std::vector<bool>(after_lines.size())};
  const i64 prefix = std::ranges::mismatch(before_lines, after_lines).in1 - before_lines.begin();
  Lines old_lines = Lines(before_lines).subspan(prefix);
  Lines new_lines = Lines(after_lines).subspan(prefix);
  while (!old_lines.empty() && !new_lines.empty() && old_lines.back() == new_lines.back()) {
    old_lines = old_lines.first(old_lines.size() - 1);
    new_lines = new_lines.first(new_lines.size() - 1);
  }
  const SearchRows rows = search_edit_path(old_lines, new_lines);
  if (rows.empty()) {
    std::fill_n(diff.removed.begin() + prefix, old_lines.size(), true);
    std::fill_n(diff.added.begin() + prefix, new_lines.size(), true);
    return diff;
  }
  i64 index = std::ssize(rows.back()) - 1;
  for (i64 distance = std::ssize(rows) - 2; distance >= 0; --distance) {
    if (is_insertion(rows[distance], index)) {
      diff.added[prefix + rows[distance][index] - (2 * index - distance)] = true;
    } else {
      diff.removed[prefix + rows[distance][--index]] = true;
    }
  }
  return diff;
}

}  // namespace wg
