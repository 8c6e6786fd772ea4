#include "launch/captured/device_memory.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "base/error.hpp"
#include "launch/captured/captured_memory.hpp"
#include "platform/memory_file.hpp"
#include "platform/zeroed_memory.hpp"

namespace wg {
namespace {

// A load that ptxas merged may read this far past an allocation's end.
constexpr i64 kSpareBytes = 32;
constexpr i64 kAddressAlignment = 512;
// The first addresses end in 32 bits that are improbable as an index or a count, so that a pair of
// integers is seldom taken for a pointer.
constexpr u64 kFirstAddress = kDeviceAddressBegin + 0xb5a0'0000;

// The distance between allocations shrinks as a program makes more of them. Each step takes 8 TiB,
// and leaves 32 TiB for the allocations themselves.
i64 get_slot_bytes(i64 allocation_count) {
  if (allocation_count < 128) return 64LL << 30;
  if (allocation_count < 2048) return 4LL << 30;
  return allocation_count < 32'768 ? 256 << 20 : 2 << 20;
}
i64 get_guard_bytes(i64 slot_bytes) { return slot_bytes / 8 * 3; }

}  // namespace

struct DeviceMemory::Buffer {
  std::shared_ptr<u8> data;
  i64 bytes = 0;
  bool is_borrowed = false;                          // from another memory's snapshot
  std::shared_ptr<std::atomic<i64>> snapshot_bytes;  // set once only snapshots hold this

  Buffer(std::shared_ptr<u8> contents, i64 size) : data(std::move(contents)), bytes(size) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    if (snapshot_bytes) *snapshot_bytes -= bytes;
  }
  void charge_to(const std::shared_ptr<std::atomic<i64>>& total) {
    *(snapshot_bytes = total) += bytes;
  }
};

struct DeviceMemory::Entry {
  DeviceAllocation allocation;
  std::shared_ptr<Buffer> buffer;
  bool is_in_shared_file = false;
  u64 version = 0;  // 0 while a private buffer is zero
  mutable u64 scanned_version = 0;
  mutable std::vector<StoredPointer> stored_pointers;
};

DeviceMemory::DeviceMemory(i64 capacity_bytes)
    : capacity_bytes_(capacity_bytes),
      next_address_(kFirstAddress),
      snapshot_bytes_(std::make_shared<std::atomic<i64>>(0)) {}

DeviceMemory::DeviceMemory(const Launch& launch) : DeviceMemory() {
  const MemorySnapshot& snapshot = get_snapshot(launch);
  for (const auto& [array, contents] :
       std::views::zip(launch.captured->arrays, snapshot.contents)) {
    for (const auto& [allocation, data] : std::views::zip(array.allocations, contents)) {
      Entry& entry = add_entry(allocation);
      entry.version = 1;
      if (is_device_address(allocation.address)) {
        next_address_ = std::max(next_address_, allocation.address + allocation.guard_bytes +
                                                    round_up(allocation.bytes, kAddressAlignment));
      }
      if (allocation.is_freed) continue;
      entry.buffer = std::make_shared<Buffer>(std::const_pointer_cast<u8>(data), allocation.bytes);
      entry.buffer->is_borrowed = true;
      used_bytes_ += allocation.bytes;
    }
  }
}

DeviceMemory::~DeviceMemory() = default;

MemoryFile& DeviceMemory::get_shared_file() {
  if (!shared_file_) shared_file_ = std::make_unique<MemoryFile>(kUserAddressEnd + kSpareBytes);
  return *shared_file_;
}

int DeviceMemory::get_shared_descriptor() { return get_shared_file().get_descriptor(); }

bool DeviceMemory::assign_address(DeviceAllocation& allocation) {
  const i64 slot_bytes = get_slot_bytes(get_allocation_count());
  allocation.guard_bytes = get_guard_bytes(slot_bytes);
  const i64 needed_bytes = allocation.bytes + 2 * allocation.guard_bytes;
  u64 begin = next_address_;
  if (const u64 end = begin + round_up(needed_bytes, slot_bytes); end <= kDeviceAddressEnd) {
    next_address_ = end;
  } else {
    const auto freed = freed_by_size_.lower_bound(needed_bytes);
    if (freed == freed_by_size_.end()) return false;
    const DeviceAllocation& previous = get_allocation(freed->second);
    begin = previous.address - previous.guard_bytes;
    allocation.guard_bytes =
        (freed->first - allocation.bytes) / 2 / kAddressAlignment * kAddressAlignment;
    freed_by_size_.erase(freed);
  }
  allocation.address = begin + allocation.guard_bytes;
  return true;
}

DeviceMemory::Entry& DeviceMemory::add_entry(DeviceAllocation allocation) {
  allocation.id = static_cast<DeviceAllocationId>(entries_.size());
  Entry& entry = *entries_.emplace_back(std::make_unique<Entry>(allocation));
  by_address_[allocation.address - allocation.guard_bytes] = &entry.allocation;
  has_registered_ranges_ = has_registered_ranges_ || allocation.kind == AllocationKind::registered;
  return entry;
}

