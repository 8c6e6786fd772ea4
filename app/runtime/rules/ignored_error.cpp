// A call fails, its result is discarded, and cudaGetLastError is not asked afterwards. A failure
// that the program looks at is no finding: programs probe for errors on purpose.
#include "base/text.hpp"
#include "runtime/recording/call_text.hpp"
#include "runtime/rules/rules.hpp"

namespace wg {
namespace {

bool is_ignored(const ProgramRecord& record, const Incident& incident) {
  const std::string& statement = record.locations[incident.location].text;
  return !std::get<FailedCall>(incident.evidence).was_retrieved &&
         (is_result_discarded(statement, incident.call_name) ||
          (incident.call_name == "cudaLaunchKernel" && statement.contains("<<<")));
}

bool is_sticky_failure(const Incident& incident) {
  const auto* failure = std::get_if<FailedCall>(&incident.evidence);
  return failure != nullptr && failure->is_sticky;
}

// Every call after a kernel's failure repeats its error: only the first counts, and only if the
// program looks at none of them.
bool is_first_of_ignored_sticky(const IncidentContext& context) {
  auto failures = context.record.incidents | std::views::filter(is_sticky_failure);
  return &failures.front() == &context.incident &&
         std::ranges::all_of(failures, std::bind_front(is_ignored, std::cref(context.record)));
}

}  // namespace

std::optional<HostFinding> diagnose_ignored_error(const IncidentContext& context) {
  const auto* failure = context.find_evidence<FailedCall>();
  if (failure == nullptr || !is_ignored(context.record, context.incident) ||
      (failure->is_sticky && !is_first_of_ignored_sticky(context)))
    return std::nullopt;
  const std::string& call = context.incident.call_name;
  const bool is_launch = call == "cudaLaunchKernel";
  std::string cause;
  if (failure->is_sticky)
    cause =
        "An earlier kernel failed, and from then on every call returns its error and does "
        "nothing. ";
  else if (call.starts_with("cudaMalloc") && failure->bytes > 0)
    cause = std::format("It asks for {}. ", format_bytes(failure->bytes));
  cause += is_launch ? "Call cudaGetLastError() after every launch."
                     : "Compare the result of every CUDA call with cudaSuccess.";
  HostFinding finding = context.make_finding(
      FindingKind::ignored_error,
      std::format("{} fails with {}, and the program does not notice",
                  is_launch ? "The launch" : call, get_error_name(failure->error)),
      std::move(cause));
  finding.severity = Severity::advice;
  return finding;
}

}  // namespace wg
