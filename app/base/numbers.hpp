// Integer helpers, and the seeded pseudo-random functions behind every generated value.
#pragma once

#include <cstdint>

namespace wg {

using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

constexpr i64 ceil_div(i64 a, i64 b) { return (a + b - 1) / b; }
constexpr i64 round_up(i64 a, i64 multiple) { return ceil_div(a, multiple) * multiple; }
constexpr i64 floor_div(i64 a, i64 b) { return a / b - (a % b < 0 ? 1 : 0); }

constexpr double compute_ratio(i64 a, i64 b) {
  return b == 0 ? 0 : static_cast<double>(a) / static_cast<double>(b);
}

// A 64-bit hash that depends only on `seed` and `index`.
constexpr u64 hash_index(u64 seed, u64 index) {
  u64 bits = (index + 1) * 0x9e3779b97f4a7c15 + seed * 0xd1342543de82ef95;
  bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
  bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
  return bits ^ (bits >> 32);
}

// A seeded permutation of 0 .. count-1 that needs no table, and its inverse.
i64 permute_index(u64 seed, i64 index, i64 count);
i64 unpermute_index(u64 seed, i64 value, i64 count);

}  // namespace wg
