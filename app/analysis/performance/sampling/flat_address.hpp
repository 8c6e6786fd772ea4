// The addresses of the cache models: | array index | offset in the array, with its rows adjacent |
// This is the only part of the model that depends on the emulator's addresses.
#pragma once

#include "launch/address.hpp"

namespace wg::sampling {

constexpr int kFlatArrayShift = 40;
constexpr i64 kGranuleBytes = 64;  // what L2 reads from DRAM for one sector

// `address` is in bounds. Its position within a cache line is kept.
inline u64 flatten_address(const Launch& launch, u64 address) {
  const int array = get_array_index(get_allocation_id(address));
  const Array& descriptor = launch.arrays[array];
  u64 offset = address - get_allocation_base(get_allocation_id(address));
  if (descriptor.has_separate_rows()) {
    const ArrayLocation location = locate_address(launch, address);
    offset = location.row * round_up(descriptor.start_bytes + descriptor.pitch_bytes, kLineBytes) +
             descriptor.start_bytes + location.byte;
  }
  return static_cast<u64>(array) << kFlatArrayShift | offset;
}

constexpr int get_line_array(u64 line) {
  return static_cast<int>(line * kLineBytes >> kFlatArrayShift);
}

// The cache lines from `first` to `last`.
struct LineRange {
  u64 first = ~u64{0};
  u64 last = 0;

  void add_line(u64 line) {
    first = std::min(first, line);
    last = std::max(last, line);
  }
  [[nodiscard]] double count_lines() const {
    return first > last ? 0 : static_cast<double>(last - first + 1);
  }
};

}  // namespace wg::sampling
