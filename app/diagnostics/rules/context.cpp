#include "diagnostics/rules/context.hpp"

#include <algorithm>

#include "analysis/array_grid.hpp"
#include "base/text.hpp"

namespace wg {

std::string FaultContext::describe_access(std::string_view target) const {
  const AccessKind kind = get_site().kind;
  const char* verb = kind == AccessKind::load    ? "reads"
                     : kind == AccessKind::store ? "writes"
                                                 : "updates";
  return std::format("{} {} {}", thread_name, verb, target);
}

bool FaultContext::has_stride(i64 stride_bytes) const {
  if (!request_id) return false;
  StrideAnalyzer strides(prepared, trace);
  return strides.get_stride(*request_id, 0) == stride_bytes ||
         strides.get_stride(*request_id, 1) == stride_bytes;
}

Finding FaultContext::make_finding(std::string headline, std::string cause) const {
  return {.kind = to_finding_kind(fault.kind),
          .severity = Severity::fault,
          .line = fault.line,
          .headline = std::move(headline),
          .cause = std::move(cause),
          .site = fault.site,
          .request_id = request_id,
          .array = location ? location->array : -1};
}

Finding RequestContext::make_finding(FindingKind kind, std::string cause, Severity severity) const {
  Finding finding = make_request_finding(prepared, trace, request_id, kind, severity);
  finding.headline = site.kind == AccessKind::load
                         ? std::format("This warp fetches {} bytes to use {}",
                                       format_integer(cost.get_fetched_bytes()), cost.used_bytes)
                         : std::format("This warp touches {} bytes to write {}",
                                       format_integer(cost.get_fetched_bytes()), cost.used_bytes);
  finding.cause = std::move(cause);
  return finding;
}

Cost LaunchContext::get_site_cost(int site) const {
  Cost cost = totals.sites[site][static_cast<int>(Space::global)];
  return cost += totals.sites[site][static_cast<int>(Space::shared)];
}

void LaunchContext::add_finding(Finding finding, double waste) {
  const auto duplicate = std::ranges::find_if(findings, [&](const Finding& other) {
    return other.kind == finding.kind && other.line == finding.line &&
           (other.array == finding.array || (finding.line > 0 && other.cause == finding.cause));
  });
  (duplicate != findings.end() ? *duplicate : findings.emplace_back(std::move(finding))).waste +=
      waste;
}

i64 compute_excess(const Cost& cost) {
  return std::max<i64>(cost.sectors - ceil_div(cost.requested_bytes, kSectorBytes), 0) +
         cost.replays + cost.wavefronts - cost.min_wavefronts;
}

bool has_significant_excess(const Cost& cost) {
  const i64 excess = compute_excess(cost);
  return excess > 0 && 20 * excess >= cost.sectors + cost.wavefronts;
}

i64 get_stride_magnitude(std::optional<i64> stride) {
  return std::abs(std::max(stride.value_or(0), -std::numeric_limits<i64>::max()));
}

Finding make_request_finding(const PreparedLaunch& prepared, const BlockTrace& trace,
                             const RequestId& request_id, FindingKind kind, Severity severity) {
  const Request& request = *trace.warps[request_id.warp].find_request(request_id.request);
  return {.kind = kind,
          .severity = severity,
          .line = prepared.get_program().sites[request.site].line,
          .site = request.site,
          .request_id = request_id,
          .array = get_array_index(prepared.launch, request)};
}

}  // namespace wg
