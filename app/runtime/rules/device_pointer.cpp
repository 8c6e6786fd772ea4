// The host code, or a call on its behalf, reads or writes device memory.
#include "base/text.hpp"
#include "runtime/rules/rules.hpp"

namespace wg {

std::optional<HostFinding> diagnose_device_pointer(const IncidentContext& context) {
  const auto* crash = context.find_evidence<HostCrash>();
  if (crash == nullptr || !is_device_address(crash->address)) return std::nullopt;
  const int allocation = context.record.find_allocation(crash->address);
  if (allocation < 0) return std::nullopt;
  const AllocationRecord& target = context.record.allocations[allocation];
  if (target.is_host_visible()) return std::nullopt;

  const std::string name = context.format_allocation(allocation);
  const std::string origin =
      target.is_symbol ? std::format("{} is a device variable", name)
                       : std::format("{}{} returned a device address", get_allocator_name(target),
                                     context.format_line_suffix(target.location));
  const auto make_finding = [&](const std::string& actor, std::string_view fix) {
    return context.make_finding(
        FindingKind::device_pointer,
        std::format("{} {} {}, which is in device memory", actor,
                    crash->is_write ? "writes" : "reads", name),
        std::format("{}, which only kernels and copies can follow. {}", origin, fix),
        crash->address);
  };
  const std::string& call = context.incident.call_name;
  if (call.starts_with("cudaMalloc") || call == "cudaHostAlloc") {
    return make_finding(call + " runs on the host and",
                        "Allocate into a host array of pointers, then copy that array to the "
                        "device with cudaMemcpy.");
  }
  if (contains_any(context.get_statement(), {"free(", "delete"}) &&
      !context.get_statement().contains("cudaFree"))
    return make_finding("The host's allocator", "Free it with cudaFree.");
  if (crash->is_in_call)
    return make_finding(call.empty() ? "A CUDA call" : call,
                        "Pass it the address of a host variable.");
  return make_finding(
      "The host", crash->is_write
                      ? "Fill a host array and copy it with cudaMemcpy, or use cudaMallocManaged."
                      : "Copy it to a host array with cudaMemcpy first, or use cudaMallocManaged.");
}

}  // namespace wg
