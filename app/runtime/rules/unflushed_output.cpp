// The program exits before a kernel's printf output has been flushed.
#include "runtime/rules/rules.hpp"

namespace wg {

std::optional<HostFinding> diagnose_unflushed_output(const IncidentContext& context) {
  const auto* output = context.find_evidence<UnflushedOutput>();
  if (output == nullptr) return std::nullopt;
  HostFinding finding = context.make_finding(
      FindingKind::unwritten_output,
      std::format("What '{}' prints never appears", context.record.launches[output->launch].kernel),
      "A launch returns at once, and a kernel's printf output is written only when the host waits "
      "for the device. Call cudaDeviceSynchronize() before the program exits.");
  finding.severity = Severity::advice;
  finding.launch = output->launch;
  return finding;
}

}  // namespace wg
