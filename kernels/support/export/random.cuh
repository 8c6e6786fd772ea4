// Each input is a function of a seed and an offset, so the inputs equal the emulator's.
inline uint64_t hash_index(uint64_t seed, uint64_t index) {
  uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15 + seed * 0xd1342543de82ef95;
  bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
  bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
  return bits ^ (bits >> 32);
}

inline double generate_float(uint64_t seed, uint64_t offset, double low = 0, double high = 1,
                             int bit_count = 24) {
  const uint64_t bits = hash_index(seed, offset) >> (64 - bit_count);
  return low + double(bits) / double(1ULL << bit_count) * (high - low);
}

inline int64_t generate_integer(uint64_t seed, uint64_t offset, double low, double high) {
  return int64_t(std::floor(generate_float(seed, offset, low, high, 48)));
}
