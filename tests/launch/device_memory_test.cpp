#include "launch/captured/device_memory.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <ranges>
#include <set>

#include "base/error.hpp"
#include "launch/captured/capture_launch.hpp"
#include "launch/contents.hpp"

namespace wg {
namespace {

using enum AllocationKind;

std::vector<u8> encode_pointer(u64 address) {
  return std::bit_cast<std::array<u8, 8>>(address) | std::ranges::to<std::vector>();
}

Launch capture_pointers(const DeviceMemory& memory, const std::vector<u64>& pointers,
                        const CaptureOptions& options = {}) {
  KernelCall call;
  for (const u64 pointer : pointers) call.parameters.push_back(encode_pointer(pointer));
  return capture_launch(call, {}, memory, options);
}

u8 read_snapshot_byte(const Launch& launch, int array) {
  std::array<u8, 1> byte{};
  read_captured_contents(launch, array, 0, byte);
  return byte[0];
}

TEST(DeviceMemory, AnOverrunIdentifiesItsOwnAllocation) {
  DeviceMemory memory;
  const DeviceAllocation* first = memory.allocate_linear(device, 1000);
  const DeviceAllocation* second = memory.allocate_linear(device, 1000);
  EXPECT_TRUE(is_device_address(first->address));
  EXPECT_EQ(first->address % 512, 0);
  EXPECT_EQ(memory.find_allocation(first->address + (8LL << 30)), first);
  EXPECT_EQ(memory.find_allocation(second->address - (8LL << 30)), second);
  EXPECT_EQ(memory.find_allocation(0), nullptr);
  EXPECT_EQ(memory.find_allocation(reinterpret_cast<u64>(&memory)), nullptr);
  EXPECT_THROW(memory.fill_range(first->address + 1, 1000, 0), Error);
}

TEST(DeviceMemory, AFreedAllocationIsRememberedAndItsCapacityReturns) {
  DeviceMemory memory(1000);
  const DeviceAllocation* first = memory.allocate_linear(device, 1000);
  EXPECT_EQ(memory.allocate_linear(device, 1), nullptr);
  memory.free_allocation(first->id);
  EXPECT_NE(memory.allocate_linear(device, 1000)->address, first->address);
  EXPECT_TRUE(memory.find_allocation(first->address)->is_freed);
  EXPECT_THROW(static_cast<void>(memory.get_range(first->address, 1)), Error);
}

TEST(DeviceMemory, AddressesAreReusedOnlyWhenTheyRunOut) {
  DeviceMemory memory;
  std::set<u64> addresses;
  for (int round = 0; round < 20'000; ++round) {
    const DeviceAllocation* allocation = memory.allocate_linear(device, 4LL << 30);
    ASSERT_NE(allocation, nullptr) << round;
    ASSERT_EQ(memory.find_allocation(allocation->address), allocation);
    ASSERT_TRUE(addresses.insert(allocation->address).second || round > 5000);
    memory.free_allocation(allocation->id);
  }
}

TEST(DeviceMemory, AnImpossibleSizeIsRefused) {
  DeviceMemory memory;
  EXPECT_EQ(memory.allocate_linear(device, -1), nullptr);
  EXPECT_EQ(memory.allocate_pitched({4, 1LL << 40, 1LL << 40}, 512), nullptr);
  EXPECT_EQ(memory.register_host_range(kDeviceAddressBegin, 16), nullptr);
  EXPECT_NE(memory.register_host_range(0x500010, 100), nullptr);
  EXPECT_EQ(memory.register_host_range(0x500000, 17), nullptr);
}

TEST(DeviceMemory, ManagedMemoryIsSharedThroughTheFile) {
  DeviceMemory memory;
  const DeviceAllocation* allocation = memory.allocate_linear(managed, 100);
  auto* host = static_cast<u8*>(mmap(nullptr, 100, PROT_READ | PROT_WRITE, MAP_SHARED,
                                     memory.get_shared_descriptor(), allocation->address));
  ASSERT_NE(host, MAP_FAILED);
  host[0] = 7;
  const u64 version = memory.compute_version(allocation->id, {0, 100});
  Launch launch = capture_pointers(memory, {allocation->address});
  ASSERT_TRUE(memory.take_snapshot(launch));
  host[0] = 8;
  EXPECT_EQ(memory.get_bytes(allocation->id)[0], 8);
  EXPECT_EQ(read_snapshot_byte(launch, 0), 7);
  EXPECT_NE(memory.compute_version(allocation->id, {0, 100}), version);
  munmap(host, 100);
}

TEST(DeviceMemory, ASnapshotOutlivesWritesAndFreesWithinItsBudget) {
  DeviceMemory memory;
  const DeviceAllocation* allocation = memory.allocate_linear(device, 100);
  memory.fill_range(allocation->address, 100, 1);
  Launch first = capture_pointers(memory, {allocation->address});
  ASSERT_TRUE(memory.take_snapshot(first, 150));
  memory.fill_range(allocation->address, 100, 2);
  Launch second = capture_pointers(memory, {allocation->address});
  EXPECT_FALSE(memory.take_snapshot(second, 150));
  EXPECT_THROW(read_snapshot_byte(second, 0), Error);
  EXPECT_EQ(read_snapshot_byte(first, 0), 1);

  DeviceMemory restored(first);
  restored.fill_range(allocation->address, 1, 3);
  EXPECT_EQ(restored.get_range(allocation->address, 2)[1], 1);
  EXPECT_EQ(read_snapshot_byte(first, 0), 1);

  first.snapshot.reset();
  EXPECT_TRUE(memory.take_snapshot(second, 150));
  memory.free_allocation(allocation->id);
  EXPECT_EQ(read_snapshot_byte(second, 0), 2);
}

TEST(Capture, PointersIntoOneAllocationShareAnArray) {
  DeviceMemory memory;
  const u64 address = memory.allocate_pitched({400, 20, 3}, 512)->address;
  const Launch launch = capture_pointers(memory, {address + 512, address, 0});
  ASSERT_EQ(launch.arrays.size(), 1);
  EXPECT_EQ(launch.arrays[0].shape, (Dim3{400, 20, 3}));
  EXPECT_EQ(launch.arguments[0].bits, 512);
  EXPECT_EQ(launch.arguments[1].array, 0);
  EXPECT_EQ(launch.arguments[2].array, -1);
  EXPECT_EQ(generate_placement(launch).get_row_address(launch, 0, 1), address + 512);
}

TEST(Capture, TheRowsOfATableAreOneArrayWhosePointersCanBeRelocated) {
  DeviceMemory memory;
  const u64 table = memory.allocate_linear(device, 24)->address;
  for (int row = 0; row < 3; ++row) {
    memory.write_range(table + 8 * row,
                       encode_pointer(memory.allocate_linear(device, 100 + row)->address + 4));
  }
  Launch launch = capture_pointers(memory, {table});
  ASSERT_EQ(launch.arrays.size(), 2);
  EXPECT_EQ(launch.arrays[1].table, 0);
  EXPECT_EQ(launch.arrays[1].get_row_bytes(1), 101);
  memory.take_snapshot(launch);
  std::array<u8, 24> bytes{};
  generate_contents(launch, 0, 0, bytes,
                    [](int array, i64 row) { return 1000 * array + 100 * row; });
  EXPECT_EQ((std::bit_cast<std::array<u64, 3>>(bytes)), (std::array<u64, 3>{1004, 1104, 1204}));
  EXPECT_EQ(capture_pointers(memory, {table}, {.follows_pointers = false}).arrays.size(), 1);
}

TEST(Capture, AnyNumberOfAllocationsOfDifferentSizesFits) {
  DeviceMemory memory;
  u64 head = 0;
  for (int node = 0; node < 1000; ++node) {
    const u64 address = memory.allocate_linear(device, 8 + 8 * node)->address;
    memory.write_range(address, encode_pointer(std::exchange(head, address)));
  }
  const Launch launch = capture_pointers(memory, {head});
  EXPECT_EQ(launch.captured->translations.size(), 1000);
  for (const AddressTranslation& translation : launch.captured->translations) {
    const u64 address = memory.find_allocation(translation.begin)->address;
    ASSERT_EQ(get_real_address(launch, launch.captured->translate_address(address)), address);
  }
}

}  // namespace
}  // namespace wg
