// The sectors that a launch has touched, and among them those of the current block. They are stored
// as one bit each in groups of 64, so memory use is proportional to the touched size, not the
// allocated size.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "launch/address.hpp"

namespace wg {

class SectorSet {
 public:
  static constexpr u64 kGroupBytes = 64 * kSectorBytes;
  struct Group {
    u64 index = 0;  // address / kGroupBytes
    u64 sectors = 0;

    // Not every x86-64 has POPCNT, so std::popcount is a function call; skip it for a single bit.
    [[nodiscard]] int count_sectors() const {
      return (sectors & (sectors - 1)) == 0 ? 1 : std::popcount(sectors);
    }
  };

  // Adds the sectors that hold the bytes from `low` to `high`, inclusive.
  [[gnu::always_inline]] void add_bytes(u64 low, u64 high) {
    if (high < low) return;
    u64 sectors = ~u64{0} << low / kSectorBytes % 64;
    for (u64 group_index = low / kGroupBytes; group_index < high / kGroupBytes; ++group_index)
      add_group({group_index, std::exchange(sectors, ~u64{0})});
    add_group({high / kGroupBytes, sectors & ~u64{0} >> (63 - high / kSectorBytes % 64)});
  }

  // Blocks usually revisit groups in insertion order. Trying the next entry first is a sequential
  // access, whereas a lookup in a large hash table is a cache miss.
  [[gnu::always_inline]] void add_group(Group group) {
    ++last_;
    if (last_ >= entries_.size() || entries_[last_].group.index != group.index)
      last_ = find_or_insert(group.index);
    Entry& entry = entries_[last_];
    block_entries_[block_entry_count_] = last_;
    block_entry_count_ += entry.block_sectors == 0 ? 1 : 0;
    entry.group.sectors |= group.sectors;
    entry.block_sectors |= group.sectors;
  }

  // Visits what was added since the last call.
  template <class Visit>
  void end_block(const Visit& visit) {
    for (const u32 position : std::span(block_entries_).first(std::exchange(block_entry_count_, 0)))
      visit(Group{entries_[position].group.index,
                  std::exchange(entries_[position].block_sectors, 0)});
  }

  template <class Visit>
  void for_each_group(const Visit& visit) const {
    for (const Entry& entry : entries_) visit(entry.group);
  }

 private:
  struct Entry {
    Group group;
    u64 block_sectors = 0;
  };
  static constexpr u32 kEmptySlot = ~0U;

  // The hash table slot of `group_index`, or the empty slot where it would be inserted.
  u32& find_slot(u64 group_index) {
    std::size_t position = group_index * 0x9e3779b97f4a7c15 >> shift_;
    while (table_[position] != kEmptySlot && entries_[table_[position]].group.index != group_index)
      position = (position + 1) & (table_.size() - 1);
    return table_[position];
  }

  // Returns the index of the group's entry, inserting one if needed.
  u32 find_or_insert(u64 group_index) {
    if (4 * entries_.size() > table_.size()) {
      --shift_;
      table_.assign(2 * table_.size(), kEmptySlot);
      for (u32 position = 0; position < entries_.size(); ++position)
        find_slot(entries_[position].group.index) = position;
    }
    u32& slot = find_slot(group_index);
    if (slot == kEmptySlot) {
      slot = static_cast<u32>(entries_.size());
      entries_.push_back({{group_index, 0}});
      block_entries_.resize(entries_.capacity() + 1);
    }
    return slot;
  }

  std::vector<Entry> entries_;
  std::vector<u32> table_ = std::vector<u32>(1024, kEmptySlot);
  int shift_ = 54;
  u32 last_ = 0;
  std::vector<u32> block_entries_;  // has room for one more than all entries
  std::size_t block_entry_count_ = 0;
};

}  // namespace wg
