// Allocation IDs, pages on first access, and copy-on-write forks.
#include "launch/memory_image.hpp"

#include "support/support.hpp"

namespace wg::test {
namespace {

constexpr i64 kPageBytes = MemoryImage::kPageBytes;

// Byte i is i % 251. `generated_pages` counts the calls of the source.
Allocation make_allocation(int& generated_pages, i64 misalignment_bytes = 0) {
  return {.bytes = i64{1} << 30,
          .misalignment_bytes = misalignment_bytes,
          .source = [&generated_pages](i64 offset, std::span<u8> bytes) {
            ++generated_pages;
            for (u8& byte : bytes) byte = static_cast<u8>(offset++ % 251);
          }};
}

int read_byte(MemoryImage& memory, AllocationId id, i64 offset) {
  return *memory.get_pointer(id, offset, PageAccess::read);
}

void write_byte(MemoryImage& memory, AllocationId id, i64 offset, u8 value) {
  *memory.get_pointer(id, offset, PageAccess::write) = value;
}

TEST(MemoryImage, APageIsGeneratedOnceOnFirstAccess) {
  int generated_pages = 0;
  MemoryImage memory;
  const AllocationId id = memory.add_allocation(make_allocation(generated_pages));
  EXPECT_EQ(generated_pages, 0);
  EXPECT_EQ(read_byte(memory, id, 251'000'007), 7);
  write_byte(memory, id, 251'000'008, 200);
  EXPECT_EQ(read_byte(memory, id, 251'000'008), 200);
  EXPECT_EQ(generated_pages, 1);
}

TEST(MemoryImage, AReadCrossesThePagesOfAMisalignedAllocation) {
  int generated_pages = 0;
  MemoryImage memory;
  const AllocationId id = memory.add_allocation(make_allocation(generated_pages, 4));
  std::vector<u8> bytes(2 * kPageBytes);
  memory.read_bytes(id, 0, bytes);
  for (int offset = 0; offset < std::ssize(bytes); ++offset) ASSERT_EQ(bytes[offset], offset % 251);
  EXPECT_EQ(generated_pages, 3);
}

TEST(MemoryImage, ForksShareAPageUntilOneWritesIt) {
  int generated_pages = 0;
  const auto base = std::make_shared<MemoryImage>();
  const AllocationId id = base->add_allocation(make_allocation(generated_pages));
  write_byte(*base, id, 5, 100);
  MemoryImage first = MemoryImage::create_fork(base);
  MemoryImage second = MemoryImage::create_fork(base);
  EXPECT_EQ(first.get_pointer(id, 5, PageAccess::read),
            second.get_pointer(id, 5, PageAccess::read));
  write_byte(first, id, 6, 200);
  EXPECT_EQ(read_byte(first, id, 5), 100);
  EXPECT_EQ(read_byte(first, id, 6), 200);
  EXPECT_EQ(read_byte(second, id, 6), 6);
  EXPECT_EQ(generated_pages, 1);
}

TEST(MemoryImage, AForkOfAForkKeepsIdsAndSeesTheLatestWrites) {
  int generated_pages = 0;
  auto base = std::make_shared<MemoryImage>();
  const AllocationId id = base->add_allocation(make_allocation(generated_pages));
  write_byte(*base, id, 0, 100);
  write_byte(*base, id, kPageBytes, 101);
  auto child = std::make_shared<MemoryImage>(MemoryImage::create_fork(std::move(base)));
  const AllocationId added_id = child->add_allocation(make_allocation(generated_pages));
  write_byte(*child, id, 0, 102);
  write_byte(*child, added_id, 0, 103);
  MemoryImage grandchild = MemoryImage::create_fork(std::move(child));
  EXPECT_EQ(read_byte(grandchild, id, 0), 102);
  EXPECT_EQ(read_byte(grandchild, id, kPageBytes), 101);
  EXPECT_EQ(read_byte(grandchild, added_id, 0), 103);
  EXPECT_EQ(read_byte(grandchild, added_id, kPageBytes), kPageBytes % 251);
}

TEST(MemoryImage, AnAllocationBeyondTheAddressSpaceIsAnError) {
  MemoryImage memory;
  for (int id = kFirstArrayAllocationId; id < kAllocationIdCount; ++id)
    ASSERT_EQ(memory.add_allocation({}), id);
  EXPECT_EQ(get_error_message([&] { memory.add_allocation({}); }),
            "a launch is limited to 254 allocations");
}

}  // namespace
}  // namespace wg::test
