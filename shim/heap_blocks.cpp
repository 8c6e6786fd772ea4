// Remembers the sizes of the program's heap blocks, so that a copy can be checked against its host
// buffer. A block whose entry has been overwritten is not checked. Precedes shim.cpp in one file.
#include <malloc.h>

#include <cstdint>

extern "C" {
void* __libc_malloc(size_t bytes);
void* __libc_calloc(size_t count, size_t bytes);
void* __libc_realloc(void* block, size_t bytes);
void __libc_free(void* block);
}

namespace {

using u64 = std::uint64_t;

// One word, so that it needs no lock:  | address (48 bits) | usable - requested bytes (16 bits) |
constexpr int kSlackBits = 16;
constexpr int kBlockIndexBits = 14;
u64 heap_blocks[1 << kBlockIndexBits];

u64* get_block_entry(u64 address) {
  return &heap_blocks[address * 0x9e3779b97f4a7c15 >> (64 - kBlockIndexBits)];
}

void* remember_block(void* block, size_t bytes) {
  const u64 address = reinterpret_cast<u64>(block);
  const u64 slack_bytes = malloc_usable_size(block) - bytes;
  if (block != nullptr && slack_bytes >> kSlackBits == 0)
    __atomic_store_n(get_block_entry(address), address << kSlackBits | slack_bytes,
                     __ATOMIC_RELAXED);
  return block;
}

void forget_block(void* block) {
  const u64 address = reinterpret_cast<u64>(block);
  if (__atomic_load_n(get_block_entry(address), __ATOMIC_RELAXED) >> kSlackBits == address)
    __atomic_store_n(get_block_entry(address), 0, __ATOMIC_RELAXED);
}

// 0 unless `address` is the start of a live block.
u64 find_block_bytes(u64 address) {
  const u64 entry = __atomic_load_n(get_block_entry(address), __ATOMIC_RELAXED);
  if (address == 0 || entry >> kSlackBits != address) return 0;
  return malloc_usable_size(reinterpret_cast<void*>(address)) - entry % (1 << kSlackBits);
}

}  // namespace

extern "C" {

[[gnu::weak]] void* malloc(size_t bytes) noexcept {
  return remember_block(__libc_malloc(bytes), bytes);
}

[[gnu::weak]] void* calloc(size_t count, size_t bytes) noexcept {
  return remember_block(__libc_calloc(count, bytes), count * bytes);
}

[[gnu::weak]] void* realloc(void* block, size_t bytes) noexcept {
  forget_block(block);
  return remember_block(__libc_realloc(block, bytes), bytes);
}

[[gnu::weak]] void free(void* block) noexcept {
  forget_block(block);
  __libc_free(block);
}

}  // extern "C"
