#include "runtime/runtime.hpp"

#include "runtime/hazard_tracker.hpp"

#include <csignal>

#include "platform/supervision/supervised_process.hpp"

namespace wg {
namespace {

using protocol::CommandKind;

constexpr u64 kPageBytes = protocol::kPageBytes;
constexpr int kStandardOutput = 1;
constexpr int kStandardError = 2;

constexpr u64 round_down_to_page(u64 address) { return address / kPageBytes * kPageBytes; }
constexpr u64 round_up_to_page(u64 address) { return round_down_to_page(address + kPageBytes - 1); }

bool is_mapped_kind(AllocationKind kind) {
  return kind == AllocationKind::managed || kind == AllocationKind::pinned;
}

// A system call fails on a protected page. A program may well read a file into one part of a buffer
// while another is being copied, so a copy's partial pages stay open, except at the buffer's ends.
AccessHull get_protected_pages(const AccessHull& hull, const DeviceAllocation& allocation,
                               bool is_kernel) {
  const bool includes_first = is_kernel || hull.begin == allocation.address;
  const bool includes_last = is_kernel || hull.end == allocation.address + allocation.bytes;
  return {includes_first ? round_down_to_page(hull.begin) : round_up_to_page(hull.begin),
          includes_last ? round_up_to_page(hull.end) : round_down_to_page(hull.end), hull.is_write};
}

}  // namespace

void throw_unsupported(std::string_view feature) {
  throw_error(ErrorKind::unsupported, "warpglass does not support {}", feature);
}

Runtime::Runtime(int socket, const ServerOptions& server_options)
    : options(server_options),
      memory(std::min(limits::kDeviceMemoryBytes, get_physical_memory_bytes() / 2)),
      program(socket, options.deadline, std::bind_front(&Runtime::handle_signal, this)),
      modules(*this) {}

void Runtime::handle_signal(protocol::MessageKind kind, const protocol::SignalMessage& message) {
  ProgramRecord& record = recorder.record;
  Incident incident{.location = recorder.intern_location(message.backtrace),
                    .call = static_cast<int>(record.calls.size())};
  if (kind == protocol::MessageKind::host_access) {
    auto race = order.check_host_access(message.address, message.is_write != 0, incident.location);
    if (!race) return;
    incident.evidence = std::move(*race);
  } else {
    constexpr u64 kStackSlackBytes = 1 << 16;
    incident.evidence = HostCrash{
        .signal = static_cast<int>(message.signal),
        .address = message.address,
        .is_write = message.is_write != 0,
        .is_in_call = message.is_in_call != 0,
        .is_stack_overflow =
            message.signal == SIGSEGV &&
            message.address - (message.stack_pointer - kStackSlackBytes) < 2 * kStackSlackBytes &&
            message.address < record.stack_end - kStackSlackBytes};
    // Writes are queued, so the call may have finished here.
    if (message.is_in_call != 0) {
      incident.call_name = get_call().name;
      if (incident.call_name.empty() && !record.calls.empty() &&
          record.calls.back().location == record.last_location) {
        incident.call_name = record.calls.back().name;
        --incident.call;
      }
    }
  }
  recorder.add_incident(std::move(incident));
}

void Runtime::crash_program(u64 address) {
  recorder.add_incident(HostCrash{.signal = SIGSEGV, .address = address, .is_in_call = true});
  program.terminate_program(SIGSEGV, RunEnd::crashed);
}

void Runtime::read_host_bytes(u64 address, std::span<u8> destination) {
  require_condition(address != 0);
  // The program's own mapping may be protected.
  const DeviceAllocation* allocation = memory.find_allocation(address);
  if (allocation != nullptr && is_mapped_kind(allocation->kind) && !allocation->is_freed &&
      allocation->contains_range(address, std::ssize(destination)))
    std::ranges::copy(memory.get_range(address, std::ssize(destination)), destination.begin());
  else if (!program.try_read_bytes(address, destination))
    crash_program(address);
}

std::string Runtime::read_host_string(u64 address) {
  std::string text;
  std::array<u8, kPageBytes> page{};
  while (std::ssize(text) < limits::kMaxSymbolBytes) {
    const auto bytes = std::span(page).first(kPageBytes - address % kPageBytes);
    read_host_bytes(address, bytes);
    const auto end = std::ranges::find(bytes, 0);
    text.append(bytes.begin(), end);
    if (end != bytes.end()) return text;
    address += bytes.size();
  }
  throw_error(ErrorKind::limit, "a symbol's name is limited to {} bytes", limits::kMaxSymbolBytes);
}

AllocationRecord& Runtime::allocate_memory(AllocationKind kind, i64 bytes) {
  return record_allocation(memory.allocate_linear(kind, bytes));
}

AllocationRecord& Runtime::record_allocation(const DeviceAllocation* allocation) {
  require_condition(allocation != nullptr, cudaErrorMemoryAllocation);
  AllocationRecord& added = recorder.record.allocations.emplace_back(*allocation);
  added.location = get_call().location;
  added.call = recorder.get_call_index();
  if (is_mapped_kind(added.kind) && !program.execute_command({CommandKind::map, 0, added.address,
                                                              round_up_to_page(added.bytes)})) {
    memory.free_allocation(added.id);
    added.is_freed = true;
    throw CudaError(cudaErrorMemoryAllocation);
  }
  return added;
}

void Runtime::free_memory(DeviceAllocationId id) {
  AllocationRecord& freed = recorder.get_allocation(id);
  if (is_mapped_kind(freed.kind))
    program.queue_command({CommandKind::unmap, 0, freed.address, round_up_to_page(freed.bytes)});
  memory.free_allocation(id);
  freed.is_freed = true;
  freed.free_location = get_call().location;
  freed.free_call = recorder.get_call_index();
}

void Runtime::append_operation(Stream& stream, Operation operation) {
  CallRecord& call = get_call();
  const double duration_us = operation.duration_us;
  operation.location = call.location;
  if (operation.name.empty()) operation.name = call.name;
  if (!operation.is_tracked && operation.footprint) {
    for (const AccessHull& hull : operation.footprint->get_hulls()) {
      if (hull.is_write)
        track_transfer(*this, hull.begin, 0, static_cast<i64>(hull.end - hull.begin));
    }
  }
  if (auto race = order.append_operation(stream, std::move(operation)))
    recorder.add_incident(std::move(*race));
  call.end_us = stream.tail.time_us;
  call.start_us = call.end_us - duration_us;
}

void Runtime::complete_wait() {
  const KernelOutput output = std::exchange(kernel_output, {});
  program.print_text(kStandardOutput, output.standard_output);
  program.print_text(kStandardError, output.standard_error);
  if (get_call().kind == CallKind::synchronize) get_call().end_us = order.get_host_time_us();
  if (sticky_error.code == cudaSuccess) return;
  sticky_error.is_delivered = true;
  throw CudaError(sticky_error.code);
}

void Runtime::synchronize_device() {
  order.wait_for_device();
  complete_wait();
}

void Runtime::update_protection() {
  std::vector<AccessHull> ranges;
  for (const auto& operation : order.get_pending()) {
    for (const AccessHull& hull : operation.footprint->get_hulls()) {
      const DeviceAllocation* allocation = memory.find_allocation(hull.begin);
      if (allocation == nullptr || allocation->is_freed || !is_mapped_kind(allocation->kind))
        continue;
      const AccessHull pages = get_protected_pages(hull, *allocation, operation.is_kernel);
      if (pages.begin < pages.end) ranges.push_back(pages);
    }
  }
  // Written ranges come last, since their protection is the stricter.
  std::ranges::sort(ranges, {},
                    [](const AccessHull& range) { return std::pair(range.is_write, range.begin); });
  std::vector<AccessHull> merged;
  for (const AccessHull& range : ranges) {
    if (!merged.empty() && merged.back().is_write == range.is_write &&
        range.begin <= merged.back().end)
      merged.back().end = std::max(merged.back().end, range.end);
    else
      merged.push_back(range);
  }
  if (merged == protected_ranges_) return;

  const auto set_access = [&](const AccessHull& range, protocol::Access access) {
    program.queue_command(
        {CommandKind::protect, std::to_underlying(access), range.begin, range.end - range.begin});
  };
  for (const AccessHull& range : protected_ranges_) set_access(range, protocol::Access::read_write);
  for (const AccessHull& range : merged)
    set_access(range, range.is_write ? protocol::Access::none : protocol::Access::read);
  protected_ranges_ = std::move(merged);
}

}  // namespace wg
