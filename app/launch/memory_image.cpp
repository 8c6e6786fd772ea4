#include "launch/memory_image.hpp"

#include <cstring>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "launch/captured/captured_memory.hpp"
#include "launch/contents.hpp"

namespace wg {
namespace {

// The first thread to store wins; concurrent threads create identical objects.
template <class T>
T* publish_once(std::atomic<T*>& slot, std::unique_ptr<T> created) {
  T* existing = nullptr;
  return slot.compare_exchange_strong(existing, created.get()) ? created.release() : existing;
}

}  // namespace

MemoryImage::~MemoryImage() {
  for (const Entry& entry : entries_) {
    for (const auto& slot : entry.page_tables) {
      const std::unique_ptr<PageTable> page_table(slot.load());
      if (!page_table) continue;
      for (const auto& page : *page_table) delete page.load();
    }
  }
}

MemoryImage MemoryImage::create_fork(std::shared_ptr<const MemoryImage> base) {
  MemoryImage fork;
  fork.entries_.reserve(base->entries_.size());
  for (const Entry& entry : base->entries_) fork.add_allocation(entry.allocation);
  fork.base_ = std::move(base);
  return fork;
}

AllocationId MemoryImage::add_allocation(Allocation allocation) {
  const AllocationId id = get_array_allocation_id(static_cast<int>(entries_.size()));
  if (id >= kAllocationIdCount)
    throw_error(ErrorKind::limit, "a launch is limited to {} allocations", entries_.size());
  const i64 table_count = allocation.rows.empty() ? ceil_div(allocation.bytes + kPageAlignment,
                                                             kPageBytes * kPagesPerTable)
                                                  : 0;
  entries_.push_back({std::move(allocation), std::vector<std::atomic<PageTable*>>(table_count)});
  return id;
}

MemoryImage::Page* MemoryImage::find_inherited_page(AllocationId id, i64 page_index) const {
  const int index = get_array_index(id);
  for (const MemoryImage* image = base_.get();
       image != nullptr && index < std::ssize(image->entries_); image = image->base_.get()) {
    if (Page* page = image->entries_[index].find_page(page_index)) return page;
  }
  return nullptr;
}

// An inherited page is never entered in this image's tables, so `get_segment` needs no test of
// ownership before a write.
MemoryImage::Page* MemoryImage::handle_page_miss(AllocationId id, i64 page_index,
                                                 PageAccess access) {
  Page* inherited = find_inherited_page(id, page_index);
  if (inherited != nullptr && access == PageAccess::read) return inherited;
  if (++std::atomic_ref(page_count_) > limits::kMaxTouchedBytes / kPageBytes) {
    throw_error(
        ErrorKind::limit,
        "the kernel's addresses and branches depend on over 4 GiB of data, the limit; use a "
        "smaller size");
  }
  Entry& entry = entries_[get_array_index(id)];
  auto& slot = entry.page_tables[page_index / kPagesPerTable];
  PageTable* page_table = slot.load();
  if (page_table == nullptr) page_table = publish_once(slot, std::make_unique<PageTable>());

  auto page = inherited != nullptr ? std::make_unique<Page>(*inherited) : std::make_unique<Page>();
  if (inherited == nullptr) {
    const i64 offset = page_index * kPageBytes - entry.allocation.misalignment_bytes;
    const i64 skipped_bytes = std::max<i64>(-offset, 0);
    entry.allocation.source(offset + skipped_bytes, std::span(*page).subspan(skipped_bytes));
  }
  return publish_once((*page_table)[page_index % kPagesPerTable], std::move(page));
}

MemoryImage::Segment MemoryImage::get_segment(AllocationId id, i64 offset, PageAccess access) {
  const Entry& entry = entries_[get_array_index(id)];
  const Allocation& allocation = entry.allocation;
  if (!allocation.rows.empty()) {
    const i64 row = allocation.rows.size() == 1 ? 0 : offset / allocation.row_pitch_bytes;
    return {allocation.rows[row], row * allocation.row_pitch_bytes,
            (row + 1) * allocation.row_pitch_bytes};
  }
  const i64 page_index = (offset + allocation.misalignment_bytes) / kPageBytes;
  const i64 begin = page_index * kPageBytes - allocation.misalignment_bytes;
  if (Page* page = entry.find_page(page_index)) return {page->data(), begin, begin + kPageBytes};
  Page* page = handle_page_miss(id, page_index, access);
  return {page->data(), begin, begin + kPageBytes, page == entry.find_page(page_index)};
}

void MemoryImage::read_bytes(AllocationId id, i64 offset, std::span<u8> destination) {
  while (!destination.empty()) {
    const Segment segment = get_segment(id, offset, PageAccess::read);
    const i64 count = std::min(segment.end - offset, std::ssize(destination));
    std::memcpy(destination.data(), segment.data + (offset - segment.begin), count);
    destination = destination.subspan(count);
    offset += count;
  }
}

Allocation make_initial_allocation(const Launch& launch, int array) {
  const auto fill_page = [&launch, array](i64 offset, std::span<u8> bytes) {
    if (launch.arrays[array].contents.kind == Contents::Kind::captured) {
      read_captured_contents(launch, array, offset, bytes);
      return;
    }
    generate_contents(launch, array, offset, bytes,
                      [&](int target, i64 row) { return get_row_pointer(launch, target, row); });
  };
  return {.bytes = launch.arrays[array].get_storage_bytes(),
          .misalignment_bytes = launch.arrays[array].start_bytes % MemoryImage::kPageAlignment,
          .source = fill_page};
}

std::shared_ptr<const MemoryImage> create_initial_memory(const Launch& launch) {
  auto image = std::make_shared<MemoryImage>();
  for (int array = 0; array < std::ssize(launch.arrays); ++array)
    image->add_allocation(make_initial_allocation(launch, array));
  return image;
}

}  // namespace wg