const DeviceAllocation* DeviceMemory::add_allocation(DeviceAllocation allocation) {
  const bool is_shared = allocation.is_host_visible();
  if (allocation.bytes < 0 || allocation.bytes > capacity_bytes_ - used_bytes_ ||
      get_allocation_count() >= limits::kMaxDeviceAllocations ||
      (is_shared && host_visible_count_ >= limits::kMaxHostVisibleAllocations) ||
      (allocation.kind != AllocationKind::registered && !assign_address(allocation)))
    return nullptr;
  std::shared_ptr<u8> data =
      is_shared ? get_shared_file().map_range(allocation.address, allocation.bytes + kSpareBytes)
                : allocate_zeroed(allocation.bytes + kSpareBytes);
  if (!data) return nullptr;
  Entry& entry = add_entry(allocation);
  entry.buffer = std::make_shared<Buffer>(std::move(data), allocation.bytes);
  entry.is_in_shared_file = is_shared;
  used_bytes_ += allocation.bytes;
  host_visible_count_ += is_shared ? 1 : 0;
  return &entry.allocation;
}

const DeviceAllocation* DeviceMemory::allocate_linear(AllocationKind kind, i64 bytes) {
  return add_allocation({.kind = kind, .bytes = bytes});
}

const DeviceAllocation* DeviceMemory::allocate_pitched(Dim3 extent, i64 pitch_bytes) {
  i64 bytes = 0;
  if (extent.x < 0 || extent.y < 0 || extent.z < 0 || pitch_bytes < extent.x ||
      __builtin_mul_overflow(extent.y, extent.z, &bytes) ||
      __builtin_mul_overflow(bytes, pitch_bytes, &bytes))
    return nullptr;
  return add_allocation({.kind = AllocationKind::pitched,
                         .bytes = bytes,
                         .pitch_bytes = pitch_bytes,
                         .extent = extent});
}

const DeviceAllocation* DeviceMemory::register_host_range(u64 address, i64 bytes) {
  if (bytes <= 0 || bytes > capacity_bytes_ || address >= kUserAddressEnd - bytes ||
      (address + bytes > kDeviceAddressBegin && address < kDeviceAddressEnd))
    return nullptr;
  const auto next = by_address_.lower_bound(address);
  if (find_allocation(address) != nullptr ||
      (next != by_address_.end() && next->first < address + bytes))
    return nullptr;
  return add_allocation({.kind = AllocationKind::registered, .address = address, .bytes = bytes});
}

void DeviceMemory::free_allocation(DeviceAllocationId id) {
  Entry& entry = get_entry(id);
  DeviceAllocation& allocation = entry.allocation;
  if (std::exchange(allocation.is_freed, true)) return;
  if (entry.buffer.use_count() > 1) entry.buffer->charge_to(snapshot_bytes_);
  entry.buffer.reset();
  entry.stored_pointers = {};
  entry.scanned_version = ++entry.version;
  used_bytes_ -= allocation.bytes;
  const bool was_shared = std::exchange(entry.is_in_shared_file, false);
  host_visible_count_ -= was_shared ? 1 : 0;
  if (allocation.kind == AllocationKind::registered) {
    by_address_.erase(allocation.address);
    return;
  }
  freed_by_size_.emplace(allocation.bytes + 2 * allocation.guard_bytes, id);
  if (was_shared) {
    shared_file_->discard_range(allocation.address - allocation.guard_bytes,
                                allocation.bytes + 2 * allocation.guard_bytes);
  }
}

DeviceMemory::Entry& DeviceMemory::get_entry(DeviceAllocationId id) const {
  return *entries_.at(std::to_underlying(id));
}

const DeviceAllocation& DeviceMemory::get_allocation(DeviceAllocationId id) const {
  return get_entry(id).allocation;
}

const DeviceAllocation* DeviceMemory::find_allocation(u64 address) const {
  const auto next = by_address_.upper_bound(address);
  if (next == by_address_.begin()) return nullptr;
  const DeviceAllocation* allocation = std::prev(next)->second;
  return allocation->owns_address(address) ? allocation : nullptr;
}

const DeviceAllocation* DeviceMemory::find_pointee(u64 value) const {
  if (!is_device_address(value) && !has_registered_ranges_) return nullptr;
  const DeviceAllocation* allocation = find_allocation(value);
  return allocation != nullptr && allocation->is_plausible_pointer(value) ? allocation : nullptr;
}

std::span<const u8> DeviceMemory::get_bytes(DeviceAllocationId id) const {
  const Buffer* buffer = get_entry(id).buffer.get();
  return buffer != nullptr ? std::span(buffer->data.get(), buffer->bytes) : std::span<u8>();
}

std::shared_ptr<DeviceMemory::Buffer> DeviceMemory::copy_contents(const Entry& entry) {
  const i64 bytes = entry.allocation.bytes;
  std::shared_ptr<u8> data = allocate_zeroed(bytes + kSpareBytes);
  if (!data) throw std::bad_alloc();
  if (entry.version != 0 || entry.is_in_shared_file)
    std::memcpy(data.get(), entry.buffer->data.get(), bytes);
  return std::make_shared<Buffer>(std::move(data), bytes);
}

