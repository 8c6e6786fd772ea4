#include "runtime/kernels/kernel_faults.hpp"

#include <cstring>

#include "analysis/prepared_launch.hpp"
#include "analysis/traffic/totals.hpp"
#include "compiler/variables.hpp"
#include "ptx/symbols.hpp"

namespace wg {
namespace {

// A GPU maps memory in pages of this size, so it does not notice a shorter overrun.
constexpr i64 kGpuPageBytes = 2 << 20;

cudaError_t get_fault_error(const Launch& launch, const Fault& fault) {
  switch (fault.kind) {
    case FaultKind::misaligned: return cudaErrorMisalignedAddress;
    case FaultKind::assert_failed: return cudaErrorAssert;
    case FaultKind::trap: return cudaErrorLaunchFailure;
    case FaultKind::host_pointer:
    case FaultKind::use_after_free:
    case FaultKind::stack_overflow: return cudaErrorIllegalAddress;
    case FaultKind::out_of_bounds: break;
    default: return cudaSuccess;
  }
  if (const DeviceAllocation* allocation = find_captured_allocation(launch, fault.address)) {
    const auto offset =
        static_cast<i64>(get_real_address(launch, fault.address) - allocation->address);
    return offset >= -kGpuPageBytes && offset < allocation->bytes + kGpuPageBytes
               ? cudaSuccess
               : cudaErrorIllegalAddress;
  }
  // An overrun of a shared or a local array usually lands in another.
  const bool is_shared_or_local = get_allocation_id(fault.address) == kLocalAllocationId ||
                                  locate_address(launch, fault.address).array >= 0;
  return is_shared_or_local ? cudaSuccess : cudaErrorIllegalAddress;
}

// Finds the word, in the parameters or else in the launch's memory, that is the nearest at or below
// the faulting address.
void find_pointer_origin(Runtime& runtime, const ExecutedLaunch& executed, KernelFault& evidence) {
  constexpr i64 kMaxSearchedBytes = 16 << 20;
  const AddressRegion region = runtime.recorder.record.classify_address(evidence.address);
  const DeviceAllocation* target = runtime.memory.find_allocation(evidence.address);
  u64 nearest_distance = u64{1} << 32;
  const auto search_words = [&](std::span<const u8> bytes, int parameter, int allocation) {
    for (std::size_t offset = 0; offset + sizeof(u64) <= bytes.size(); offset += sizeof(u64)) {
      u64 word = 0;
      std::memcpy(&word, &bytes[offset], sizeof word);
      if (evidence.address - word >= nearest_distance ||
          (region == AddressRegion::null
               ? word != 0
               : runtime.recorder.record.classify_address(word) != region) ||
          runtime.memory.find_allocation(word) != target)
        continue;
      nearest_distance = evidence.address - word;
      evidence.parameter = parameter;
      evidence.origin_allocation = allocation;
      evidence.origin_offset_bytes = static_cast<i64>(offset);
      evidence.pointer = word;
    }
  };
  for (const auto& [index, bytes] : executed.call.parameters | std::views::enumerate)
    search_words(bytes, static_cast<int>(index), -1);
  // Zero is too common in memory to be traced there.
  if (region == AddressRegion::null) return;
  i64 searched_bytes = 0;
  for (const CapturedArray& array : executed.launch.captured->arrays) {
    for (const DeviceAllocation& allocation : array.allocations) {
      searched_bytes += allocation.bytes;
      if (searched_bytes > kMaxSearchedBytes) return;
      search_words(runtime.memory.get_bytes(allocation.id), -1, static_cast<int>(allocation.id));
    }
  }
}

void record_access_fault(Runtime& runtime, const ExecutedLaunch& executed, const Fault& fault) {
  const CompiledKernel& compiled = *runtime.recorder.record.launches[executed.index].compiled;
  KernelFault evidence{.launch = executed.index,
                       .fault = fault,
                       .address = get_real_address(executed.launch, fault.address),
                       .access_bytes = compiled.program.sites[fault.site].bytes};
  if (evidence.address >= kUserAddressEnd) return;
  // The host made no mistake if the block is one from malloc in a kernel.
  if (const int array = locate_address(executed.launch, fault.address).array;
      array >= 0 && executed.launch.arrays[array].symbol == ptx::kHeapSymbol)
    return;
  find_pointer_origin(runtime, executed, evidence);
  if (!is_device_address(evidence.address)) {
    constexpr std::size_t kListedWordCount = 8;
    const u64 start = evidence.pointer != 0 ? evidence.pointer : evidence.address;
    std::array<u8, sizeof(u64)> word{};
    while (evidence.host_words.size() < kListedWordCount &&
           runtime.program.try_read_bytes(start + evidence.host_words.size() * sizeof(u64), word))
      evidence.host_words.push_back(std::bit_cast<u64>(word));
    evidence.is_host_memory = !evidence.host_words.empty();
    if (const RegisteredVariable* variable = runtime.modules.find_variable(start))
      evidence.symbol = demangle_symbol(variable->symbol);
  }
  runtime.recorder.add_incident(std::move(evidence));
}

std::string format_assertion(const LaunchRecord& record, const Launch& launch, const Fault& fault) {
  const Dim3 block = launch.grid.get_position(fault.block);
  const Dim3 thread = launch.block.get_position(fault.thread);
  return std::format("{}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n",
                     record.kernel, block.x, block.y, block.z, thread.x, thread.y, thread.z,
                     fault.detail);
}

}  // namespace

void handle_kernel_faults(Runtime& runtime, const ExecutedLaunch& executed) {
  const std::vector<Fault>& faults = executed.totals.faults;
  // After a bad access the lane reads zero, so later faults may be mere consequences.
  if (executed.is_new && !faults.empty() && faults[0].is_access())
    record_access_fault(runtime, executed, faults[0]);
  for (const Fault& fault : faults) {
    const cudaError_t error = get_fault_error(executed.launch, fault);
    if (error == cudaErrorAssert) {
      runtime.kernel_output.standard_error += format_assertion(
          runtime.recorder.record.launches[executed.index], executed.launch, fault);
    }
    if (error != cudaSuccess) {
      runtime.sticky_error = {.code = error};
      return;
    }
    if (fault.is_fatal()) {
      runtime.complete_wait();
      runtime.program.terminate_program(0, RunEnd::stopped);
    }
  }
}

}  // namespace wg
