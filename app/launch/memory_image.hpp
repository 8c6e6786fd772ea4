// The contents of global and constant memory: a table of allocations, indexed by AllocationId. A
// page becomes resident on first access, from any thread. A fork shares its base's resident pages
// until it writes them.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>

#include "launch/address.hpp"

namespace wg {

// Writes an allocation's initial contents from `offset` on into `bytes`, which are zero and may
// extend past the allocation's end. It may be called concurrently, and again for the same range.
using PageSource = std::function<void(i64 offset, std::span<u8> bytes)>;

struct Allocation {
  i64 bytes = 0;
  i64 misalignment_bytes = 0;  // the address of offset 0, modulo MemoryImage::kPageAlignment
  PageSource source;
  // In place of pages: memory that someone else owns, one pointer for each `row_pitch_bytes`.
  std::vector<u8*> rows;
  i64 row_pitch_bytes = 0;
};

enum class PageAccess : u8 { read, write };

class MemoryImage {
 public:
  static constexpr i64 kPageBytes = 1024;
  // Pages start at addresses with this alignment, so no aligned access of this size spans two.
  static constexpr i64 kPageAlignment = 16;

  MemoryImage() = default;
  MemoryImage(MemoryImage&&) noexcept = default;
  MemoryImage& operator=(MemoryImage&&) = delete;
  ~MemoryImage();

  // A copy-on-write copy of `base`, with the same allocation IDs. `base` must not change any more.
  // A page that is not resident in `base` is generated in the fork, and freed with it.
  static MemoryImage create_fork(std::shared_ptr<const MemoryImage> base);

  // IDs are consecutive from kFirstArrayAllocationId. Throws when the address space has none left.
  AllocationId add_allocation(Allocation allocation);

  // The offsets from `begin` to `end` are contiguous in host memory. They may exceed the bounds.
  struct Segment {
    u8* data = nullptr;  // at `begin`
    i64 begin = 0;
    i64 end = 0;
    bool is_stable = true;  // false for an inherited page, which is replaced when it is written
  };

  // The page or row around `offset`, which is in bounds. A segment obtained with PageAccess::read
  // must not be written through.
  Segment get_segment(AllocationId id, i64 offset, PageAccess access);
  u8* get_pointer(AllocationId id, i64 offset, PageAccess access) {
    const Segment segment = get_segment(id, offset, access);
    return segment.data + (offset - segment.begin);
  }

  void read_bytes(AllocationId id, i64 offset, std::span<u8> destination);

 private:
  static constexpr i64 kPagesPerTable = 4096;
  using Page = std::array<u8, kPageBytes>;
  using PageTable = std::array<std::atomic<Page*>, kPagesPerTable>;

  struct Entry {
    Allocation allocation;
    std::vector<std::atomic<PageTable*>> page_tables;  // only the pages that this image owns

    [[nodiscard]] Page* find_page(i64 page_index) const {
      const PageTable* table =
          page_tables[page_index / kPagesPerTable].load(std::memory_order_acquire);
      return table != nullptr
                 ? (*table)[page_index % kPagesPerTable].load(std::memory_order_acquire)
                 : nullptr;
    }
  };

  Page* handle_page_miss(AllocationId id, i64 page_index, PageAccess access);
  [[nodiscard]] Page* find_inherited_page(AllocationId id, i64 page_index) const;

  std::shared_ptr<const MemoryImage> base_;
  std::vector<Entry> entries_;
  i64 page_count_ = 0;  // updated through std::atomic_ref
};

// The memory that `launch` starts with; array i has the ID get_array_allocation_id(i). This is the
// only function that knows where a launch's pages come from. `launch` must outlive all forks.
std::shared_ptr<const MemoryImage> create_initial_memory(const Launch& launch);

}  // namespace wg
