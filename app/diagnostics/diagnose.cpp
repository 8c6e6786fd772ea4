#include "diagnostics/diagnose.hpp"

#include <algorithm>

#include "analysis/array_grid.hpp"
#include "analysis/element_names.hpp"
#include "analysis/inference/assumptions.hpp"
#include "base/text.hpp"
#include "diagnostics/rules/rules.hpp"

namespace wg {
namespace {

std::optional<Finding> apply_first_rule(const auto& rules, const auto& context) {
  for (const auto rule : rules) {
    if (auto finding = rule(context)) return finding;
  }
  return std::nullopt;
}

std::string format_thread_name(const Launch& launch, const Fault& fault) {
  return std::format(
      "Thread {} of block {}",
      format_position(launch.block.get_position(fault.thread), launch.block.get_rank()),
      format_position(launch.grid.get_position(fault.block), launch.grid.get_rank()));
}

std::optional<RequestId> find_faulting_request(const BlockTrace& trace, const Fault& fault) {
  const int warp = fault.thread / kWarpSize;
  const int lane = fault.thread % kWarpSize;
  const auto& requests = trace.warps[warp].requests;
  const auto found = std::ranges::find_if(requests, [&](const Request& request) {
    return request.site == fault.site && (request.faulted >> lane & 1) != 0 &&
           request.addresses[lane] == fault.address;
  });
  return found == requests.end()
             ? std::nullopt
             : std::optional(RequestId{trace.block, warp, found - requests.begin()});
}

// The guessed value that the waste depends on; empty if there is none.
std::string find_guessed_dependency(const PreparedLaunch& prepared, const WarpTrace& warp,
                                    const Finding& finding, const Request& request) {
  if (const Request* parent = warp.find_request(request.parent);
      parent != nullptr && finding.kind != FindingKind::swapped_xy) {
    const int source = get_array_index(prepared.launch, *parent);
    const Array* array = source < 0 ? nullptr : &prepared.launch.arrays[source];
    if (array != nullptr && !array->element.is_pointer() &&
        prepared.sources.guessed_contents.contains(array->name) &&
        !is_one_of(finding.kind, {FindingKind::partial_struct, FindingKind::split_struct})) {
      return "the contents of " + array->name;
    }
  }
  for (const std::string& name : prepared.sources.guessed) {
    if (finding.kind == FindingKind::narrow_block
            ? name == "block"
            : is_one_of(finding.kind, {FindingKind::strided, FindingKind::bank_conflict}) &&
                  to_lower(name) == "stride")
      return name;
  }
  return "";
}

}  // namespace

Finding diagnose_fault(const PreparedLaunch& prepared, const Fault& fault,
                       const Deadline& deadline) {
  FaultContext context{prepared, fault, format_thread_name(prepared.launch, fault)};
  if (fault.is_access()) {
    context.trace =
        trace_block(prepared.plan, fault.block,
                    {.first_warp = fault.thread / kWarpSize,
                     .deadline = deadline.limit_duration(std::chrono::milliseconds(500))});
    context.request_id = find_faulting_request(context.trace, fault);
    if (const ArrayLocation location = locate_address(prepared.launch, fault.address);
        location.array >= 0)
      context.location = location;
  }
  Finding finding = apply_first_rule(kFaultRules, context).value_or(context.make_finding());
  if (const auto assumed = find_fault_assumptions(prepared, fault, deadline); !assumed.empty()) {
    finding.severity = Severity::note;
    finding.cause += std::format(" This may not be the kernel's fault: it depends on {}.",
                                 format_assumptions(prepared, assumed));
  }
  return finding;
}

std::optional<Finding> diagnose_waste(const PreparedLaunch& prepared, const BlockTrace& trace,
                                      const RequestId& request_id, StrideAnalyzer& strides) {
  const WarpTrace& warp = trace.warps[request_id.warp];
  const Request& request = *warp.find_request(request_id.request);
  if (request.faulted != 0 ||
      compute_excess(compute_traced_cost(prepared.get_program(), request)) == 0)
    return std::nullopt;
  const RequestContext context{prepared, trace, request_id, strides};
  if (context.array.internal) return std::nullopt;
  auto finding = apply_first_rule(kWasteRules, context);
  if (!finding) return finding;
  if (const std::string guess = find_guessed_dependency(prepared, warp, *finding, request);
      !guess.empty()) {
    finding->severity = Severity::note;
    finding->cause += std::format(" This depends on {}, which we chose.", guess);
  }
  return finding;
}

}  // namespace wg
