#include "emulator/access/access_cache.hpp"

#include <algorithm>
#include <limits>

#include "emulator/access/lane_transfer.hpp"

namespace wg {
namespace {

constexpr u64 kNoToken = 0;

// One AVX2 vector.
constexpr int kVectorBytes = 32;
template <class T>
using Vector [[gnu::vector_size(kVectorBytes)]] = T;

template <class Address, bool IsFull>
struct PatternTest {
  [[gnu::always_inline]] static Address read_first(const AccessCache& cache, const u32* registers) {
    return read_lane<Address>(registers + cache.address_word, IsFull ? 0 : cache.first_lane);
  }

  [[gnu::always_inline, gnu::target("avx2")]] static bool matches_pattern(const AccessCache& cache,
                                                                          const u32* registers) {
    const Address first = read_first(cache, registers);
    const u32* row = registers + cache.address_word;
    Vector<Address> differences{};
#pragma GCC unroll 8
    for (std::size_t word = 0; word < 8 * sizeof(Address); word += 8) {
      Vector<Address> values;
      Vector<Address> deltas;
      Vector<Address> active_bits;
      std::memcpy(&values, row + word, kVectorBytes);
      std::memcpy(&deltas, &cache.deltas[word], kVectorBytes);
      std::memcpy(&active_bits, &cache.active_bits[word], kVectorBytes);
      differences |= IsFull ? (values - first) ^ deltas : ((values - first) ^ deltas) & active_bits;
    }
    const auto bits = reinterpret_cast<Vector<long long>>(differences);
    return __builtin_ia32_ptestz256(bits, bits) != 0;
  }
};

struct NoTransfer {
  static void transfer_data(const AccessCache& /*cache*/, u32* /*registers*/, u8* /*data*/) {}
};

struct LaneTransfer {
  [[gnu::noinline]] static void transfer_data(const AccessCache& cache, u32* registers, u8* data) {
    transfer_lanes(registers, *cache.op, cache.mask,
                   [&](int lane, i64 offset) { return data + cache.offsets[lane] + offset; });
  }
};

// How the lanes of each vector of a register lie in memory.
enum class Layout : u8 { contiguous, uniform, scattered };

// For a whole warp, and items that fill their registers.
template <class Item, AccessKind Access, Layout Lanes>
struct VectorTransfer {
  static constexpr int kLaneCount = kVectorBytes / sizeof(Item);

  [[gnu::always_inline]] static Item load_item(const u8* data) {
    Item value;
    std::memcpy(&value, data, sizeof value);
    return value;
  }

  [[gnu::always_inline, gnu::target("avx2")]] static void transfer_vector(u32* words, u8* data,
                                                                          const i32* offsets) {
    if constexpr (Access == AccessKind::store && Lanes != Layout::contiguous) {
#pragma GCC unroll 8
      for (int lane = 0; lane < kLaneCount; ++lane)
        std::memcpy(data + offsets[lane], words + lane * sizeof(Item) / 4, sizeof(Item));
    } else {
      Vector<Item> values{};
      if constexpr (Access == AccessKind::store) {
        std::memcpy(&values, words, kVectorBytes);
      } else if constexpr (Lanes == Layout::contiguous) {
        std::memcpy(&values, data + offsets[0], kVectorBytes);
      } else if constexpr (Lanes == Layout::uniform) {
        values += load_item(data + offsets[0]);
      } else {
#pragma GCC unroll 8
        for (int lane = 0; lane < kLaneCount; ++lane)
          values[lane] = load_item(data + offsets[lane]);
      }
      std::memcpy(Access == AccessKind::store ? static_cast<void*>(data + offsets[0]) : words,
                  &values, kVectorBytes);
    }
  }

