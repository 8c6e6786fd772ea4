// The emulator's addresses. Each allocation is centred in its own large address range, so an
// out-of-bounds address still identifies its allocation. From the top bit down, the fields are the
// allocation id (9 bits), the row (if each row has its own allocation), and the offset plus half of
// the remaining range. The low seven bits equal those of the real address, which is all that
// sectors and banks depend on.
#pragma once

#include "launch/launch.hpp"

namespace wg {

constexpr i64 kSectorBytes = 32;
constexpr i64 kLineBytes = 128;

constexpr int kAllocationShift = 55;
constexpr int kRowShift = 34;

// Identifies an allocation in addresses, in a memory image and in all of its forks. It converts to
// an integer, to index tables, but an integer such as an array's index does not convert to it.
enum AllocationId : u16 {};
constexpr AllocationId kLocalAllocationId{1};  // 0 is for null and other non-pointers
constexpr AllocationId kFirstArrayAllocationId{2};
constexpr int kAllocationIdCount = 256;

constexpr AllocationId get_allocation_id(u64 address) {
  return static_cast<AllocationId>(address >> kAllocationShift);
}
// Conversions to and from an index in Launch::arrays.
constexpr AllocationId get_array_allocation_id(int array) {
  return static_cast<AllocationId>(kFirstArrayAllocationId + array);
}
constexpr int get_array_index(AllocationId id) { return id - kFirstArrayAllocationId; }

constexpr u64 get_allocation_base(AllocationId allocation_id) {
  return (u64{2} * allocation_id + 1) << (kAllocationShift - 1);
}

// Shared addresses are 32 bits wide: | allocation id (8 bits) | offset + 2^23 |
constexpr u64 kSharedBase = 1 << 23;
constexpr u64 convert_shared_to_generic(u32 address) {
  return get_allocation_base(static_cast<AllocationId>(address >> 24)) + (address & 0xffffff) -
         kSharedBase;
}
constexpr u32 convert_generic_to_shared(u64 address) {
  return static_cast<u32>(get_allocation_id(address)) << 24 | ((address + kSharedBase) & 0xffffff);
}

// A local address also names the variable that it came from, and that variable's stack frame:
//
//   | index in Program::local_variables (10 bits) | frame / 16 (12 bits) | stack offset (32 bits) |
//
// Index 0 names no variable, and such an address is checked against the whole stack.
constexpr int kLocalVariableCount = 1 << 10;
struct LocalAddress {
  i64 variable = 0;
  i64 frame = 0;
  i64 stack_offset = 0;
};
constexpr u64 encode_local_address(LocalAddress address) {
  const i64 tag = address.variable == 0 ? 0 : address.variable << 12 | address.frame / 16;
  return get_allocation_base(kLocalAllocationId) + (static_cast<u64>(tag) << 32) +
         address.stack_offset;
}
constexpr LocalAddress decode_local_address(u64 address) {
  const i64 stack_offset = static_cast<i32>(address);
  const i64 tag =
      (static_cast<i64>(address - get_allocation_base(kLocalAllocationId)) - stack_offset) >> 32;
  return {tag >> 12, (tag & 0xfff) * 16, stack_offset};
}

u64 get_emulated_row_address(const Launch& launch, int array, i64 row);

// An address as an array, row and byte offset. Row and byte may be out of bounds.
struct ArrayLocation {
  int array = -1;  // -1: the address belongs to no array
  i64 row = 0;
  i64 byte = 0;
  bool operator==(const ArrayLocation&) const = default;
};
ArrayLocation locate_address(const Launch& launch, u64 address);

}  // namespace wg
