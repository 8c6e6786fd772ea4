// What one request costs, by the hardware's rules.
#pragma once

#include "emulator/request.hpp"

namespace wg {

constexpr int kBankCount = 32;
constexpr int kBankBytes = 4;

// Shared-memory address:  | row ... | bank (5 bits) | byte (2 bits) |
constexpr int get_bank_index(u64 address) {
  return static_cast<int>(address / kBankBytes % kBankCount);
}

// Of one request, or summed over many.
struct Cost {
  i64 requests = 0;
  i64 lanes = 0;
  i64 requested_bytes = 0;  // summed over lanes
  i64 used_bytes = 0;       // each byte once per request
  i64 sectors = 0;
  i64 min_sectors = 0;  // that could hold the used bytes
  i64 replays = 0;      // extra sector accesses by the serialised lanes of an atomic
  i64 lines = 0;
  i64 wavefronts = 0;
  i64 min_wavefronts = 0;

  bool operator==(const Cost&) const = default;
  Cost& operator+=(const Cost& other);
  [[nodiscard]] Cost scale_by(double factor) const;
  [[nodiscard]] i64 get_fetched_bytes() const { return sectors * kSectorBytes; }
  [[nodiscard]] i64 get_hardware_sectors() const {
    return sectors + replays;
  }  // as the hardware counts
};

// The wavefront in which shared memory serves each lane.
struct Wavefronts {
  int count = 0;
  int min_count = 0;
  std::array<u8, kWarpSize> by_lane{};
};
Wavefronts compute_wavefronts(const LaneAddresses& addresses, u32 mask, i64 bytes, AccessKind kind);

// All fields but wavefronts and replays, from `pattern` and its first lane's address.
Cost compute_pattern_cost(const AccessPattern& pattern, u64 first, i64 bytes, Space space);

// `pattern` must match `addresses`.
Cost compute_request_cost(const Site& site, Space space, const LaneAddresses& addresses,
                          const AccessPattern& pattern);
Cost compute_request_cost(const Site& site, Space space, const LaneAddresses& addresses, u32 mask);

}  // namespace wg
