// Undo, redo, the merging of gestures, and eviction.
#include "session/setup_history.hpp"

#include <gtest/gtest.h>

namespace wg::test {
namespace {

using namespace std::chrono_literals;

HistoryEntry make_entry(const std::string& source, bool is_user_kernel = false) {
  return {.setup = {.custom = Experiment{.source = source}}, .is_user_kernel = is_user_kernel};
}

std::string get_source(const std::optional<HistoryEntry>& entry) {
  return entry && entry->setup.custom ? entry->setup.custom->source : "(none)";
}

// Returns the sources in the undo stack, latest first.
std::vector<std::string> undo_all_changes(SetupHistory& history) {
  std::vector<std::string> sources;
  while (history.can_undo()) sources.push_back(get_source(history.undo_change({})));
  return sources;
}

TEST(SetupHistory, RedoReversesUndoAndKeepsTheTrustFlag) {
  SetupHistory history;
  HistoryEntry untrusted = make_entry("b");
  untrusted.is_trusted = false;
  history.record_change(make_entry("a"), "");
  EXPECT_EQ(get_source(history.undo_change(untrusted)), "a");
  EXPECT_FALSE(history.undo_change(make_entry("a")));
  const HistoryEntry redone = history.redo_change(make_entry("a")).value_or(HistoryEntry{});
  EXPECT_EQ(get_source(redone), "b");
  EXPECT_FALSE(redone.is_trusted);
  EXPECT_EQ(undo_all_changes(history), std::vector<std::string>{"a"});
}

TEST(SetupHistory, AChangeAfterAnUndoClearsTheRedoStackAndIsItsOwnStep) {
  SetupHistory history;
  history.record_change(make_entry("a"), "typing", {});
  history.undo_change(make_entry("b"));
  history.record_change(make_entry("a"), "typing", {});
  EXPECT_FALSE(history.redo_change(make_entry("c")));
  EXPECT_TRUE(history.can_undo());
}

TEST(SetupHistory, AGestureIsOneStepUntilItTimesOutChangesOrEnds) {
  SetupHistory history;
  const Deadline::Clock::time_point start;
  history.record_change(make_entry("a"), "drag", start);
  history.record_change(make_entry("b"), "drag", start + 900ms);
  history.record_change(make_entry("c"), "drag", start + 1800ms);
  history.record_change(make_entry("d"), "drag", start + 3s);
  history.record_change(make_entry("e"), "typing", start + 3s);
  history.end_gesture();
  history.record_change(make_entry("f"), "typing", start + 3s);
  history.record_change(make_entry("g"), "", start + 3s);
  history.record_change(make_entry("h"), "", start + 3s);
  EXPECT_EQ(undo_all_changes(history), (std::vector<std::string>{"h", "g", "f", "e", "d", "a"}));
}

TEST(SetupHistory, AFullHistoryEvictsUserKernelsLast) {
  SetupHistory history;
  EXPECT_EQ(history.find_latest_user_kernel(), nullptr);
  history.record_change(make_entry("first", true), "");
  history.record_change(make_entry("second", true), "");
  for (int index = 0; index < 600; ++index) history.record_change(make_entry("catalogue"), "");
  ASSERT_NE(history.find_latest_user_kernel(), nullptr);
  EXPECT_EQ(get_source(*history.find_latest_user_kernel()), "second");
  const std::vector<std::string> sources = undo_all_changes(history);
  EXPECT_EQ(sources.size(), SetupHistory::kMaxEntryCount);
  EXPECT_EQ(sources.back(), "first");
}

TEST(SetupHistory, AHistoryFullOfUserKernelsEvictsTheOldestAndKeepsTheLatestChange) {
  SetupHistory history;
  for (std::size_t index = 0; index < SetupHistory::kMaxEntryCount; ++index)
    history.record_change(make_entry(std::to_string(index), true), "");
  history.record_change(make_entry("catalogue"), "");
  const std::vector<std::string> sources = undo_all_changes(history);
  EXPECT_EQ(sources.front(), "catalogue");
  EXPECT_EQ(sources.back(), "1");
}

}  // namespace
}  // namespace wg::test
