#include "analysis/hazards/shadow_memory.hpp"

#include <algorithm>
#include <bit>

namespace wg {

// The largest chunk is kept, so shared memory's history soon needs no allocation.
void ShadowMemory::clear_history() {
  if (page_count_ == 0) return;
  std::ranges::fill(pages_, Page{});
  page_count_ = used_slot_count_ = free_node_ = 0;
  records_.resize(1);
  nodes_.resize(1);
  chunks_.erase(chunks_.begin(), chunks_.end() - 1);
  chunk_bytes_ = static_cast<i64>(chunks_.back().size * sizeof(ShadowSlot));
}

i64 ShadowMemory::get_allocated_bytes() const {
  return chunk_bytes_ + static_cast<i64>(pages_.size() * sizeof(Page) +
                                         records_.capacity() * sizeof(AccessRecord) +
                                         nodes_.capacity() * sizeof(ListNode));
}

ShadowSlot* ShadowMemory::allocate_slots(int element_shift) {
  constexpr u64 kMaxChunkSlots = 1 << 20;
  const u64 count = kPageBytes >> element_shift;
  if (chunks_.empty() || used_slot_count_ + count > chunks_.back().size) {
    const u64 size =
        chunks_.empty() ? 4 * kPageBytes : std::min(2 * chunks_.back().size, kMaxChunkSlots);
    chunks_.push_back({std::make_unique_for_overwrite<ShadowSlot[]>(size), size});
    chunk_bytes_ += static_cast<i64>(size * sizeof(ShadowSlot));
    used_slot_count_ = 0;
  }
  ShadowSlot* slots =
      &chunks_.back().slots[std::exchange(used_slot_count_, used_slot_count_ + count)];
  std::fill_n(slots, count, 0);
  return slots;
}

ShadowSlot* ShadowMemory::split_slots(ShadowSlot* slots, int old_shift, int new_shift) {
  if (slots == nullptr) return nullptr;
  ShadowSlot* split = allocate_slots(new_shift);
  ShadowEntries entries;
  for (u64 index = 0; index < kPageBytes >> new_shift; ++index) {
    load_entries(slots[index >> (old_shift - new_shift)], entries);
    const u64 offset_bytes = (index << new_shift) % (u64{1} << old_shift);
    for (ShadowEntry& entry : entries) {
      if (entry.overwritten_value)
        *entry.overwritten_value =
            *entry.overwritten_value >> 8 * offset_bytes & ((u64{1} << (8 << new_shift)) - 1);
    }
    store_entries(split[index], entries);
  }
  for (u64 index = 0; index < kPageBytes >> old_shift; ++index) store_entries(slots[index], {});
  return split;
}

ShadowMemory::Page& ShadowMemory::prepare_page(u64 page_index, int access_shift, bool is_write) {
  if (2 * page_count_ >= pages_.size()) {
    --hash_shift_;
    for (const Page& page : std::exchange(pages_, std::vector<Page>(2 * pages_.size()))) {
      if (page.index != ~u64{0}) pages_[find_page_index(page.index)] = page;
    }
  }
  Page& page = pages_[find_page_index(page_index)];
  if (page.index != page_index) {
    page = {.index = page_index, .element_shift = access_shift};
    ++page_count_;
  } else if (page.element_shift > access_shift) {
    page.writes = split_slots(page.writes, page.element_shift, access_shift);
    page.reads = split_slots(page.reads, page.element_shift, access_shift);
    page.element_shift = access_shift;
  }
  ShadowSlot*& slots = is_write ? page.writes : page.reads;
  if (slots == nullptr) slots = allocate_slots(page.element_shift);
  return page;
}

void ShadowMemory::load_entries(ShadowSlot slot, ShadowEntries& entries) const {
  entries.clear();
  if ((slot & kListFlag) == 0) {
    if (slot != 0) entries.push_back({slot >> 5, 1U << slot % kWarpSize});
    return;
  }
  for (u32 node = slot & ~kListFlag; node != 0; node = nodes_[node].next)
    entries.push_back(nodes_[node].entry);
}

void ShadowMemory::store_entries(ShadowSlot& slot, const ShadowEntries& entries) {
  for (u32 node = (slot & kListFlag) != 0 ? slot & ~kListFlag : 0; node != 0;) {
    const u32 next = std::exchange(nodes_[node].next, free_node_);
    free_node_ = std::exchange(node, next);
  }
  slot = 0;
  if (entries.empty()) return;
  if (const ShadowEntry& entry = entries[0];
      entries.size() == 1 && std::has_single_bit(entry.lanes) && !entry.overwritten_value &&
      entry.record < kMaxInlineRecords) {
    slot = make_shadow_slot(entry.record, std::countr_zero(entry.lanes));
    return;
  }
  for (const ShadowEntry& entry : entries | std::views::reverse) {
    if (free_node_ == 0) {
      free_node_ = static_cast<u32>(nodes_.size());
      nodes_.emplace_back();
    }
    const u32 node = std::exchange(free_node_, nodes_[free_node_].next);
    nodes_[node] = {entry, slot};
    slot = node;
  }
  slot |= kListFlag;
}

}  // namespace wg
