// The undo and redo stacks of an experiment's setups.
#pragma once

#include "base/deadline.hpp"
#include "formats/saved_experiment.hpp"

namespace wg {

struct HistoryEntry {
  Setup setup;
  bool is_trusted = true;
  bool is_user_kernel = false;
};

class SetupHistory {
 public:
  static constexpr std::size_t kMaxEntryCount = 500;
  static constexpr std::chrono::seconds kGestureTimeout{1};

  // Records that `previous` is being replaced. Consecutive changes with the same non-empty
  // `gesture`, such as one drag, form one undo step if they are less than kGestureTimeout apart.
  void record_change(HistoryEntry previous, const std::string& gesture,
                     Deadline::Clock::time_point time = Deadline::Clock::now());
  void end_gesture() { gesture_.clear(); }

  // Return the entry that replaces `current`, or nullopt if the stack is empty.
  std::optional<HistoryEntry> undo_change(HistoryEntry current);
  std::optional<HistoryEntry> redo_change(HistoryEntry current);

  [[nodiscard]] bool can_undo() const { return !undo_stack_.empty(); }
  [[nodiscard]] const HistoryEntry* find_latest_user_kernel() const;  // in the undo stack

 private:
  std::optional<HistoryEntry> exchange_entry(HistoryEntry current, std::vector<HistoryEntry>& from,
                                             std::vector<HistoryEntry>& to);
  void evict_entry();

  std::vector<HistoryEntry> undo_stack_;
  std::vector<HistoryEntry> redo_stack_;
  std::string gesture_;
  Deadline::Clock::time_point gesture_time_;
};

}  // namespace wg
