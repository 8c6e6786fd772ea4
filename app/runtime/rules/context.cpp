// The phrases that the rules share.
#include "analysis/prepared_launch.hpp"
#include "base/text.hpp"
#include "runtime/recording/call_text.hpp"
#include "runtime/rules/rules.hpp"

namespace wg {

std::string IncidentContext::format_line(int location) const {
  const HostLocation& other = record.locations[location];
  if (other.line == 0) return "an unknown line";
  if (other.file == record.locations[incident.location].file)
    return std::format("line {}", other.line);
  return std::format("line {} of {}", other.line, other.file);
}

std::string IncidentContext::format_line_suffix(int location) const {
  return location < 0 || record.locations[location].line == 0 ? "" : " on " + format_line(location);
}

std::string IncidentContext::format_allocation(int allocation) const {
  const AllocationRecord& described = record.allocations[allocation];
  if (!described.name.empty()) return std::format("'{}'", described.name);
  return record.locations[described.location].line == 0
             ? "an allocation"
             : "the allocation of " + format_line(described.location);
}

std::string_view IncidentContext::describe_host_region(u64 address) const {
  switch (record.classify_address(address)) {
    case AddressRegion::stack: return "the host's stack";
    case AddressRegion::static_data: return "the host's static data";
    default: return "the host's heap";
  }
}

HostFinding IncidentContext::make_finding(FindingKind kind, std::string headline, std::string cause,
                                          u64 address) const {
  HostFinding finding{{.kind = kind,
                       .severity = Severity::fault,
                       .line = record.locations[incident.location].line,
                       .headline = std::move(headline),
                       .cause = std::move(cause)}};
  finding.location = incident.location;
  finding.call = incident.call;
  finding.allocation = address == 0 ? -1 : record.find_allocation(address);
  finding.address = address;
  return finding;
}

HostFinding IncidentContext::make_kernel_finding(const KernelFault& evidence, FindingKind kind,
                                                 std::string headline, std::string cause) const {
  HostFinding finding = make_finding(kind, std::move(headline), std::move(cause), evidence.address);
  finding.line = evidence.fault.line;
  finding.site = evidence.fault.site;
  finding.location = -1;
  finding.launch = evidence.launch;
  finding.replaces_access_faults = true;
  return finding;
}

std::string IncidentContext::describe_access(const KernelFault& evidence) const {
  const LaunchRecord& launch = record.launches[evidence.launch];
  const Dim3 block = launch.configuration.block;
  const AccessKind kind = launch.compiled->program.sites[evidence.fault.site].kind;
  return std::format("Thread {} of '{}' {}",
                     format_position(block.get_position(evidence.fault.thread), block.get_rank()),
                     launch.kernel,
                     kind == AccessKind::load    ? "reads"
                     : kind == AccessKind::store ? "writes"
                                                 : "updates");
}

std::string IncidentContext::describe_origin(const KernelFault& evidence) const {
  const std::string launch_line = format_line_suffix(incident.location);
  if (evidence.origin_allocation >= 0) {
    return std::format("The kernel launched{} finds the pointer at byte {} of {}", launch_line,
                       format_integer(evidence.origin_offset_bytes),
                       format_allocation(evidence.origin_allocation));
  }
  if (evidence.parameter < 0)
    return std::format("The kernel launched{} has the pointer", launch_line);

  const LaunchRecord& launch = record.launches[evidence.launch];
  std::string parameter = std::format("argument {}", evidence.parameter + 1);
  for (const ArgumentSlot& slot : get_argument_slots(launch.compiled->kernel.signature)) {
    if (slot.parameter == evidence.parameter && slot.offset_bytes == evidence.origin_offset_bytes)
      parameter = std::format("'{}'", slot.name);
  }
  const std::vector<std::string> arguments = find_launch_arguments(get_statement());
  const bool is_named = arguments.size() == launch.configuration.parameters.size() &&
                        launch.configuration.parameters[evidence.parameter].size() == sizeof(u64);
  const std::string argument = is_named ? std::format("'{}'", arguments[evidence.parameter]) : "it";
  return std::format("The launch{} passes {}{}", launch_line, argument,
                     argument == parameter ? "" : " as " + parameter);
}

std::string_view get_allocator_name(const AllocationRecord& allocation) {
  switch (allocation.kind) {
    case AllocationKind::pitched:
      return allocation.extent.z > 1 ? "cudaMalloc3D" : "cudaMallocPitch";
    case AllocationKind::managed: return "cudaMallocManaged";
    case AllocationKind::pinned: return "cudaMallocHost";
    case AllocationKind::registered: return "cudaHostRegister";
    default: return allocation.is_array ? "cudaMallocArray" : "cudaMalloc";
  }
}

std::string_view get_deallocator_name(const AllocationRecord& allocation) {
  switch (allocation.kind) {
    case AllocationKind::pinned: return "cudaFreeHost";
    case AllocationKind::registered: return "cudaHostUnregister";
    default: return allocation.is_array ? "cudaFreeArray" : "cudaFree";
  }
}

}  // namespace wg
