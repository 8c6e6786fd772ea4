// The rules that turn incidents into findings, one for each file. The first rule in
// host_findings.cpp that returns a finding for an incident explains it.
#pragma once

#include "runtime/host_findings.hpp"

namespace wg {

struct IncidentContext {
  const ProgramRecord& record;
  const Incident& incident;

  template <class Evidence>
  [[nodiscard]] const Evidence* find_evidence() const {
    return std::get_if<Evidence>(&incident.evidence);
  }
  [[nodiscard]] const std::string& get_statement() const {
    return record.locations[incident.location].text;
  }

  // "line 12", or "line 12 of util.cu" if the incident is in another file.
  [[nodiscard]] std::string format_line(int location) const;
  // "'d_in'", or "the allocation of line 7".
  [[nodiscard]] std::string format_allocation(int allocation) const;
  // " on line 7", with the leading space; empty if the line is unknown.
  [[nodiscard]] std::string format_line_suffix(int location) const;
  // "the host's stack"
  [[nodiscard]] std::string_view describe_host_region(u64 address) const;

  // A fault on the incident's host line.
  [[nodiscard]] HostFinding make_finding(FindingKind kind, std::string headline, std::string cause,
                                         u64 address = 0) const;
  // A fault on the kernel's line, which replaces the launch's own findings of access faults.
  [[nodiscard]] HostFinding make_kernel_finding(const KernelFault& evidence, FindingKind kind,
                                                std::string headline, std::string cause) const;

  // "Thread 0 of 'sum' reads"
  [[nodiscard]] std::string describe_access(const KernelFault& evidence) const;
  // "Line 13 passes 'planes' as 'p'", or where else the kernel found the pointer.
  [[nodiscard]] std::string describe_origin(const KernelFault& evidence) const;
};

// The function that made `allocation`, and the one that frees it.
std::string_view get_allocator_name(const AllocationRecord& allocation);
std::string_view get_deallocator_name(const AllocationRecord& allocation);

std::optional<HostFinding> diagnose_use_after_free(const IncidentContext& context);
std::optional<HostFinding> diagnose_device_pointer(const IncidentContext& context);
std::optional<HostFinding> diagnose_passed_host_pointer(const IncidentContext& context);
std::optional<HostFinding> diagnose_null_pointer(const IncidentContext& context);
std::optional<HostFinding> diagnose_size_in_elements(const IncidentContext& context);
std::optional<HostFinding> diagnose_bad_copy(const IncidentContext& context);
std::optional<HostFinding> diagnose_bad_free(const IncidentContext& context);
std::optional<HostFinding> diagnose_bad_launch(const IncidentContext& context);
std::optional<HostFinding> diagnose_library_mistake(const IncidentContext& context);
std::optional<HostFinding> diagnose_stream_race(const IncidentContext& context);
std::optional<HostFinding> diagnose_host_crash(const IncidentContext& context);
std::optional<HostFinding> diagnose_unsupported_call(const IncidentContext& context);
std::optional<HostFinding> diagnose_ignored_error(const IncidentContext& context);
std::optional<HostFinding> diagnose_unflushed_output(const IncidentContext& context);
std::optional<HostFinding> diagnose_unwritten_copy(const IncidentContext& context);

std::optional<HostFinding> diagnose_leaks(const ProgramRecord& record);

}  // namespace wg
