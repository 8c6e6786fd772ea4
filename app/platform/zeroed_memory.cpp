#include "platform/zeroed_memory.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

namespace wg {

std::shared_ptr<u8> allocate_zeroed(i64 bytes) {
  constexpr i64 kCacheLineBytes = 64;
  constexpr i64 kMinMappedBytes = 1 << 20;
  if (bytes < kMinMappedBytes) {
    const i64 capacity = round_up(bytes + 1, kCacheLineBytes);
    void* block = std::aligned_alloc(kCacheLineBytes, capacity);
    if (block == nullptr) return nullptr;
    return {static_cast<u8*>(std::memset(block, 0, capacity)), [](u8* data) { std::free(data); }};
  }
  void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  // With 4 KiB pages, the page faults take longer than emulating a kernel that fills the block.
  madvise(mapping, bytes, MADV_HUGEPAGE);
  return {static_cast<u8*>(mapping), [bytes](u8* data) { munmap(data, bytes); }};
}

}  // namespace wg
