// The lines that the fix dialog and the Compare page mark.
#include "base/line_diff.hpp"

#include <gtest/gtest.h>

#include <random>
#include <ranges>

#include "base/text.hpp"

namespace wg::test {
namespace {

using Marks = std::vector<bool>;

std::string get_unmarked_lines(const std::string& text, const Marks& marks) {
  std::string unmarked;
  for (const auto& [line, is_marked] : std::views::zip(split_string(text, '\n'), marks))
    unmarked += is_marked ? "" : line;
  return unmarked;
}

TEST(LineDiff, MarksTheEditedOneOfTwoEqualLines) {
  const LineDiff diff = diff_lines("a\nsame\nb\nsame", "a\nedited\nb\nsame");
  EXPECT_EQ(diff.removed, (Marks{false, true, false, false}));
  EXPECT_EQ(diff.added, (Marks{false, true, false, false}));
}

TEST(LineDiff, MarksLinesThatExchangeTheirPositions) {
  const LineDiff diff = diff_lines("x\na\nb\ny", "y\na\nb\nx");
  EXPECT_EQ(diff.removed, (Marks{true, false, false, true}));
  EXPECT_EQ(diff.added, (Marks{true, false, false, true}));
}

TEST(LineDiff, LeavesALongestCommonSubsequenceUnmarked) {
  std::mt19937 generator(1);  // NOLINT(bugprone-random-generator-seed): reproducible
  for (int trial = 0; trial < 300; ++trial) {
    std::array<std::vector<std::string>, 2> lines;
    for (auto& side : lines) {
      side.resize(1 + generator() % 9);
      for (std::string& line : side) line.assign(1, "abc"[generator() % 3]);
    }
    std::array<std::array<std::size_t, 10>, 10> lengths{};
    for (std::size_t x = 0; x < lines[0].size(); ++x) {
      for (std::size_t y = 0; y < lines[1].size(); ++y) {
        lengths[x + 1][y + 1] = lines[0][x] == lines[1][y]
                                    ? lengths[x][y] + 1
                                    : std::max(lengths[x][y + 1], lengths[x + 1][y]);
      }
    }
    const std::string before = join_strings(lines[0], "\n");
    const std::string after = join_strings(lines[1], "\n");
    const LineDiff diff = diff_lines(before, after);
    const std::string common = get_unmarked_lines(before, diff.removed);
    EXPECT_EQ(common, get_unmarked_lines(after, diff.added));
    EXPECT_EQ(common.size(), lengths[lines[0].size()][lines[1].size()]);
  }
}

}  // namespace
}  // namespace wg::test
