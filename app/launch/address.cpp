#include "launch/address.hpp"

namespace wg {

u64 get_emulated_row_address(const Launch& launch, int array, i64 row) {
  const Array& descriptor = launch.arrays[array];
  const u64 start = get_allocation_base(get_array_allocation_id(array)) + descriptor.start_bytes;
  return start + (descriptor.has_separate_rows()
                      ? (static_cast<u64>(row) << kRowShift) - (u64{1} << (kRowShift - 1))
                      : static_cast<u64>(row * descriptor.pitch_bytes));
}

ArrayLocation locate_address(const Launch& launch, u64 address) {
  const int array = get_array_index(get_allocation_id(address));
  if (array < 0 || array >= std::ssize(launch.arrays)) return {};
  const Array& descriptor = launch.arrays[array];
  const auto offset = static_cast<i64>(address - get_emulated_row_address(launch, array, 0));
  if (descriptor.has_separate_rows()) {
    const i64 row = (offset + (i64{1} << (kRowShift - 1))) >> kRowShift;
    return {array, row, offset - row * (i64{1} << kRowShift)};
  }
  const i64 row = descriptor.rank == 1 ? 0 : floor_div(offset, descriptor.pitch_bytes);
  return {array, row, offset - row * descriptor.pitch_bytes};
}

}  // namespace wg
