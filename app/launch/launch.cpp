#include "launch/launch.hpp"

#include <cstring>

#include "launch/captured/captured_memory.hpp"

namespace wg {

int Launch::find_array(std::string_view name) const {
  // A pointer table has the same name as its data array, which comes after it.
  for (auto i = static_cast<int>(arrays.size()) - 1; i >= 0; --i) {
    if (arrays[i].name == name) return i;
  }
  return -1;
}

std::vector<std::vector<u8>> pack_parameters(const Launch& launch, const RowAddress& address) {
  std::vector<std::vector<u8>> parameters;
  parameters.reserve(launch.parameter_bytes.size());
  for (const i64 bytes : launch.parameter_bytes) parameters.emplace_back(bytes);
  for (const Argument& argument : launch.arguments) {
    const u64 bits = (argument.array >= 0 ? address(argument.array, 0) : 0) + argument.bits;
    std::memcpy(parameters[argument.parameter].data() + argument.offset_bytes, &bits,
                argument.bytes);
  }
  return parameters;
}

u64 Placement::get_row_address(const Launch& launch, int array, i64 row) const {
  const Array& descriptor = launch.arrays[array];
  if (descriptor.has_separate_rows() && row >= 0 && row < descriptor.get_row_count()) {
    return bases[array][row] + descriptor.start_bytes;
  }
  return bases[array][0] + descriptor.start_bytes + row * descriptor.pitch_bytes;
}

Placement generate_placement(const Launch& launch) {
  constexpr i64 kAllocationAlignment = 512;
  Placement placement;
  u64 next_address = 0x7f00'0000'0000;
  for (const Array& array : launch.arrays) {
    auto& bases =
        placement.bases.emplace_back(array.has_separate_rows() ? array.get_row_count() : 1);
    if (array.space == Space::shared) continue;
    if (const auto index = static_cast<int>(placement.bases.size()) - 1;
        is_captured_array(launch, index)) {
      for (i64 row = 0; row < std::ssize(bases); ++row)
        bases[row] = get_row_pointer(launch, index, row) - array.start_bytes;
      continue;
    }
    for (i64 allocation_index = 0; allocation_index < std::ssize(bases); ++allocation_index) {
      const i64 row = get_allocated_row(array, allocation_index);
      bases[row] = next_address;
      const i64 bytes =
          array.has_separate_rows() ? array.get_row_bytes(row) : array.get_storage_bytes();
      next_address += round_up(array.start_bytes + bytes, kAllocationAlignment);
    }
  }
  return placement;
}

}  // namespace wg