  [[gnu::always_inline, gnu::target("avx2")]] static void transfer_data(const AccessCache& cache,
                                                                        u32* registers, u8* data) {
    const Op& op = *cache.op;
    const int item_count = Lanes == Layout::contiguous ? 1 : op.item_count;
    for (int item = 0; item < item_count; ++item, data += sizeof(Item)) {
      u32* row = registers + (Access == AccessKind::load ? op.out[item] : op.in[item + 1]).word;
#pragma GCC unroll 8
      for (int lane = 0; lane < kWarpSize; lane += kLaneCount)
        transfer_vector(row + lane * sizeof(Item) / 4, data, &cache.offsets[lane]);
    }
  }
};

template <class Test, class Transfer>
[[gnu::target("avx2")]] bool try_execute(AccessCache& cache, u32* registers, u64 step) {
  const u64 value = Test::read_first(cache, registers);
  if (!cache.is_in_window(value) ||
      ((value + cache.emulated_shift) & cache.position_mask) != cache.next_position ||
      (*cache.leader_token != step + cache.leader_token_offset &&
       !Test::matches_pattern(cache, registers))) [[unlikely]]
    return false;
  cache.token = step + cache.pattern_key;
  cache.next_position += cache.stride;
  ++cache.count;
  Transfer::transfer_data(cache, registers, cache.get_host_pointer(value));
  return true;
}

template <class Test, class Transfer>
void set_handlers(AccessCache& cache) {
  cache.try_execute = try_execute<Test, Transfer>;
  cache.matches_pattern = Test::matches_pattern;
  cache.transfer_data = Transfer::transfer_data;
}

// Whether the lanes of each vector are `step` bytes apart.
bool has_lane_step(const AccessCache& cache, int item_bytes, int step) {
  const int lane_count = kVectorBytes / item_bytes;
  for (int lane = 1; lane < kWarpSize; ++lane) {
    if (lane % lane_count != 0 && cache.offsets[lane] - cache.offsets[lane - 1] != step)
      return false;
  }
  return true;
}

template <class Test, class Item>
void select_vector_transfer(AccessCache& cache) {
  using enum AccessKind;
  using enum Layout;
  const bool is_contiguous = has_lane_step(cache, sizeof(Item), sizeof(Item));
  if (cache.op->access == store) {
    (is_contiguous ? set_handlers<Test, VectorTransfer<Item, store, contiguous>>
                   : set_handlers<Test, VectorTransfer<Item, store, scattered>>)(cache);
    return;
  }
  (is_contiguous ? set_handlers<Test, VectorTransfer<Item, load, contiguous>>
   : has_lane_step(cache, sizeof(Item), 0)
       ? set_handlers<Test, VectorTransfer<Item, load, uniform>>
       : set_handlers<Test, VectorTransfer<Item, load, scattered>>)(cache);
}

template <class Address>
void select_handlers(AccessCache& cache) {
  const Op& op = *cache.op;
  if (cache.mask != ~0U) {
    using Test = PatternTest<Address, false>;
    (op.transfers_data ? set_handlers<Test, LaneTransfer> : set_handlers<Test, NoTransfer>)(cache);
    return;
  }
  using Test = PatternTest<Address, true>;
  const std::span<const Register> items(op.access == AccessKind::load ? &op.out[0] : &op.in[1],
                                        op.item_count);
  const auto is_filled = [&](Register item) { return item.bits == 8 * op.item_bytes; };
  if (!op.transfers_data) {
    set_handlers<Test, NoTransfer>(cache);
  } else if (op.access == AccessKind::atomic || !std::ranges::all_of(items, is_filled)) {
    set_handlers<Test, LaneTransfer>(cache);
  } else {
    (op.item_bytes == 4 ? select_vector_transfer<Test, u32>
                        : select_vector_transfer<Test, u64>)(cache);
  }
}

}  // namespace

void AccessCache::set_pattern(const Op& access, const AccessPattern& pattern, const u32* registers,
                              bool is_observed) {
  const i64 span = pattern.runs[pattern.run_count - 1].end - pattern.runs[0].first;
  if (!has_avx2() || (access.transfers_data && span > std::numeric_limits<i32>::max())) return;
  const Register address = access.in[0];
  first_lane = std::countr_zero(pattern.mask);
  const u64 first_value = get_lane(registers, address, first_lane);
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const bool is_active = (pattern.mask >> lane & 1) != 0;
    // The lanes of a captured launch may lie in allocations that are translated differently.
    if (is_active && get_lane(registers, address, lane) - first_value != pattern.deltas[lane])
      return;
    set_lane(deltas.data(), {0, address.bits}, lane, pattern.deltas[lane]);
    set_lane(active_bits.data(), {0, address.bits}, lane, is_active ? ~u64{0} : 0);
    offsets[lane] = static_cast<i32>(pattern.deltas[lane]);
  }
  op = &access;
  mask = pattern.mask;
  unobserved_mask = is_observed || access.polls ? 0 : mask;
  address_word = address.word;
  window_size = 0;
  pattern_key = hash_index(0, pattern.version);
  leader_token = &kNoToken;
  leader_token_offset = 1;
  (address.bits == 64 ? select_handlers<u64> : select_handlers<u32>)(*this);
}

void AccessCache::set_leader(const AccessCache& leader, i64 distance) {
  if (leader.mask != mask || leader.deltas != deltas) return;
  leader_token = &leader.token;
  leader_token_offset = leader.pattern_key - distance;
}

}  // namespace wg
