// What ties the arrays of a captured launch to a program's allocations. Registers and memory hold
// the program's real pointers, and the executor translates each access to an emulated address, so
// observers, faults and views see the same addresses as for declared arrays.
#pragma once

#include <memory>

#include "launch/captured/device_allocation.hpp"
#include "launch/memory_image.hpp"

namespace wg {

// The real addresses from `begin` to `end` have the emulated addresses `shift` higher.
struct AddressTranslation {
  u64 begin = 0;
  u64 end = 0;
  u64 shift = 0;
};

struct CapturedArray {
  // One allocation, or one for each row if the array has separate rows. None for shared memory and
  // for a variable that has no address in the program.
  std::vector<DeviceAllocation> allocations;
  std::vector<int> pointees;  // the arrays that its contents point to
};

struct CapturedMemory {
  std::vector<CapturedArray> arrays;             // by index in Launch::arrays
  std::vector<AddressTranslation> translations;  // ascending and disjoint

  [[nodiscard]] const AddressTranslation* find_translation(u64 real_address) const;
  // An address that belongs to no array is returned unchanged.
  [[nodiscard]] u64 translate_address(u64 real_address) const;
};

// The contents before a launch: by array, then as CapturedArray::allocations. Null if freed.
struct MemorySnapshot {
  std::vector<std::vector<std::shared_ptr<const u8>>> contents;
};

// Whether `array` lies in a program's allocations.
bool is_captured_array(const Launch& launch, int array);

// The pointer that a kernel holds for a row: real for a captured array, otherwise emulated.
u64 get_row_pointer(const Launch& launch, int array, i64 row);

// The allocation that an emulated address belongs to, in or out of bounds; or null.
const DeviceAllocation* find_captured_allocation(const Launch& launch, u64 emulated_address);

// The program's address for an emulated one, such as Fault::address. An address that belongs to no
// allocation is returned unchanged.
u64 get_real_address(const Launch& launch, u64 emulated_address);

// Array `array` as `create_initial_memory` adds it.
Allocation make_initial_allocation(const Launch& launch, int array);

// Throws if the launch has none.
const MemorySnapshot& get_snapshot(const Launch& launch);

// Copies a captured array's storage from `offset` on out of the snapshot, with pointers as they
// are. Bytes outside the allocations are left unchanged. Throws if the launch has no snapshot.
void read_captured_contents(const Launch& launch, int array, i64 offset, std::span<u8> bytes);

// Rewrites the pointers in the result of `read_captured_contents` for rows that are at `address`.
void relocate_pointers(const Launch& launch, int array, i64 offset, std::span<u8> bytes,
                       const RowAddress& address);

}  // namespace wg
