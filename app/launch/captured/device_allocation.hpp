// One allocation of a running program, at an address that is valid in the program's own process.
#pragma once

#include <algorithm>

#include "launch/experiment.hpp"

namespace wg {

// Every allocation lies in this range, in which Linux maps nothing by itself, so a host access
// traps unless the program has mapped the allocation. Registered host memory keeps its address.
constexpr u64 kDeviceAddressBegin = 0x1000'0000'0000;
constexpr u64 kDeviceAddressEnd = 0x5000'0000'0000;
constexpr u64 kHostImageBegin = 0x40'0000;
constexpr u64 kUserAddressEnd = u64{1} << 47;

constexpr bool is_device_address(u64 address) {
  return address >= kDeviceAddressBegin && address < kDeviceAddressEnd;
}
// Whether Linux could have put a program's image, heap, stack or mappings at `address`.
constexpr bool is_host_address(u64 address) {
  return (address >= kHostImageBegin && address < u64{1} << 31) ||
         (address >= kDeviceAddressEnd && address < kUserAddressEnd);
}

enum class AllocationKind : u8 { device, pitched, managed, pinned, registered, variable };

// Counts from 0 in allocation order, and is never reused.
enum class DeviceAllocationId : u32 {};

// Offsets in an allocation.
struct ByteRange {
  i64 begin = 0;
  i64 end = 0;

  bool operator==(const ByteRange&) const = default;
  [[nodiscard]] bool is_empty() const { return begin >= end; }
};

struct DeviceAllocation {
  DeviceAllocationId id{};
  AllocationKind kind = AllocationKind::device;
  bool is_freed = false;
  u64 address = 0;
  i64 bytes = 0;
  i64 guard_bytes = 0;  // unused addresses on each side, which identify an overrun
  // For AllocationKind::pitched.
  i64 pitch_bytes = 0;
  Dim3 extent;  // x is in bytes

  [[nodiscard]] bool is_host_visible() const {
    return kind == AllocationKind::managed || kind == AllocationKind::pinned ||
           kind == AllocationKind::registered;
  }
  [[nodiscard]] bool contains_range(u64 first, i64 count) const {
    return count >= 0 && count <= bytes && first - address <= static_cast<u64>(bytes - count);
  }
  // Whether `other` is in the allocation or its guards.
  [[nodiscard]] bool owns_address(u64 other) const {
    return other - (address - guard_bytes) < static_cast<u64>(bytes + 2 * guard_bytes);
  }
  // Programs keep pointers to an array's end, and before its start for indices that begin at 1.
  [[nodiscard]] bool is_plausible_pointer(u64 value) const {
    const i64 margin_bytes = std::min(bytes + (64 << 10), guard_bytes);
    return value - (address - margin_bytes) < static_cast<u64>(bytes + 2 * margin_bytes);
  }
};

}  // namespace wg
