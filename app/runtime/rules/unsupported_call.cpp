// The server stopped the program at a call, an instruction or a limit that it does not support.
#include "runtime/rules/rules.hpp"

namespace wg {

std::optional<HostFinding> diagnose_unsupported_call(const IncidentContext& context) {
  const auto* stop = context.find_evidence<UnsupportedCall>();
  if (stop == nullptr) return std::nullopt;
  const Diagnostic& diagnostic = stop->diagnostic;
  const std::string& call = context.incident.call_name;
  const std::string headline = std::format(
      "The program was stopped{}: {}",
      call.empty() || diagnostic.message.contains(call) ? "" : " in " + call, diagnostic.message);
  switch (diagnostic.kind) {
    case ErrorKind::protocol:
      return context.make_finding(FindingKind::host_crash, headline,
                                  "The program wrote to file descriptor 3, or overwrote the memory "
                                  "of the CUDA runtime. Look for an overrun in the host code.");
    case ErrorKind::limit:
      return context.make_finding(FindingKind::program_limit, headline,
                                  "This is a limit of warpglass, not of CUDA. Try a smaller size.");
    default: break;
  }
  HostFinding finding =
      context.make_finding(FindingKind::unsupported_call, headline,
                           "The program may well be correct; the rest of it was not checked.");
  if (diagnostic.line > 0) {
    finding.line = diagnostic.line;
    finding.location = -1;
  }
  return finding;
}

}  // namespace wg
