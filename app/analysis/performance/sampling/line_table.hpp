// A hash table keyed by cache line. Look-ups take most of the cache models' time, so it uses open
// addressing, which std::unordered_map cannot.
#pragma once

#include <vector>

#include "base/numbers.hpp"

namespace wg::sampling {

constexpr u32 hash_line(u64 line) { return static_cast<u32>(line * 0x9e3779b97f4a7c15 >> 32); }

template <class Value>
class LineTable {
 public:
  // Inserts a default value if there is none. The reference lasts until the next call.
  Value& operator[](u64 line) {
    if (2 * size_ >= slots_.size()) grow_table();
    Slot& slot = find_slot(line);
    size_ += slot.line == kNoLine ? 1 : 0;
    slot.line = line;
    return slot.value;
  }

 private:
  static constexpr u64 kNoLine = ~u64{0};
  struct Slot {
    u64 line = kNoLine;
    Value value{};
  };

  // Eight consecutive lines have consecutive slots, which makes streams fast.
  Slot& find_slot(u64 line) {
    for (std::size_t index = std::size_t{hash_line(line / 8)} * 8 + line % 8;; index += 9) {
      Slot& slot = slots_[index & (slots_.size() - 1)];
      if (slot.line == line || slot.line == kNoLine) return slot;
    }
  }

  void grow_table() {
    std::vector<Slot> old_slots(4 * slots_.size());
    old_slots.swap(slots_);
    for (const Slot& slot : old_slots) {
      if (slot.line != kNoLine) find_slot(slot.line) = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(1024);
  std::size_t size_ = 0;
};

}  // namespace wg::sampling
