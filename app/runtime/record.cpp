#include "runtime/record.hpp"

namespace wg {

AddressRegion ProgramRecord::classify_address(u64 address) const {
  constexpr u64 kImageBegin = 0x40'0000;  // of an executable that is not position-independent
  constexpr u64 kStackReachBytes = 64 << 20;
  if (address < kImageBegin) return AddressRegion::null;
  if (is_device_address(address)) return AddressRegion::device;
  if (address < image_end) return AddressRegion::static_data;
  if (!is_host_address(address)) return AddressRegion::invalid;
  return stack_end - address < kStackReachBytes ? AddressRegion::stack : AddressRegion::heap;
}

int ProgramRecord::find_allocation(u64 address) const {
  for (const AllocationRecord& allocation : allocations | std::views::reverse) {
    if (allocation.owns_address(address)) return static_cast<int>(allocation.id);
  }
  return -1;
}

}  // namespace wg
