#include "runtime/view/memory_state.hpp"

#include <cstring>

#include "analysis/traffic/totals.hpp"

namespace wg {
namespace {

constexpr i64 kMaxScannedWords = 64;
constexpr std::size_t kMaxScannedRows = 4;

AllocationState* find_state(MemoryState& state, int allocation) {
  const auto found = state.allocations.find(allocation);
  return found != state.allocations.end() ? &found->second : nullptr;
}

void apply_allocation(const ProgramRecord& record, MemoryState& state, int index) {
  const AllocationRecord& allocation = record.allocations[index];
  if (allocation.is_internal) return;
  state.allocations[index];
  state.allocation_by_address[allocation.address] = index;
  if (const int holder = find_pointee(record, state, allocation.pointer_address); holder >= 0) {
    const auto offset =
        static_cast<i64>(allocation.pointer_address - record.allocations[holder].address);
    // The host crashes on storing the address in any other device memory.
    if (record.allocations[holder].is_host_visible())
      state.allocations[holder].pointers[offset] = allocation.address;
  } else if (allocation.pointer_address != 0) {
    state.pointer_variables[allocation.pointer_address] = index;
  }
}

void apply_write(const ProgramRecord& record, MemoryState& state, i64 call_index) {
  const CallRecord& call = record.calls[call_index];
  const int index = find_pointee(record, state, call.destination);
  if (index < 0) return;
  AllocationState& allocation = state.allocations[index];
  const auto offset = static_cast<i64>(call.destination - record.allocations[index].address);
  allocation.write_call = call_index;
  allocation.pointers.erase(allocation.pointers.lower_bound(offset),
                            allocation.pointers.lower_bound(offset + call.bytes));
  for (const CopiedPointer& pointer : call.pointers)
    allocation.pointers[offset + pointer.offset_bytes] = pointer.value;
}

// A launch's snapshot also shows the pointers that a kernel, or the host through managed memory,
// has stored.
void read_stored_pointers(const Launch& launch, int array, MemoryState& state) {
  const CapturedArray& captured = launch.captured->arrays[array];
  if (!launch.snapshot || captured.pointees.empty()) return;
  for (std::size_t row = 0; row < std::min(captured.allocations.size(), kMaxScannedRows); ++row) {
    const DeviceAllocation& allocation = captured.allocations[row];
    const u8* contents = launch.snapshot->contents[array][row].get();
    AllocationState* target = find_state(state, static_cast<int>(allocation.id));
    if (contents == nullptr || target == nullptr) continue;
    for (i64 word = 0; word < std::min(allocation.bytes / 8, kMaxScannedWords); ++word) {
      u64 value = 0;
      std::memcpy(&value, contents + 8 * word, sizeof value);
      if (is_device_address(value)) target->pointers[8 * word] = value;
    }
  }
}

void apply_launch(const ProgramRecord& record, MemoryState& state, i64 call_index) {
  const LaunchRecord& launch = record.launches[record.calls[call_index].launch];
  if (!launch.launch || !launch.launch->captured || !launch.totals) return;
  const auto& arrays = launch.launch->captured->arrays;
  for (int array = 0; array < std::ssize(arrays); ++array) {
    if (launch.call == call_index) read_stored_pointers(*launch.launch, array, state);
    // The totals do not say which rows of a table were written.
    if (arrays[array].allocations.size() != 1 || array >= std::ssize(launch.totals->traffic) ||
        launch.totals->traffic[array][1].requested_bytes == 0)
      continue;
    if (auto* written = find_state(state, static_cast<int>(arrays[array].allocations[0].id)))
      written->write_call = call_index;
  }
}

}  // namespace

int find_pointee(const ProgramRecord& record, const MemoryState& state, u64 address) {
  const auto next = state.allocation_by_address.upper_bound(address);
  if (next == state.allocation_by_address.begin()) return -1;
  const int index = std::prev(next)->second;
  return record.allocations[index].contains_range(address, 0) ? index : -1;
}

MemoryState replay_calls(const ProgramRecord& record, i64 last_call) {
  MemoryState state;
  for (int index = 0; index < std::ssize(record.allocations); ++index) {
    if (record.allocations[index].is_symbol) apply_allocation(record, state, index);
  }
  for (i64 index = 0; index <= last_call && index < std::ssize(record.calls); ++index) {
    const CallRecord& call = record.calls[index];
    if (call.kind == CallKind::copy) state.copy_by_location[call.location] = index;
    if (call.error != 0) continue;
    if (call.kind == CallKind::allocate && call.allocation >= 0)
      apply_allocation(record, state, call.allocation);
    if (call.kind == CallKind::free && state.allocations.contains(call.allocation))
      state.allocations[call.allocation].is_freed = true;
    if (call.kind == CallKind::copy || call.kind == CallKind::set)
      apply_write(record, state, index);
    if (call.launch >= 0) apply_launch(record, state, index);
  }
  for (auto& [index, allocation] : state.allocations) {
    if (const i64 first = record.allocations[index].first_write_call;
        first <= last_call && first < std::ssize(record.calls))
      allocation.write_call = std::max(allocation.write_call, first);
  }
  return state;
}

}  // namespace wg