std::span<u8> DeviceMemory::get_writable_bytes(DeviceAllocationId id) {
  Entry& entry = get_entry(id);
  if (!entry.buffer) return {};
  if (entry.buffer.use_count() > 1 || entry.buffer->is_borrowed)
    std::exchange(entry.buffer, copy_contents(entry))->charge_to(snapshot_bytes_);
  ++entry.version;
  return {entry.buffer->data.get(), static_cast<std::size_t>(entry.buffer->bytes)};
}

const DeviceAllocation& DeviceMemory::get_containing_allocation(u64 address, i64 bytes) const {
  const DeviceAllocation* allocation = find_allocation(address);
  if (allocation == nullptr || allocation->is_freed || !allocation->contains_range(address, bytes))
    throw_invalid_input("the {} bytes at address {:#x} lie in no allocation", bytes, address);
  return *allocation;
}

std::span<const u8> DeviceMemory::get_range(u64 address, i64 bytes) const {
  const DeviceAllocation& allocation = get_containing_allocation(address, bytes);
  return get_bytes(allocation.id).subspan(address - allocation.address, bytes);
}

void DeviceMemory::write_range(u64 address, std::span<const u8> source) {
  const DeviceAllocation& allocation = get_containing_allocation(address, std::ssize(source));
  const u64 offset = address - allocation.address;
  if (std::ranges::equal(get_bytes(allocation.id).subspan(offset, source.size()), source)) return;
  // `source` may lie in the contents that are about to be left to a snapshot.
  const std::shared_ptr<u8> previous_contents = get_entry(allocation.id).buffer->data;
  std::memmove(&get_writable_bytes(allocation.id)[offset], source.data(), source.size());
}

void DeviceMemory::fill_range(u64 address, i64 bytes, u8 value) {
  const DeviceAllocation& allocation = get_containing_allocation(address, bytes);
  const u64 offset = address - allocation.address;
  const Entry& entry = get_entry(allocation.id);
  const u8* current = entry.buffer->data.get() + offset;
  if (bytes == 0 || (value == 0 && entry.version == 0 && !entry.is_in_shared_file) ||
      (current[0] == value && std::memcmp(current, current + 1, bytes - 1) == 0))
    return;
  std::memset(&get_writable_bytes(allocation.id)[offset], value, bytes);
}

u64 DeviceMemory::compute_version(DeviceAllocationId id, ByteRange range) const {
  const Entry& entry = get_entry(id);
  if (!entry.is_in_shared_file) return entry.version;
  if (range.is_empty()) return 0;
  const auto* contents = reinterpret_cast<const char*>(entry.buffer->data.get());
  return std::hash<std::string_view>()({contents + range.begin, contents + range.end});
}

const std::vector<StoredPointer>& DeviceMemory::find_stored_pointers(DeviceAllocationId id) const {
  const Entry& entry = get_entry(id);
  if (std::exchange(entry.scanned_version, entry.version) == entry.version &&
      !entry.is_in_shared_file)
    return entry.stored_pointers;
  entry.stored_pointers.clear();
  const std::span<const u8> bytes = get_bytes(id);
  const DeviceAllocation* target = nullptr;
  for (u64 offset = -entry.allocation.address % 8; offset + 8 <= bytes.size(); offset += 8) {
    u64 value = 0;
    std::memcpy(&value, &bytes[offset], 8);
    if (!is_device_address(value) && !(has_registered_ranges_ && is_host_address(value))) continue;
    if (target == nullptr || !target->is_plausible_pointer(value)) target = find_pointee(value);
    if (target != nullptr) entry.stored_pointers.push_back({static_cast<i64>(offset), target->id});
  }
  return entry.stored_pointers;
}

bool DeviceMemory::take_snapshot(Launch& launch, i64 budget_bytes) {
  i64 bytes = *snapshot_bytes_;
  for (const CapturedArray& array : launch.captured->arrays) {
    for (const DeviceAllocation& allocation : array.allocations)
      bytes += std::ssize(get_bytes(allocation.id));
  }
  if (bytes > budget_bytes) return false;
  auto snapshot = std::make_shared<MemorySnapshot>();
  for (const CapturedArray& array : launch.captured->arrays) {
    auto& contents = snapshot->contents.emplace_back();
    for (const DeviceAllocation& allocation : array.allocations) {
      const Entry& entry = get_entry(allocation.id);
      const std::shared_ptr<Buffer> buffer =
          entry.is_in_shared_file ? copy_contents(entry) : entry.buffer;
      if (entry.is_in_shared_file) buffer->charge_to(snapshot_bytes_);
      contents.emplace_back(buffer, buffer ? buffer->data.get() : nullptr);
    }
  }
  launch.snapshot = std::move(snapshot);
  return true;
}

}  // namespace wg
