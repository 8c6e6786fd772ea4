// A kernel follows a host pointer: an argument, an entry of a table or a member of a struct.
#include "runtime/rules/rules.hpp"

namespace wg {
namespace {

std::string describe_fix(const IncidentContext& context, const KernelFault& fault) {
  if (!fault.symbol.empty()) {
    return std::format(
        "In host code, the name of the device variable '{}' is only a handle. Use the name inside "
        "the kernel, or pass the address that cudaGetSymbolAddress returns.",
        fault.symbol);
  }
  if (fault.origin_allocation >= 0) {
    return "Copying a table or a struct copies its pointers, not what they point to. Give each its "
           "own cudaMalloc and cudaMemcpy, and store those device pointers before copying it.";
  }
  const auto is_device_pointer = [&](u64 word) {
    return is_device_address(word) && context.record.find_allocation(word) >= 0;
  };
  if (!fault.host_words.empty() && is_device_pointer(fault.host_words[0])) {
    return "The pointers in it are device pointers, but the GPU cannot read them there. Copy the "
           "table itself to memory from cudaMalloc, and pass that.";
  }
  return "Copy the data to memory from cudaMalloc and pass that, or allocate it with "
         "cudaMallocManaged.";
}

}  // namespace

std::optional<HostFinding> diagnose_passed_host_pointer(const IncidentContext& context) {
  const auto* fault = context.find_evidence<KernelFault>();
  if (fault == nullptr || !fault->is_host_memory) return std::nullopt;
  const bool is_traced = fault->parameter >= 0 || fault->origin_allocation >= 0;
  if (!is_traced && fault->fault.kind != FaultKind::host_pointer) return std::nullopt;
  return context.make_kernel_finding(
      *fault, FindingKind::host_pointer,
      std::format("{} host memory", context.describe_access(*fault)),
      std::format("{}, and it points into {}. {}", context.describe_origin(*fault),
                  context.describe_host_region(fault->address), describe_fix(context, *fault)));
}

}  // namespace wg
