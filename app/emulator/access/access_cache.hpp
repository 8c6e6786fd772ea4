// An inline cache for one memory instruction. Most instructions repeat one pattern of addresses
// relative to the first lane's. While the address register matches the pattern and lies in a
// window that is known to be in bounds, a request needs no other check, and its data moves by a
// function that was chosen for the pattern: one copy or one broadcast for each eight lanes.
#pragma once

#include "emulator/access/request_batch.hpp"

namespace wg {

struct alignas(64) AccessCache {
  static constexpr u64 kNoPosition = ~u64{0};

  // Executes a request if it matches the pattern and the window, and continues the batch.
  // Otherwise returns false and does nothing. `step` counts operations, and is consecutive only
  // while the same lanes run without interruption.
  bool (*try_execute)(AccessCache& cache, u32* registers, u64 step) = nullptr;
  const Op* op = nullptr;
  u32 unobserved_mask = 0;  // `mask`, or 0 if `try_execute` must not be used
  u32 address_word = 0;

  // The window: values of the first lane's register, and what to add to one for its addresses.
  u64 window_begin = 0;
  u64 window_size = 0;
  u64 emulated_shift = 0;
  u64 host_shift = 0;
  const std::uintptr_t* host_base = nullptr;  // added to the host address; it moves with the block

  // The batch that has not been reported. A position is an emulated address & `position_mask`.
  u64 position_mask = 0;
  u64 next_position = kNoPosition;
  i64 stride = 0;
  i64 count = 0;
  u64 first = 0;
  Space space = Space::global;
  bool is_listed = false;  // among the caches whose batches the executor reports at a block's end

  // An unrolled loop uses one address register many times, and only the first use needs to compare
  // it with the pattern. A match leaves a token, which names the step and the pattern.
  u64 token = 0;
  u64 pattern_key = 0;
  const u64* leader_token = nullptr;
  u64 leader_token_offset = 0;  // the leader's token is `step` plus this if it has just matched

  // The two halves of `try_execute`, less the window and the batch.
  bool (*matches_pattern)(const AccessCache& cache, const u32* registers) = nullptr;
  void (*transfer_data)(const AccessCache& cache, u32* registers, u8* data) = nullptr;

  u32 mask = 0;  // 0 if there is no pattern
  int first_lane = 0;
  alignas(64) std::array<i32, kWarpSize> offsets{};  // if `op` transfers data
  // Rows in the layout of the address register.
  std::array<u32, std::size_t{2} * kWarpSize> deltas{};
  std::array<u32, std::size_t{2} * kWarpSize> active_bits{};

  // Caches the request of `access` that is in `registers`, and whose emulated addresses have
  // `pattern`, with an empty window. Does nothing if that request cannot be cached.
  void set_pattern(const Op& access, const AccessPattern& pattern, const u32* registers,
                   bool is_observed);
  // `leader` is the cache of the access `distance` operations earlier in the same straight line of
  // code, with no write to the address register since.
  void set_leader(const AccessCache& leader, i64 distance);
  void clear_pattern() { mask = unobserved_mask = 0; }

  [[nodiscard]] bool is_in_window(u64 value) const { return value - window_begin < window_size; }
  [[nodiscard]] u8* get_host_pointer(u64 value) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<u8*>(*host_base + host_shift + value);
  }
};

}  // namespace wg
