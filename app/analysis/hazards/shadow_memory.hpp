// For each element that was touched, the earlier accesses that a later one may race with. An
// element has a 32-bit slot for its writes and one for its reads, in separate arrays that exist
// only once they are needed. Its size is that of the narrowest access to its page, down to one
// byte.
#pragma once

#include <inplace_vector>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/hazards/block_order.hpp"

namespace wg {

// The accesses of some lanes of one AccessRecord to one element.
struct ShadowEntry {
  u32 record = 0;
  u32 lanes = 0;
  std::optional<u64> overwritten_value;  // of a store, once the element holds another value
};

// Only a kernel with fences can need more entries; its oldest are then dropped.
constexpr std::size_t kMaxShadowEntries = 40;
using ShadowEntries = std::inplace_vector<ShadowEntry, kMaxShadowEntries>;

// 0: no entry.   | 0 | record (26 bits) | lane (5 bits) |: one lane.   | 1 | node index |: a list.
using ShadowSlot = u32;
constexpr ShadowSlot kListFlag = 1U << 31;
constexpr u32 kMaxInlineRecords = kListFlag >> 5;
constexpr ShadowSlot make_shadow_slot(u32 record, int lane) { return record << 5 | lane; }

class ShadowMemory {
 public:
  static constexpr int kPageShift = 10;
  static constexpr u64 kPageBytes = 1 << kPageShift;

  struct Page {
    u64 index = ~u64{0};
    ShadowSlot* writes = nullptr;
    ShadowSlot* reads = nullptr;
    int element_shift = 0;

    [[nodiscard]] u64 get_slot_index(u64 address) const {
      return address % kPageBytes >> element_shift;
    }
  };

  explicit ShadowMemory(std::size_t site_count) : last_records_(site_count) {}
  void clear_history();
  [[nodiscard]] i64 get_allocated_bytes() const;

  u32 add_record(const AccessRecord& record) {
    u32& last = last_records_[record.site];
    if (last == 0 || last >= records_.size() || records_[last] != record) {
      last = static_cast<u32>(records_.size());
      records_.push_back(record);
    }
    return last;
  }
  [[nodiscard]] const AccessRecord& get_record(u32 index) const { return records_[index]; }

  // The page of `address`, with elements of at most `1 << access_shift` bytes, and with `writes` or
  // `reads` allocated. The reference is valid until the next call.
  Page& get_page(u64 address, int access_shift, bool is_write) {
    Page& page = pages_[find_page_index(address >> kPageShift)];
    if (page.element_shift <= access_shift && (is_write ? page.writes : page.reads) != nullptr)
      return page;
    return prepare_page(address >> kPageShift, access_shift, is_write);
  }
  [[nodiscard]] const Page& find_page(u64 address) const {  // with no slots if it is untouched
    return pages_[find_page_index(address >> kPageShift)];
  }

  void load_entries(ShadowSlot slot, ShadowEntries& entries) const;
  void store_entries(ShadowSlot& slot, const ShadowEntries& entries);

 private:
  struct ListNode {
    ShadowEntry entry;
    u32 next = 0;
  };
  struct Chunk {
    std::unique_ptr<ShadowSlot[]> slots;
    u64 size = 0;
  };

  // Open addressing. Returns the index of an empty page if `page_index` is absent.
  [[nodiscard]] std::size_t find_page_index(u64 page_index) const {
    std::size_t index = page_index * 0x9e3779b97f4a7c15 >> hash_shift_;
    while (pages_[index].index != page_index && pages_[index].index != ~u64{0})
      index = (index + 1) & (pages_.size() - 1);
    return index;
  }
  Page& prepare_page(u64 page_index, int access_shift, bool is_write);
  ShadowSlot* allocate_slots(int element_shift);
  ShadowSlot* split_slots(ShadowSlot* slots, int old_shift, int new_shift);

  int hash_shift_ = 60;
  std::vector<Page> pages_ = std::vector<Page>(16);
  std::size_t page_count_ = 0;
  std::vector<AccessRecord> records_{{}};  // index 0 is no record
  std::vector<u32> last_records_;          // by site
  std::vector<ListNode> nodes_{{}};        // index 0 ends a list
  u32 free_node_ = 0;
  std::vector<Chunk> chunks_;
  u64 used_slot_count_ = 0;  // of the last chunk
  i64 chunk_bytes_ = 0;
};

}  // namespace wg
