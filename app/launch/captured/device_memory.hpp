// The memory of a running program: allocations at real addresses, far apart, and their contents.
// Freed allocations are remembered. Not thread-safe, but a snapshot may be read from any thread.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <span>

#include "launch/captured/device_allocation.hpp"
#include "launch/launch.hpp"

namespace wg {

class MemoryFile;

namespace limits {
constexpr i64 kDeviceMemoryBytes = 8LL << 30;
constexpr i64 kMaxDeviceAllocations = 1 << 22;      // in a program's whole run
constexpr i64 kMaxHostVisibleAllocations = 40'000;  // at a time: each takes a mapping
constexpr i64 kMaxSnapshotBytes = 1 << 30;          // of contents that only snapshots still hold
}  // namespace limits

// An aligned 8-byte word of an allocation that points into, or close to, an allocation.
struct StoredPointer {
  i64 offset_bytes = 0;
  DeviceAllocationId target{};
};

class DeviceMemory {
 public:
  explicit DeviceMemory(i64 capacity_bytes = limits::kDeviceMemoryBytes);
  // The allocations of a captured launch as they were before it, so that another kernel or other
  // arguments can be captured on them. IDs are renumbered. Throws if `launch` has no snapshot.
  explicit DeviceMemory(const Launch& launch);
  ~DeviceMemory();
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;

  // These return null beyond the capacity or a limit. The result stays valid as long as this does.
  // New memory is zero and aligned to 512 bytes. A `__managed__` variable is
  // AllocationKind::managed.
  const DeviceAllocation* allocate_linear(AllocationKind kind, i64 bytes);
  const DeviceAllocation* allocate_pitched(Dim3 extent, i64 pitch_bytes);  // extent.x is in bytes
  // For cudaHostRegister. Also null if the range overlaps a registered or a device range. The
  // program must move the range's pages into the shared file, with their contents.
  const DeviceAllocation* register_host_range(u64 address, i64 bytes);
  // Does nothing to a freed allocation. A registered range is forgotten, and its pages are kept.
  void free_allocation(DeviceAllocationId id);

  // The file that holds the host-visible allocations, each at the offset that equals its address.
  [[nodiscard]] int get_shared_descriptor();

  // The allocation, live or freed, that owns `address`, which may be out of its bounds; or null.
  [[nodiscard]] const DeviceAllocation* find_allocation(u64 address) const;
  [[nodiscard]] const DeviceAllocation& get_allocation(DeviceAllocationId id) const;
  [[nodiscard]] i64 get_allocation_count() const { return std::ssize(entries_); }  // with freed
  [[nodiscard]] i64 get_used_bytes() const { return used_bytes_; }
  [[nodiscard]] i64 get_capacity_bytes() const { return capacity_bytes_; }

  // An allocation's contents; empty once it is freed. A later write may move them.
  [[nodiscard]] std::span<const u8> get_bytes(DeviceAllocationId id) const;
  // Counts as a change of the contents, which are first copied if a snapshot holds them.
  std::span<u8> get_writable_bytes(DeviceAllocationId id);

  // These throw unless the range lies in one live allocation. Writing the bytes that are there
  // already is no change. `source` may be the result of `get_range`, and overlap the destination.
  [[nodiscard]] std::span<const u8> get_range(u64 address, i64 bytes) const;
  void write_range(u64 address, std::span<const u8> source);
  void fill_range(u64 address, i64 bytes, u8 value);

  // Changes whenever the contents of `range` do, or the allocation is freed. For a host-visible
  // allocation this reads the range; for others, any write to the allocation changes it.
  [[nodiscard]] u64 compute_version(DeviceAllocationId id, ByteRange range) const;

  // The allocation that `value` plausibly points to, or null: unlike `find_allocation`, this
  // rejects most data that merely resembles an address.
  [[nodiscard]] const DeviceAllocation* find_pointee(u64 value) const;
  // By ascending offset. Valid until the next call for `id`.
  [[nodiscard]] const std::vector<StoredPointer>& find_stored_pointers(DeviceAllocationId id) const;

  // Gives a captured launch the current contents of its allocations. They are copied only when
  // they next change, except those that are host-visible. Returns false, and does nothing, if
  // snapshots might then hold more than `budget_bytes`; destroying a launch returns its share.
  bool take_snapshot(Launch& launch, i64 budget_bytes = limits::kMaxSnapshotBytes);

 private:
  struct Buffer;
  struct Entry;

  const DeviceAllocation* add_allocation(DeviceAllocation allocation);
  Entry& add_entry(DeviceAllocation allocation);
  [[nodiscard]] Entry& get_entry(DeviceAllocationId id) const;
  bool assign_address(DeviceAllocation& allocation);
  [[nodiscard]] const DeviceAllocation& get_containing_allocation(u64 address, i64 bytes) const;
  static std::shared_ptr<Buffer> copy_contents(const Entry& entry);
  MemoryFile& get_shared_file();

  i64 capacity_bytes_;
  i64 used_bytes_ = 0;
  i64 host_visible_count_ = 0;
  bool has_registered_ranges_ = false;
  u64 next_address_;
  std::vector<std::unique_ptr<Entry>> entries_;           // by ID
  std::map<u64, const DeviceAllocation*> by_address_;     // by the start of the lower guard
  std::multimap<i64, DeviceAllocationId> freed_by_size_;  // reused when the addresses run out
  std::shared_ptr<std::atomic<i64>> snapshot_bytes_;
  std::unique_ptr<MemoryFile> shared_file_;
};

}  // namespace wg
