#include "analysis/hazards/address_set.hpp"

#include <algorithm>
#include <bit>

namespace wg {

void Bitmap::add_bits(const Bitmap& other) {
  std::ranges::transform(words_, other.words_, words_.begin(), std::bit_or());
}

i64 Bitmap::find_bit(ByteInterval range, bool value) const {
  for (auto bit = static_cast<u64>(range.begin); bit < static_cast<u64>(range.end);
       bit = (bit | 63) + 1) {
    if (const u64 matches = (value ? words_[bit / 64] : ~words_[bit / 64]) >> bit % 64;
        matches != 0)
      return std::min<i64>(bit + std::countr_zero(matches), range.end);
  }
  return range.end;
}

bool AddressSet::add_to_pages(ByteInterval range) {
  bool had_member = false;
  for (i64 start = range.begin & -kPageBytes; start < range.end; start += kPageBytes) {
    const ByteInterval part{std::max<i64>(range.begin - start, 0),
                            std::min(range.end - start, kPageBytes)};
    const bool is_whole_page = part.end - part.begin == kPageBytes;
    CachedPage& cached = cache_[get_cache_index(start)];
    cached = {};
    const auto [entry, is_new] = pages_.try_emplace(start);
    std::optional<Bitmap>& page = entry->second;
    if (is_whole_page || (!is_new && !page)) {
      had_member = had_member || !is_new;
      page.reset();
      continue;
    }
    if (!page) page.emplace().reset_bits(kPageBytes);
    had_member = page->set_bits(part) || had_member;
    cached = {start, &*page};
  }
  return had_member;
}

void AddressSet::add_set(const AddressSet& other) {
  cache_.fill({});
  for (const auto& [start, added] : other.pages_) {
    std::optional<Bitmap>& page = pages_.try_emplace(start, added).first->second;
    if (page && added) page->add_bits(*added);
    if (page && (!added || page->find_bit({0, kPageBytes}, false) == kPageBytes)) page.reset();
  }
}

i64 AddressSet::find_byte(ByteInterval range, bool is_member) const {
  for (i64 start = range.begin & -kPageBytes; start < range.end; start += kPageBytes) {
    const ByteInterval part{std::max<i64>(range.begin - start, 0),
                            std::min(range.end - start, kPageBytes)};
    const auto entry = pages_.find(start);
    const bool has_page = entry != pages_.end();
    const i64 offset = has_page && entry->second ? entry->second->find_bit(part, is_member)
                       : has_page == is_member   ? part.begin
                                                 : part.end;
    if (offset < part.end) return start + offset;
  }
  return range.end;
}

std::vector<ByteInterval> AddressSet::list_gaps(ByteInterval range) const {
  std::vector<ByteInterval> gaps;
  while ((range.begin = find_byte(range, false)) < range.end) {
    gaps.push_back({range.begin, find_byte(range, true)});
    range.begin = gaps.back().end;
  }
  return gaps;
}

}  // namespace wg
