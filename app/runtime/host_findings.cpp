#include "runtime/host_findings.hpp"

#include <set>

#include "runtime/rules/rules.hpp"

namespace wg {
namespace {

// The more specific rule comes first.
constexpr std::array kRules = {
    diagnose_use_after_free,   diagnose_device_pointer,   diagnose_passed_host_pointer,
    diagnose_null_pointer,     diagnose_size_in_elements, diagnose_bad_copy,
    diagnose_bad_free,         diagnose_bad_launch,       diagnose_stream_race,
    diagnose_host_crash,       diagnose_unsupported_call, diagnose_ignored_error,
    diagnose_unflushed_output, diagnose_unwritten_copy,   diagnose_library_mistake,
};

}  // namespace

std::vector<HostFinding> collect_host_findings(const ProgramRecord& record) {
  std::vector<HostFinding> findings;
  std::set<std::tuple<FindingKind, int, std::string_view, int>> keys;
  for (const Incident& incident : record.incidents) {
    for (const auto rule : kRules) {
      std::optional<HostFinding> finding = rule({record, incident});
      if (!finding) continue;
      const bool is_in_kernel = finding->location < 0;
      if (keys.emplace(finding->kind, finding->line, record.locations[incident.location].file,
                       is_in_kernel ? finding->launch : -1)
              .second)
        findings.push_back(std::move(*finding));
      break;
    }
  }
  if (std::optional<HostFinding> leaks = diagnose_leaks(record))
    findings.push_back(std::move(*leaks));
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
}

}  // namespace wg
