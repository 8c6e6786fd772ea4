// A program's calls in the order that the host made them, by stream, with repeats folded.
#pragma once

#include "diagnostics/findings.hpp"

namespace wg {

// One call, or the same call in every iteration of a loop. Call indices are those of
// ProgramRecord::calls; the index after the last stands for a crash outside any recorded call.
struct TimelineEntry {
  i64 first_call = 0;
  i64 period = 1;           // the calls from one iteration to the next
  i64 iteration_count = 1;  // each is one CallRecord
  i64 call_count = 1;       // with the repeats that those records fold
  int row = 0;
  int line = 0;  // 0 if it is not in the program's own file
  bool is_launch = false;
  std::string label;                 // the API function, or the kernel
  std::string status;                // a finding's kind, an error's name, or a launch's verdict
  std::string detail;                // one sentence
  std::optional<Severity> severity;  // of `status`

  [[nodiscard]] i64 get_call(i64 iteration) const { return first_call + iteration * period; }
  // The first iteration, but the last of one repeated call that is no launch: it shows their
  // effect.
  [[nodiscard]] i64 get_representative_call() const {
    return get_call(is_launch || period > 1 ? 0 : iteration_count - 1);
  }
};

// Consecutive entries that repeat together.
struct TimelineLoop {
  i64 first_entry = 0;
  i64 entry_count = 0;
};

struct CallTimeline {
  std::vector<std::string> row_names;  // "host", then the streams that have calls
  std::vector<TimelineEntry> entries;
  std::vector<TimelineLoop> loops;
  std::vector<i64> fault_entries;
  std::vector<i64> entry_by_call;
  std::vector<int> launch_by_call;  // index in ProgramResult::launches, or -1
  i64 omitted_call_count = 0;

  [[nodiscard]] i64 get_call_count() const { return std::ssize(entry_by_call); }
  [[nodiscard]] const TimelineEntry& get_entry(i64 call) const {
    return entries[entry_by_call[call]];
  }
  // The last launch up to `call`, or else the first after it; -1 if the program made none.
  [[nodiscard]] i64 find_nearest_launch_call(i64 call) const;
  // The call that shows the effect of `line`: its last, or else the last on an earlier line.
  [[nodiscard]] i64 find_line_call(int line) const;
};

}  // namespace wg
