#include "base/numbers.hpp"

#include <bit>

namespace wg {
namespace {

// A Feistel network permutes the range up to the next power of four; a result of `count` or more is
// permuted again (cycle walking).
i64 apply_feistel_network(u64 seed, i64 index, i64 count, bool inverse) {
  constexpr int kRounds = 4;
  const int half_bits = (std::bit_width(static_cast<u64>(count - 1)) + 1) / 2;
  const u64 mask = (u64{1} << half_bits) - 1;
  u64 value = index;
  do {
    u64 halves[2] = {value & mask, value >> half_bits};
    for (int step = 0; step < kRounds; ++step) {
      const int round = inverse ? kRounds - 1 - step : step;
      halves[round % 2] ^= hash_index(seed * kRounds + round, halves[1 - round % 2]) & mask;
    }
    value = halves[1] << half_bits | halves[0];
  } while (value >= static_cast<u64>(count));
  return static_cast<i64>(value);
}

}  // namespace

i64 permute_index(u64 seed, i64 index, i64 count) {
  return apply_feistel_network(seed, index, count, false);
}
i64 unpermute_index(u64 seed, i64 value, i64 count) {
  return apply_feistel_network(seed, value, count, true);
}

}  // namespace wg
