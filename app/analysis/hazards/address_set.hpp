// Sets of bytes, one bit each: which have been written.
#pragma once

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <vector>

#include "analysis/hazards/hazard_report.hpp"

namespace wg {

// For offsets from 0 to a fixed size.
class Bitmap {
 public:
  void reset_bits(i64 size) { words_.assign(ceil_div(size, 64), 0); }
  // Returns whether any of the bits was set before.
  bool set_bits(ByteInterval range) {
    u64 old_bits = 0;
    for (auto bit = static_cast<u64>(range.begin); bit < static_cast<u64>(range.end);) {
      const u64 count = std::min<u64>(64 - bit % 64, range.end - bit);
      const u64 mask = ~u64{0} >> (64 - count) << bit % 64;
      u64& word = words_[bit / 64];
      old_bits |= word & mask;
      word |= mask;
      bit += count;
    }
    return old_bits != 0;
  }
  void add_bits(const Bitmap& other);  // of the same size
  // The first offset in `range` whose bit is `value`; `range.end` if there is none.
  [[nodiscard]] i64 find_bit(ByteInterval range, bool value) const;

 private:
  std::vector<u64> words_;
};

// For addresses. Memory follows the pages that have been added to.
class AddressSet {
 public:
  AddressSet() = default;
  AddressSet(AddressSet&&) = default;  // a copy's cache would point into the original
  AddressSet& operator=(AddressSet&&) = default;

  // Returns whether any of the addresses was in the set.
  bool add_range(ByteInterval range) {
    const CachedPage& cached = cache_[get_cache_index(range.begin)];
    if (cached.start == (range.begin & -kPageBytes) && range.end <= cached.start + kPageBytes)
      return cached.bitmap->set_bits({range.begin - cached.start, range.end - cached.start});
    return add_to_pages(range);
  }
  void add_set(const AddressSet& other);
  // The first address in `range` whose membership is `is_member`; `range.end` if there is none.
  [[nodiscard]] i64 find_byte(ByteInterval range, bool is_member) const;
  [[nodiscard]] bool contains_range(ByteInterval range) const {
    return find_byte(range, false) == range.end;
  }
  // The maximal parts of `range` that are not in the set, in order.
  [[nodiscard]] std::vector<ByteInterval> list_gaps(ByteInterval range) const;
  [[nodiscard]] i64 get_allocated_bytes() const {
    return std::ssize(pages_) * (kPageBytes / 8 + 64);
  }

 private:
  static constexpr i64 kPageBytes = 4096;
  struct CachedPage {
    i64 start = -1;
    Bitmap* bitmap = nullptr;
  };

  static std::size_t get_cache_index(i64 address) {
    return static_cast<u64>(address / kPageBytes) * 0x9e3779b97f4a7c15 >> 56;
  }
  bool add_to_pages(ByteInterval range);

  std::unordered_map<i64, std::optional<Bitmap>> pages_;  // nullopt: every byte of the page
  std::array<CachedPage, 256> cache_;                     // of pages that have a bitmap
};

}  // namespace wg
