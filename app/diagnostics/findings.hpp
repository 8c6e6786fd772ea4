// Faults, advice and notes for a learner. They are derived from the trace and the allocations
// alone.
#pragma once

#include "analysis/prepared_launch.hpp"
#include "analysis/trace.hpp"
#include "analysis/traffic/totals.hpp"
#include "diagnostics/finding_kind.hpp"

namespace wg {

enum class Severity : u8 { fault, advice, note, fine };

struct Finding {
  FindingKind kind = FindingKind::fine;
  Severity severity = Severity::advice;
  int line = 0;
  std::string headline;  // what happens
  std::string cause;     // why, and what to try
  double waste = 0;      // excess sectors or wavefronts in the whole launch
  int site = -1;
  std::optional<RequestId> request_id;  // a request that shows it
  int array = -1;
  i64 padding = 0;     // for a bank conflict: the padding elements per row that fix it
  int axis = 1;        // for swapped_xy: the axis to swap with x
  std::string lesson;  // the ID of the lesson that covers it, if any

  [[nodiscard]] std::string format_message() const { return headline + ". " + cause; }
};

// Faults first, then by descending waste. Never empty: efficient accesses get a finding of kind
// `fine`.
std::vector<Finding> collect_findings(const PreparedLaunch& prepared, const Totals& totals,
                                      const Deadline& deadline = {});

// The request of the block, or of `warp`, that best represents the kernel's access pattern.
RequestId select_representative_request(const PreparedLaunch& prepared, const BlockTrace& trace,
                                        std::optional<int> warp = {});

// The finding to display for one request. `findings` is the result of collect_findings, or empty
// while that is pending.
Finding explain_request(const PreparedLaunch& prepared, const BlockTrace& trace,
                        const RequestId& request_id, const std::vector<Finding>& findings);

}  // namespace wg
