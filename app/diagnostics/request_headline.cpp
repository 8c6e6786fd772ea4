// Selects the request to show, and the finding to display for it.
#include <algorithm>

#include "base/text.hpp"
#include "diagnostics/diagnose.hpp"
#include "diagnostics/findings.hpp"
#include "diagnostics/rules/rules.hpp"
#include "diagnostics/site_label.hpp"
#include "diagnostics/traced_requests.hpp"
#include "diagnostics/verdict.hpp"

namespace wg {
namespace {

Finding describe_request(const PreparedLaunch& prepared, const BlockTrace& trace,
                         const RequestId& request_id, const std::vector<Finding>& all) {
  const WarpTrace& warp = trace.warps[request_id.warp];
  const Request* request = warp.find_request(request_id.request);
  if (request != nullptr && request->faulted != 0) {
    const auto fault = std::ranges::find(trace.faults, request->site, &Fault::site);
    const int lane = std::countr_zero(request->faulted);
    const auto first_access = std::ranges::find_if(trace.faults, &Fault::is_access);
    Fault lane_fault = fault != trace.faults.end() ? *fault
                       : first_access == trace.faults.end()
                           ? Fault{.kind = FaultKind::out_of_bounds}
                           : *first_access;
    lane_fault = {lane_fault.kind,
                  trace.block,
                  request_id.warp * kWarpSize + lane,
                  prepared.get_program().sites[request->site].line,
                  request->site,
                  request->addresses[lane]};
    return diagnose_fault(prepared, lane_fault);
  }
  // A fault that is only a note is explained at its own request, if it has one.
  if (!all.empty() &&
      (all[0].severity == Severity::fault || all[0].kind == FindingKind::no_access ||
       (is_fault_report(all[0]) && !all[0].request_id)))
    return all[0];
  if (request == nullptr) {
    return {.kind = FindingKind::idle_warp,
            .severity = Severity::note,
            .headline =
                trace.finished ? "This warp makes no request" : "This warp is still being traced",
            .cause = trace.finished ? "All its threads leave before they touch memory, as those "
                                      "beyond the edge of an array do."
                                    : ""};
  }
  StrideAnalyzer strides(prepared, trace);
  if (auto waste = diagnose_waste(prepared, trace, request_id, strides)) return *waste;
  // The pointer load and the dependent data access get the same finding.
  const auto child = std::ranges::find(warp.requests, request_id.request, &Request::parent);
  RequestId dependent = request_id;
  if (request->dependency_depth == 0 && child != warp.requests.end())
    dependent.request = warp.first + (child - warp.requests.begin());
  if (const Request& dependent_request = *warp.find_request(dependent.request);
      dependent_request.dependency_depth > 0 && dependent_request.space == Space::global &&
      dependent_request.faulted == 0) {
    return diagnose_pointer_chase(prepared, trace, dependent);
  }
  const auto launch_wide = std::ranges::find_if(all, [](const Finding& finding) {
    return finding.severity == Severity::advice &&
           is_one_of(finding.kind, {FindingKind::idle_lanes, FindingKind::few_blocks,
                                    FindingKind::reread, FindingKind::global_sum});
  });
  if (launch_wide != all.end()) return *launch_wide;
  Finding efficient = describe_efficient_request(prepared, trace, request_id);
  // The request itself was traced whole, so sampled totals do not limit what is said of it.
  if (const auto unchecked = list_unchecked_inputs(prepared); !unchecked.empty()) {
    efficient.kind = FindingKind::partly_checked;
    efficient.severity = Severity::note;
    efficient.cause += " " + format_unchecked(unchecked);
  }
  return efficient;
}

}  // namespace

Finding explain_request(const PreparedLaunch& prepared, const BlockTrace& trace,
                        const RequestId& request_id, const std::vector<Finding>& findings) {
  return locate_finding(prepared, describe_request(prepared, trace, request_id, findings));
}

RequestId select_representative_request(const PreparedLaunch& prepared, const BlockTrace& trace,
                                        std::optional<int> warp) {
  RequestId best{trace.block, warp.value_or(0), trace.warps[warp.value_or(0)].first};
  std::tuple<bool, i64, bool, i64, bool, bool> best_score{false, -1, false, 0, false, false};
  for_each_request(trace, [&](const RequestId& request_id, const Request& request) {
    if (warp && request_id.warp != *warp) return;
    const Cost cost = compute_traced_cost(prepared.get_program(), request);
    const ArrayLocation location =
        locate_address(prepared.launch, request.addresses[request.get_first_lane()]);
    if (location.array >= 0 && prepared.launch.arrays[location.array].internal) return;
    // A load and a store with similar excess rank equally; the first is selected.
    const bool is_efficient = compute_excess(cost) == 0;
    // Prefer a tile's column access, which shows the effect of padding and swizzling.
    const ArrayLocation last =
        locate_address(prepared.launch, request.addresses[std::bit_width(request.mask) - 1]);
    const bool crosses_tile =
        request.space == Space::shared && last.row - location.row >= kWarpSize / 2;
    const std::tuple score{request.faulted != 0,
                           static_cast<i64>(std::bit_width(static_cast<u64>(compute_excess(cost)))),
                           cost.lanes == kWarpSize,
                           std::min<i64>(request.dependency_depth, 3),
                           is_efficient && crosses_tile,
                           is_efficient && location.row > 0};
    if (score <= best_score) return;
    best_score = score;
    best = request_id;
  });
  return best;
}

}  // namespace wg
