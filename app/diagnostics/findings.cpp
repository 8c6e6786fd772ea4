#include "diagnostics/findings.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "diagnostics/diagnose.hpp"
#include "diagnostics/rules/rules.hpp"
#include "diagnostics/site_label.hpp"
#include "diagnostics/traced_requests.hpp"
#include "diagnostics/verdict.hpp"

namespace wg {
namespace {

std::vector<Finding> diagnose_faults(const PreparedLaunch& prepared, const Totals& totals,
                                     const Deadline& deadline) {
  std::vector<Finding> faults;
  faults.reserve(totals.faults.size());
  for (const Fault& fault : totals.faults) {
    // A faulting load returns zero, so dereferencing that value is not reported as a second fault.
    const bool is_secondary =
        fault.is_access() && get_allocation_id(fault.address) == 0 &&
        std::ranges::any_of(faults, [](const Finding& earlier) { return earlier.site >= 0; });
    if (!is_secondary) faults.push_back(diagnose_fault(prepared, fault, deadline));
  }
  std::ranges::stable_partition(
      faults, [](const Finding& finding) { return finding.kind != FindingKind::stack_size; });
  return faults;
}

// Each site is diagnosed from its worst request, in the first block that has one with excess.
void analyze_trace(LaunchContext& context, const BlockTrace& trace) {
  const Launch& launch = context.prepared.launch;
  std::map<int, std::pair<i64, RequestId>> worst;
  std::map<int, RequestId> dependent;
  for_each_request(trace, [&](const RequestId& request_id, const Request& request) {
    const i64 excess =
        context.wasteful_sites.contains(request.site)
            ? 0
            : compute_excess(compute_traced_cost(context.prepared.get_program(), request));
    if (excess > worst[request.site].first) worst[request.site] = {excess, request_id};
    if (request.dependency_depth > 0 && request.space == Space::global && request.faulted == 0)
      dependent.try_emplace(request.site, request_id);
  });
  StrideAnalyzer strides(context.prepared, trace);
  for (const auto& [site, request] : worst) {
    const Cost cost = context.get_site_cost(site);
    if (request.first == 0 || !has_significant_excess(cost)) continue;
    if (auto finding = diagnose_waste(context.prepared, trace, request.second, strides))
      context.add_finding(std::move(*finding), static_cast<double>(compute_excess(cost)));
    context.wasteful_sites.insert(site);
  }
  for (const auto& [site, request_id] : dependent) {
    Finding finding = diagnose_pointer_chase(context.prepared, trace, request_id);
    // A dependent load transfers few bytes but doubles the latency, so it is ranked as 50% extra
    // cost.
    if (context.dependent_sites.insert(site).second && !launch.arrays[finding.array].internal)
      context.add_finding(std::move(finding),
                          compute_ratio(context.get_site_cost(site).min_sectors, 2));
  }
  if (trace.block == 0 && trace.warps[0].first == 0) detect_global_sum(context, trace);
}

void analyze_sample_blocks(LaunchContext& context, const Deadline& deadline) {
  const PreparedLaunch& prepared = context.prepared;
  const Dim3 grid = prepared.launch.grid;
  // Row 0 is aligned for any width, so the blocks next to the first are analysed too.
  const std::set<i64> blocks{
      0, std::min<i64>(1, grid.get_count() - 1), std::min(grid.x, grid.get_count() - 1),
      grid.get_linear_index({grid.x / 2, grid.y / 2, grid.z / 2}), grid.get_count() - 1};
  for (const i64 block : blocks) {
    if (deadline.stop.stop_requested()) break;
    const auto make_trace_deadline = [&] {
      return Deadline{deadline.stop}.limit_duration(std::chrono::milliseconds(200));
    };
    const BlockTrace trace = trace_block(prepared.plan, block, {.deadline = make_trace_deadline()});
    analyze_trace(context, trace);
    // The requests after a long loop are beyond the trace's window, so trace the last ones too.
    if (const WarpTrace& warp = trace.warps[0];
        block == 0 && trace.finished && warp.count > std::ssize(warp.requests)) {
      analyze_trace(context, trace_block(prepared.plan, block,
                                         {.first_request = warp.count - 256,
                                          .deadline = make_trace_deadline()}));
    }
    if (!trace.finished) break;
  }
  constexpr i64 kMaxExtraBlocks = 64;
  const Deadline search = deadline.limit_duration(std::chrono::milliseconds(200));
  for (i64 block = 0;
       block < grid.get_count() && !search.is_expired() && !list_unexplained_sites(context).empty();
       block += ceil_div(grid.get_count(), kMaxExtraBlocks)) {
    if (!blocks.contains(block))
      analyze_trace(context, trace_block(prepared.plan, block, {.deadline = search}));
  }
}

// Waste that depends on a guessed value is only a note, but the kernel is not reported as fine.
bool is_waste(const Finding& finding) {
  return finding.severity == Severity::advice ||
         is_one_of(finding.kind,
                   {FindingKind::scattered, FindingKind::strided, FindingKind::bank_conflict,
                    FindingKind::atomic_contention, FindingKind::unexplained_waste});
}

}  // namespace

std::vector<Finding> collect_findings(const PreparedLaunch& prepared, const Totals& totals,
                                      const Deadline& deadline) {
  std::vector<Finding> findings = diagnose_faults(prepared, totals, deadline);
  if (totals.complete) {
    LaunchContext context{prepared, totals};
    for (int site = 0; site < std::ssize(totals.sites); ++site)
      context.total_cost += context.get_site_cost(site);
    analyze_sample_blocks(context, deadline);
    for (const auto rule : kLaunchRules) rule(context);
    std::ranges::stable_sort(context.findings, {}, [](const Finding& finding) {
      return std::pair{finding.severity, -finding.waste};
    });
    if (findings.empty() && std::ranges::none_of(context.findings, is_waste))
      context.findings.push_back(make_verdict(prepared, totals, context.total_cost.requests > 0));
    findings.append_range(context.findings);
  }
  // A time limit stops a launch without a fault.
  if (findings.empty()) findings.push_back(make_verdict(prepared, totals, true));
  for (Finding& finding : findings) finding = locate_finding(prepared, std::move(finding));
  return findings;
}

}  // namespace wg
