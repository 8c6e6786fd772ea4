// A cuBLAS call with an invalid argument, or with an operand that is not in device memory.
#include "runtime/rules/rules.hpp"

namespace wg {

std::optional<HostFinding> diagnose_library_mistake(const IncidentContext& context) {
  const auto* mistake = context.find_evidence<LibraryMistake>();
  if (mistake == nullptr) return std::nullopt;
  const auto make_finding = [&](FindingKind kind, std::string_view predicate) {
    return context.make_finding(kind, std::format("{} {}", context.incident.call_name, predicate),
                                mistake->cause);
  };
  switch (mistake->problem) {
    case LibraryProblem::host_pointer:
      return make_finding(FindingKind::host_pointer, "is given a pointer that the GPU cannot use");
    case LibraryProblem::freed:
      return make_finding(FindingKind::use_after_free, "uses freed memory");
    case LibraryProblem::out_of_bounds:
      return make_finding(FindingKind::out_of_bounds, "leaves an operand's allocation");
    default:
      return make_finding(FindingKind::bad_launch, "refuses its arguments, and computes nothing");
  }
}

}  // namespace wg
