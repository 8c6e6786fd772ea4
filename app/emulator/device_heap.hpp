// The allocator behind malloc and free in a kernel. All of its state is in the heap's own memory,
// so it persists between launches and is part of any snapshot. For a limit of L bytes:
//
//   | next granule (8 bytes) | used bytes (8) | ... | a state for each granule | ... | 2 L of
//   blocks | 0                                               16                               L
//
// A block is one granule that is never valid, followed by its data. Freed blocks are reused as late
// as possible, so that a dangling pointer is recognised.
#pragma once

#include <functional>
#include <optional>

#include "launch/memory_image.hpp"

namespace wg {

class DeviceHeap {
 public:
  static constexpr i64 kGranuleBytes = 16;
  enum class Error : u8 { out_of_bounds, freed };

  // Returns the address of the byte at `offset`; 16 aligned bytes are contiguous.
  using ByteAccessor = std::function_ref<u8*(i64 offset, PageAccess access)>;

  DeviceHeap(i64 variable_bytes, ByteAccessor get_byte);

  // Returns the block's offset, or nullopt if the heap is exhausted.
  std::optional<i64> allocate_block(u64 bytes, i64 alignment);
  // Error::out_of_bounds means that no block starts at `offset`.
  std::optional<Error> free_block(u64 offset);
  // `offset` is in the variable.
  [[nodiscard]] std::optional<Error> check_access(i64 offset, i64 bytes) const;

 private:
  [[nodiscard]] u8 get_state(i64 granule) const;
  void set_state(i64 granule, u8 state);
  [[nodiscard]] i64 read_counter(i64 offset) const;
  void write_counter(i64 offset, i64 value);

  i64 limit_bytes_;
  i64 granule_count_;
  ByteAccessor get_byte_;
};

}  // namespace wg
