// A permutation of 0 .. count-1 with no table: a Feistel network with cycle walking.
inline int64_t permute_index(uint64_t seed, int64_t index, int64_t count, bool is_inverse = false) {
  int half_bits = 0;
  while ((count - 1) >> (2 * half_bits) != 0) ++half_bits;
  const uint64_t mask = (1ULL << half_bits) - 1;
  uint64_t value = index;
  do {
    uint64_t halves[2] = {value & mask, value >> half_bits};
    for (int step = 0; step < 4; ++step) {
      const int round = is_inverse ? 3 - step : step;
      halves[round % 2] ^= hash_index(seed * 4 + round, halves[1 - round % 2]) & mask;
    }
    value = halves[1] << half_bits | halves[0];
  } while (value >= uint64_t(count));
  return int64_t(value);
}

// Permutes each group of `window` consecutive indices separately.
inline int64_t permute_in_window(uint64_t seed, int64_t index, int64_t count, int64_t window) {
  const int64_t first = index / window * window;
  return first + permute_index(seed + first, index - first, std::min(window, count - first));
}

// The successor of `index` in a shuffled linked list, which ends in -1. A ring returns to 0.
inline int64_t get_next_list_index(uint64_t seed, int64_t index, int64_t count, bool is_ring) {
  const int64_t position = permute_index(seed, index, count, true);
  const int64_t next = permute_index(seed, (position + 1) % count, count);
  return next == 0 && !is_ring ? -1 : next;
}

inline int64_t get_ragged_length(int64_t row, int64_t max_length) {
  return row == 0 ? max_length : max_length - int64_t(hash_index(0, row) % (max_length / 2 + 1));
}
