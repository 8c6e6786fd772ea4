#include "emulator/device_heap.hpp"

#include <algorithm>
#include <cstring>

#include "ptx/symbols.hpp"

namespace wg {
namespace {

constexpr i64 kNextGranuleOffset = 0;
constexpr i64 kUsedBytesOffset = 8;
constexpr i64 kStatesOffset = 16;

// The states from 1 to 16 are the number of valid bytes in a granule of data.
constexpr u8 kUnused = 0;
constexpr u8 kHeader = 0x80;
constexpr u8 kFreedHeader = 0x81;
constexpr u8 kFreedData = 0x82;

bool is_data(u8 state) { return state > kUnused && state <= DeviceHeap::kGranuleBytes; }

}  // namespace

DeviceHeap::DeviceHeap(i64 variable_bytes, ByteAccessor get_byte)
    : limit_bytes_(variable_bytes / ptx::kHeapSizeFactor),
      granule_count_((variable_bytes - limit_bytes_) / kGranuleBytes),
      get_byte_(get_byte) {}

u8 DeviceHeap::get_state(i64 granule) const {
  return granule < 0 || granule >= granule_count_
             ? kUnused
             : *get_byte_(kStatesOffset + granule, PageAccess::read);
}

void DeviceHeap::set_state(i64 granule, u8 state) {
  *get_byte_(kStatesOffset + granule, PageAccess::write) = state;
}

i64 DeviceHeap::read_counter(i64 offset) const {
  i64 value = 0;
  std::memcpy(&value, get_byte_(offset, PageAccess::read), sizeof value);
  // A kernel that overruns a block may have overwritten it.
  return std::clamp<i64>(value, 0, limit_bytes_);
}

void DeviceHeap::write_counter(i64 offset, i64 value) {
  std::memcpy(get_byte_(offset, PageAccess::write), &value, sizeof value);
}

// Next fit.
std::optional<i64> DeviceHeap::allocate_block(u64 bytes, i64 alignment) {
  const i64 used_bytes = read_counter(kUsedBytesOffset);
  if (bytes > static_cast<u64>(limit_bytes_)) return std::nullopt;
  const i64 count = 1 + ceil_div(static_cast<i64>(bytes), kGranuleBytes);
  if (used_bytes + count * kGranuleBytes > limit_bytes_) return std::nullopt;
  const i64 start = read_counter(kNextGranuleOffset);
  i64 free_count = 0;
  for (i64 step = 0; step < granule_count_ + count; ++step) {
    const i64 granule = (start + step) % granule_count_;
    if (granule == 0) free_count = 0;
    const u8 state = get_state(granule);
    free_count = state == kHeader || is_data(state) ? 0 : free_count + 1;
    const i64 header = granule + 1 - count;
    const i64 offset = limit_bytes_ + (header + 1) * kGranuleBytes;
    if (free_count < count || offset % alignment != 0) continue;
    set_state(header, kHeader);
    for (i64 index = 1; index < count; ++index)
      set_state(header + index, std::min<u64>(bytes - (index - 1) * kGranuleBytes, kGranuleBytes));
    write_counter(kNextGranuleOffset, granule + 1);
    write_counter(kUsedBytesOffset, used_bytes + count * kGranuleBytes);
    return offset;
  }
  return std::nullopt;
}

std::optional<DeviceHeap::Error> DeviceHeap::free_block(u64 offset) {
  const u64 data_offset = offset - limit_bytes_;
  if (data_offset % kGranuleBytes != 0) return Error::out_of_bounds;
  const i64 header = static_cast<i64>(data_offset / kGranuleBytes) - 1;
  if (get_state(header) == kFreedHeader) return Error::freed;
  if (get_state(header) != kHeader) return Error::out_of_bounds;
  set_state(header, kFreedHeader);
  i64 end = header + 1;
  for (; is_data(get_state(end)); ++end) set_state(end, kFreedData);
  write_counter(kUsedBytesOffset, read_counter(kUsedBytesOffset) - (end - header) * kGranuleBytes);
  return std::nullopt;
}

std::optional<DeviceHeap::Error> DeviceHeap::check_access(i64 offset, i64 bytes) const {
  for (const i64 byte : {offset, offset + bytes - 1}) {
    const u8 state = get_state(floor_div(byte - limit_bytes_, kGranuleBytes));
    if (state == kFreedData) return Error::freed;
    if (!is_data(state) || byte % kGranuleBytes >= state) return Error::out_of_bounds;
  }
  return std::nullopt;
}

}  // namespace wg
