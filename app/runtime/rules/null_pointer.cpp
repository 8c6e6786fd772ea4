// A kernel follows a null pointer.
#include "base/text.hpp"
#include "runtime/rules/rules.hpp"

namespace wg {

std::optional<HostFinding> diagnose_null_pointer(const IncidentContext& context) {
  const auto* fault = context.find_evidence<KernelFault>();
  if (fault == nullptr || context.record.classify_address(fault->address) != AddressRegion::null)
    return std::nullopt;
  std::string cause =
      fault->parameter >= 0
          ? context.describe_origin(*fault) + ", and it is null. "
          : std::format("The kernel launched{} reads a pointer from memory that was never set. ",
                        context.format_line_suffix(context.incident.location));
  const auto failure = std::ranges::find_if(context.record.calls, [](const CallRecord& call) {
    return call.kind == CallKind::allocate && (call.error != 0 || call.bytes == 0);
  });
  if (failure - context.record.calls.begin() < context.incident.call) {
    cause +=
        std::format("{}{} asked for {} and allocated nothing.", failure->name,
                    context.format_line_suffix(failure->location), format_bytes(failure->bytes));
  } else {
    cause +=
        "Call cudaMalloc before the launch. If a function allocates it, pass that function "
        "the pointer's address, not a copy of the pointer.";
  }
  return context.make_kernel_finding(*fault, FindingKind::out_of_bounds,
                                     context.describe_access(*fault) + " through a null pointer",
                                     std::move(cause));
}

}  // namespace wg
