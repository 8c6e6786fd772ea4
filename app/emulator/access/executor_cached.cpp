// The executor's side of AccessCache: windows, batches, and requests that have an observer.
#include <algorithm>

#include "emulator/executor.hpp"
#include "emulator/lanewise.hpp"
#include "launch/captured/captured_memory.hpp"

namespace wg {
namespace {

constexpr std::uintptr_t kNoHostBase = 0;

// By how many bytes a request may move down and up. Negative if it is outside a range already.
struct Clearance {
  i64 below = i64{1} << 60;
  i64 above = i64{1} << 60;

  // The request has bytes from `first` to `last_end` that must stay between `begin` and `end`.
  void confine(u64 first, u64 last_end, u64 begin, u64 end) {
    below = std::min(below, static_cast<i64>(first - begin));
    above = std::min(above, static_cast<i64>(end - last_end));
  }
  [[nodiscard]] bool is_inside() const { return below >= 0 && above >= 0; }
};

}  // namespace

void Executor::cache_pattern(const Warp& warp, const Op& op) {
  AccessCache& cache = access_caches_[op.target];
  cache.set_pattern(op, patterns_[op.target + 1], warp.storage->registers.data(),
                    options_.observer != nullptr);
  const u32 address_word = op.in[0].word;
  const i64 max_distance = std::min(&op - plan_.ops.data(), kMaxLeaderDistance);
  for (i64 distance = 1; cache.unobserved_mask != 0 && distance <= max_distance; ++distance) {
    const Op& earlier = *(&op - distance);
    const bool is_access = earlier.kind == Op::Kind::access;
    if ((!is_access && earlier.kind != Op::Kind::compute) ||
        std::ranges::contains(earlier.out, address_word, &Register::word))
      return;
    if (is_access && earlier.target >= 0 && earlier.in[0].word == address_word &&
        access_caches_[earlier.target].op == &earlier) {
      cache.set_leader(access_caches_[earlier.target], distance);
      return;
    }
  }
}

// Returns false if the request whose first lane holds `value` fits in no window.
bool Executor::move_window(AccessCache& cache, u64 value) {
  const Op& op = *cache.op;
  const AccessPattern& pattern = patterns_[op.target + 1];
  const std::span runs(pattern.runs.data(), pattern.run_count);
  const i64 low = runs.front().first;
  const i64 high = runs.back().end;
  Clearance clearance;
  u64 first = value + op.immediate;
  if (op.shared_address) {
    first = convert_shared_to_generic(static_cast<u32>(first));
  } else if (launch_.captured && get_allocation_id(first) == 0) {
    const AddressTranslation* translation = launch_.captured->find_translation(first);
    if (translation == nullptr) return false;
    clearance.confine(first + low, first + high, translation->begin, translation->end);
    first += translation->shift;
  }
  const AllocationId id = get_allocation_id(first);
  const Bounds& bounds = bounds_[id];
  if (bounds.array == nullptr || get_allocation_id(first + low) != id ||
      get_allocation_id(first + high) != id)
    return false;
  if (bounds.bytes > 0) {
    clearance.confine(first + low, first + high, bounds.start, bounds.start + bounds.bytes);
  } else {
    const Array& array = *bounds.array;
    for (const AccessPattern::Run& run : runs) {
      const u64 address = first + run.first;
      const ArrayLocation location = locate_address(launch_, address);
      if (array.on_host || location.row < 0 || location.row >= array.get_row_count() ||
          is_freed_row(location))
        return false;
      const u64 row_begin = address - location.byte;
      clearance.confine(address, first + run.end, row_begin,
                        row_begin + array.get_row_bytes(location.row));
    }
  }
  if (!clearance.is_inside()) return false;

  u64 host_address = 0;
  if (bounds.space == Space::shared) {
    host_address = first - get_allocation_base(id);
  } else if (op.transfers_data) {
    const i64 offset = get_storage_offset(first);
    const MemoryImage::Segment segment = memory_.get_segment(id, offset, get_page_access(op));
    clearance.confine(offset + low, offset + high, segment.begin, segment.end);
    if (!clearance.is_inside() || !segment.is_stable) return false;
    host_address = reinterpret_cast<std::uintptr_t>(segment.data + (offset - segment.begin));
    block_.steps_until_check -= kPageSteps;
  }
  if (get_allocation_id(cache.first) != id) report_batch(cache);
  cache.space = bounds.space;
  cache.window_begin = value - clearance.below;
  cache.window_size = clearance.below + clearance.above + 1;
  cache.emulated_shift = first - value;
  cache.host_shift = host_address - value;
  cache.host_base = bounds.space == Space::shared ? &shared_base_ : &kNoHostBase;
  return true;
}

void Executor::report_batch(AccessCache& cache) {
  cache.next_position = AccessCache::kNoPosition;
  const i64 count = std::exchange(cache.count, 0);
  if (count == 0 || options_.batch_observer == nullptr) return;
  options_.batch_observer->handle_batch({*cache.op, cache.space, patterns_[cache.op->target + 1],
                                         cache.first, count == 1 ? 0 : cache.stride, count});
}

void Executor::report_batches() {
  for (AccessCache* cache : batching_caches_) {
    report_batch(*cache);
    cache->is_listed = false;
  }
  batching_caches_.clear();
}

void Executor::add_to_batch(AccessCache& cache, u64 first) {
  const Op& op = *cache.op;
  if ((first & cache.position_mask) != cache.next_position) {
    const bool is_shared = cache.space == Space::shared;
    if (cache.count == 1 && !is_shared) {
      cache.stride = static_cast<i64>(first - cache.first);
    } else {
      // The previous stride is the best guess for the next batch.
      report_batch(cache);
      cache.first = first;
      cache.position_mask = is_shared ? std::max(op.item_bytes * op.item_count, 4) - 1 : ~u64{0};
      if (is_shared) cache.stride = 0;
      if (!std::exchange(cache.is_listed, true)) batching_caches_.push_back(&cache);
      block_.last_block_by_site[op.target] = block_.index;
    }
  }
  cache.next_position = (first & cache.position_mask) + cache.stride;
  ++cache.count;
}

// Returns false, having done nothing, if the request needs the general path.
bool Executor::execute_cached_access(Warp& warp, const Op& op, u32 mask) {
  AccessCache& cache = access_caches_[op.target];
  u32* registers = warp.storage->registers.data();
  if (cache.mask != mask || cache.op != &op || !cache.matches_pattern(cache, registers))
    return false;
  const u64 value = get_lane(registers, op.in[0], cache.first_lane);
  if (!cache.is_in_window(value) && !move_window(cache, value)) return false;
  const u64 first = value + cache.emulated_shift;
  if ((first & (op.item_bytes * op.item_count - 1)) != 0) return false;
  add_to_batch(cache, first);
  if (options_.observer != nullptr) {
    const AccessPattern& pattern = patterns_[op.target + 1];
    LaneAddresses addresses;
    for (int lane = 0; lane < kWarpSize; ++lane) addresses[lane] = first + pattern.deltas[lane];
    report_request(warp, op, cache.space, addresses, 0);
  }
  if (op.polls && op.transfers_data) warp.polling_lanes |= mask;
  cache.transfer_data(cache, registers, cache.get_host_pointer(value));
  return true;
}

}  // namespace wg
