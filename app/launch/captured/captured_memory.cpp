#include "launch/captured/captured_memory.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"

namespace wg {
namespace {

// For an array with no separate rows, the row is 0.
ArrayLocation locate_in_allocation(const Launch& launch, u64 emulated_address) {
  const ArrayLocation location = locate_address(launch, emulated_address);
  if (location.array < 0 || launch.arrays[location.array].has_separate_rows()) return location;
  return {location.array, 0,
          location.row * launch.arrays[location.array].pitch_bytes + location.byte};
}

}  // namespace

const AddressTranslation* CapturedMemory::find_translation(u64 real_address) const {
  const auto found =
      std::ranges::upper_bound(translations, real_address, {}, &AddressTranslation::end);
  return found != translations.end() && found->begin <= real_address ? &*found : nullptr;
}

u64 CapturedMemory::translate_address(u64 real_address) const {
  const AddressTranslation* translation = find_translation(real_address);
  return real_address + (translation != nullptr ? translation->shift : 0);
}

bool is_captured_array(const Launch& launch, int array) {
  return launch.captured && array >= 0 && array < std::ssize(launch.captured->arrays) &&
         !launch.captured->arrays[array].allocations.empty();
}

u64 get_row_pointer(const Launch& launch, int array, i64 row) {
  const u64 address = get_emulated_row_address(launch, array, row);
  return launch.captured ? get_real_address(launch, address) : address;
}

const DeviceAllocation* find_captured_allocation(const Launch& launch, u64 emulated_address) {
  if (!launch.captured) return nullptr;
  const ArrayLocation location = locate_in_allocation(launch, emulated_address);
  if (!is_captured_array(launch, location.array)) return nullptr;
  const auto& allocations = launch.captured->arrays[location.array].allocations;
  return location.row >= 0 && location.row < std::ssize(allocations) ? &allocations[location.row]
                                                                     : nullptr;
}

u64 get_real_address(const Launch& launch, u64 emulated_address) {
  const DeviceAllocation* allocation = find_captured_allocation(launch, emulated_address);
  return allocation != nullptr
             ? allocation->address + locate_in_allocation(launch, emulated_address).byte
             : emulated_address;
}

const MemorySnapshot& get_snapshot(const Launch& launch) {
  if (launch.snapshot) return *launch.snapshot;
  throw_error(ErrorKind::limit,
              "the contents of memory before this launch were not kept, so it cannot be run again");
}

void read_captured_contents(const Launch& launch, int array, i64 offset, std::span<u8> bytes) {
  const auto& contents = get_snapshot(launch).contents[array];
  const auto& allocations = launch.captured->arrays[array].allocations;
  const i64 pitch_bytes = launch.arrays[array].pitch_bytes;
  const i64 end = offset + std::ssize(bytes);
  for (i64 row = allocations.size() == 1 ? 0 : offset / pitch_bytes;
       row < std::ssize(allocations) && row * pitch_bytes < end; ++row) {
    const i64 start = row * pitch_bytes;
    const i64 first = std::max(start, offset);
    const i64 count = std::min(start + allocations[row].bytes, end) - first;
    if (count > 0 && contents[row] != nullptr)
      std::memcpy(&bytes[first - offset], contents[row].get() + (first - start), count);
  }
}

void relocate_pointers(const Launch& launch, int array, i64 offset, std::span<u8> bytes,
                       const RowAddress& address) {
  if (launch.captured->arrays[array].pointees.empty()) return;
  const auto first = static_cast<u64>(launch.arrays[array].start_bytes + offset);
  for (u64 index = -first % 8; index + 8 <= bytes.size(); index += 8) {
    u64 value = 0;
    std::memcpy(&value, &bytes[index], 8);
    const AddressTranslation* translation = launch.captured->find_translation(value);
    if (translation == nullptr) continue;
    const u64 emulated_address = value + translation->shift;
    if (!find_captured_allocation(launch, emulated_address)->is_plausible_pointer(value)) continue;
    const ArrayLocation location = locate_in_allocation(launch, emulated_address);
    value = address(location.array, location.row) + location.byte;
    std::memcpy(&bytes[index], &value, 8);
  }
}

}  // namespace wg
