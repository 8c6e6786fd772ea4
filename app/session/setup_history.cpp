#include "session/setup_history.hpp"

#include <algorithm>

namespace wg {

void SetupHistory::record_change(HistoryEntry previous, const std::string& gesture,
                                 Deadline::Clock::time_point time) {
  const bool is_same_gesture =
      !gesture.empty() && gesture == gesture_ && time - gesture_time_ < kGestureTimeout;
  if (!is_same_gesture) undo_stack_.push_back(std::move(previous));
  if (undo_stack_.size() > kMaxEntryCount) evict_entry();
  redo_stack_.clear();
  gesture_ = gesture;
  gesture_time_ = time;
}

// The oldest entry without user source goes first, unless it is among the latest 100.
void SetupHistory::evict_entry() {
  const auto evictable_end = undo_stack_.begin() + (kMaxEntryCount - 100);
  const auto catalogue_entry =
      std::ranges::find(undo_stack_.begin(), evictable_end, false, &HistoryEntry::is_user_kernel);
  undo_stack_.erase(catalogue_entry != evictable_end ? catalogue_entry : undo_stack_.begin());
}

std::optional<HistoryEntry> SetupHistory::undo_change(HistoryEntry current) {
  return exchange_entry(std::move(current), undo_stack_, redo_stack_);
}

std::optional<HistoryEntry> SetupHistory::redo_change(HistoryEntry current) {
  return exchange_entry(std::move(current), redo_stack_, undo_stack_);
}

std::optional<HistoryEntry> SetupHistory::exchange_entry(HistoryEntry current,
                                                         std::vector<HistoryEntry>& from,
                                                         std::vector<HistoryEntry>& to) {
  if (from.empty()) return std::nullopt;
  end_gesture();
  to.push_back(std::move(current));
  HistoryEntry entry = std::move(from.back());
  from.pop_back();
  return entry;
}

const HistoryEntry* SetupHistory::find_latest_user_kernel() const {
  const auto entries = std::ranges::find_last_if(undo_stack_, &HistoryEntry::is_user_kernel);
  return entries.empty() ? nullptr : &entries.front();
}

}  // namespace wg
