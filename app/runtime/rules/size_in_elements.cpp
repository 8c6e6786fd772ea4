// An allocation's size or width was given in elements, and CUDA took it as bytes.
#include <cstring>

#include "base/text.hpp"
#include "runtime/rules/rules.hpp"

namespace wg {
namespace {

bool has_integer_argument(const KernelCall& call, i64 expected) {
  return std::ranges::any_of(call.parameters, [&](const std::vector<u8>& bytes) {
    i64 value = 0;
    if (bytes.size() > sizeof value) return false;
    std::memcpy(&value, bytes.data(), bytes.size());
    return value == expected;
  });
}

// Whether the launch is told to handle `bytes` elements, by an argument or by its thread count, and
// is not told the number that fits.
bool is_used_as_element_count(const KernelCall& call, i64 bytes, i64 element_bytes) {
  return (has_integer_argument(call, bytes) || call.grid.x * call.block.x == bytes) &&
         !has_integer_argument(call, bytes / element_bytes);
}

std::string describe_fix(const AllocationRecord& allocation, i64 count) {
  if (allocation.kind != AllocationKind::pitched)
    return std::format("{} takes bytes: pass {} * sizeof(element)", get_allocator_name(allocation),
                       count);
  return std::format("The width of {} is in bytes: pass {} * sizeof(element)",
                     allocation.extent.z > 1 ? "make_cudaExtent" : "cudaMallocPitch", count);
}

}  // namespace

std::optional<HostFinding> diagnose_size_in_elements(const IncidentContext& context) {
  const auto* fault = context.find_evidence<KernelFault>();
  const auto* copy = context.find_evidence<CopyMistake>();
  if (fault == nullptr && copy == nullptr) return std::nullopt;
  const int index =
      fault != nullptr ? context.record.find_allocation(fault->address) : copy->allocation;
  if (index < 0) return std::nullopt;
  const AllocationRecord& allocation = context.record.allocations[index];
  if (allocation.is_symbol || allocation.is_array ||
      context.record.locations[allocation.location].text.contains("sizeof"))
    return std::nullopt;
  const bool is_pitched = allocation.kind == AllocationKind::pitched;
  const i64 count = is_pitched ? allocation.extent.x : allocation.bytes;
  const auto explain_size = [&](i64 element_bytes) {
    return std::format("It was allocated{} with {}{}, but is used as {} elements of {} bytes. {}.",
                       context.format_line_suffix(allocation.location),
                       is_pitched ? "rows of " : "", format_count(count, "byte"),
                       format_integer(count), element_bytes, describe_fix(allocation, count));
  };
  const std::string target = std::format("past the end of {}{}", is_pitched ? "a row of " : "",
                                         context.format_allocation(index));

  if (copy != nullptr) {
    const i64 element_bytes = copy->extent.x / count;
    if ((copy->problem != CopyProblem::too_large &&
         copy->problem != CopyProblem::width_exceeds_pitch) ||
        copy->extent.x % count != 0 ||
        !std::ranges::contains(std::array{2, 4, 8, 12, 16}, element_bytes))
      return std::nullopt;
    return context.make_finding(FindingKind::bad_copy,
                                std::format("{} runs {}", context.incident.call_name, target),
                                explain_size(element_bytes), copy->address);
  }
  const FaultKind kind = fault->fault.kind;
  if ((kind != FaultKind::out_of_bounds && kind != FaultKind::in_padding) ||
      fault->access_bytes == 1 || fault->address < allocation.address ||
      !is_used_as_element_count(context.record.launches[fault->launch].configuration, count,
                                fault->access_bytes))
    return std::nullopt;
  return context.make_kernel_finding(*fault, to_finding_kind(kind),
                                     std::format("{} {}", context.describe_access(*fault), target),
                                     explain_size(fault->access_bytes));
}

}  // namespace wg
