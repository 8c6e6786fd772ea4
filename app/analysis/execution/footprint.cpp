#include "analysis/execution/footprint.hpp"

#include <algorithm>
#include <ranges>

#include "launch/lanes.hpp"

namespace wg {
namespace {

void extend_range(ByteRange& range, ByteRange other) {
  if (other.is_empty()) return;
  range = range.is_empty()
              ? other
              : ByteRange{std::min(range.begin, other.begin), std::max(range.end, other.end)};
}

void set_bits(std::span<u64> words, u64 first, u64 last) {
  const u64 head = ~u64{0} << first % 64;
  const u64 tail = ~u64{0} >> (63 - last % 64);
  if (first / 64 == last / 64) {
    words[first / 64] |= head & tail;
    return;
  }
  words[first / 64] |= head;
  for (u64 word = first / 64 + 1; word < last / 64; ++word) words[word] = ~u64{0};
  words[last / 64] |= tail;
}

}  // namespace

Footprint::Footprint(const Launch& launch, const AllocationSet& compared_arrays)
    : launch_(launch), compared_arrays_(compared_arrays) {
  for (const CapturedArray& array : launch.captured->arrays)
    ranges_.emplace_back(array.allocations.size());
}

Footprint::Page& Footprint::get_page(u64 page_index) {
  auto& [recent_index, page] = recent_pages_[page_index * 0x9e3779b97f4a7c15 >> 54];
  if (std::exchange(recent_index, page_index) != page_index) page = &pages_[page_index];
  return *page;
}

// The range is in one allocation, apart from the unused bytes of a merged load.
void Footprint::add_range(u64 begin, u64 end, AccessKind access) {
  const AllocationId id = get_allocation_id(begin);
  const int array = get_array_index(id);
  if (array < 0) return;
  const Array& descriptor = launch_.arrays[array];
  const ArrayLocation location =
      descriptor.has_separate_rows()
          ? locate_address(launch_, begin)
          : ArrayLocation{
                array, 0,
                static_cast<i64>(begin - get_allocation_base(id)) - descriptor.start_bytes};
  for (const int direction : {0, 1}) {
    if (access == (direction == 0 ? AccessKind::store : AccessKind::load)) continue;
    if (!ranges_[array].empty()) {
      extend_range(ranges_[array][location.row][direction],
                   {location.byte, location.byte + static_cast<i64>(end - begin)});
    }
    for (u64 first = begin; compared_arrays_[id] && first < end;) {
      const u64 last = std::min(end - 1, first | (kPageBytes - 1));
      set_bits(get_page(first / kPageBytes)[direction], first % kPageBytes, last % kPageBytes);
      first = last + 1;
    }
  }
}

void Footprint::handle_batch(const RequestBatch& batch) {
  if (batch.space == Space::shared || batch.space == Space::local) return;
  const AccessKind access = batch.op.access;
  const AccessPattern& pattern = batch.pattern;
  if (batch.dropped_lanes != 0) {
    for_each_lane(pattern.mask & ~batch.dropped_lanes, [&](int lane) {
      const u64 address = batch.first + pattern.deltas[lane];
      add_range(address, address + u64{batch.op.item_bytes} * batch.op.item_count, access);
    });
    return;
  }
  const AllocationId id = get_allocation_id(batch.first);
  const auto [lowest, highest] =
      std::minmax({batch.first, batch.get_first_address(batch.count - 1)});
  const u64 begin = lowest + pattern.runs[0].first;
  const u64 end = highest + pattern.runs[pattern.run_count - 1].end;
  if (!compared_arrays_[id] && get_allocation_id(begin) == get_allocation_id(end) &&
      !launch_.arrays[get_array_index(id)].has_separate_rows()) {
    add_range(begin, end, access);
    return;
  }
  batch.for_each_range(1, [&](u64 first, u64 last_end) { add_range(first, last_end, access); });
}

bool Footprint::has_conflict(std::span<const Footprint* const> footprints) {
  std::unordered_map<u64, std::vector<const Page*>> pages;
  for (const Footprint* footprint : footprints) {
    for (const auto& [page_index, page] : footprint->pages_) {
      std::vector<const Page*>& earlier_pages = pages[page_index];
      for (const Page* earlier : earlier_pages) {
        const auto& [read, written] = page;
        const auto& [earlier_read, earlier_written] = *earlier;
        u64 conflicts = 0;
        for (std::size_t word = 0; word < read.size(); ++word) {
          conflicts |= (written[word] & (earlier_read[word] | earlier_written[word])) |
                       (read[word] & earlier_written[word]);
        }
        if (conflicts != 0) return true;
      }
      earlier_pages.push_back(&page);
    }
  }
  return false;
}

std::vector<AllocationUse> Footprint::collect_uses(std::span<const Footprint* const> footprints) {
  std::vector<AllocationUse> uses;
  const auto& arrays = footprints.front()->launch_.captured->arrays;
  for (const auto& [array, captured] : std::views::enumerate(arrays)) {
    for (const auto& [row, allocation] : std::views::enumerate(captured.allocations)) {
      AllocationUse use{allocation.id};
      for (const Footprint* footprint : footprints) {
        extend_range(use.read, footprint->ranges_[array][row][0]);
        extend_range(use.written, footprint->ranges_[array][row][1]);
      }
      use.read = {std::max<i64>(use.read.begin, 0), std::min(use.read.end, allocation.bytes)};
      if (!use.read.is_empty() || !use.written.is_empty()) uses.push_back(use);
    }
  }
  std::ranges::sort(uses, {}, &AllocationUse::id);
  return uses;
}

}  // namespace wg
