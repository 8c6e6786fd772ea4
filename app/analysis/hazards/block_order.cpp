#include "analysis/hazards/block_order.hpp"

#include <algorithm>

#include "launch/lanes.hpp"

namespace wg {
namespace {

// The keys of a vector clock: | block | 0 to 1023: a thread; 1024 to 1055: a warp; 2047: all |
constexpr u64 make_thread_key(u32 block, int thread) { return u64{block} << 11 | thread; }
constexpr u64 make_warp_key(u32 block, int warp) {
  return make_thread_key(block, limits::kMaxBlockThreads + warp);
}
constexpr u64 make_block_key(u32 block) { return make_thread_key(block, 2047); }

u32 remove_observed_lanes(const VectorClock& clock, const AccessRecord& record, u32 lanes) {
  if (lanes == 0 || clock.is_empty()) return lanes;
  if (record.time < clock.get_time(make_block_key(record.block)) ||
      record.time < clock.get_time(make_warp_key(record.block, record.warp)))
    return 0;
  for_each_lane(lanes, [&](int lane) {
    if (record.time < clock.get_time(make_thread_key(record.block, record.warp * kWarpSize + lane)))
      lanes &= ~(1U << lane);
  });
  return lanes;
}

}  // namespace

void BlockOrder::Clocks::join_clocks(const Clocks& other) {
  observed.join_clock(other.observed);
  fenced_for_block.join_clock(other.fenced_for_block);
  fenced_for_device.join_clock(other.fenced_for_device);
}

void BlockOrder::start_block(u32 block, int warp_count) {
  block_ = block;
  time_ = barrier_time_ = 0;
  barrier_count_ = 0;
  warps_.assign(warp_count, {});
  common_ = {};
  threads_.clear();
}

BlockOrder::Clocks& BlockOrder::get_thread_clocks(int thread) {
  if (threads_.empty()) threads_.resize(warps_.size() * kWarpSize);
  return threads_[thread];
}

u32 BlockOrder::find_unordered_lanes(const AccessRecord& record, u32 lanes, int warp,
                                     int lane) const {
  if (precedes_barrier(record)) return 0;
  if (record.block == block_ && record.warp == warp) {
    const WarpOrder& order = warps_[warp];
    if (record.time < order.full_sync_time) return 0;
    lanes &= ~(1U << lane);
    for_each_lane(order.observed.empty() ? 0 : lanes, [&](int other) {
      if (record.time < order.observed[lane][other]) lanes &= ~(1U << other);
    });
  }
  if (threads_.empty()) return lanes;
  return remove_observed_lanes(threads_[warp * kWarpSize + lane].observed, record,
                               remove_observed_lanes(common_.observed, record, lanes));
}

// An exited thread counts as having arrived.
void BlockOrder::apply_barrier() {
  barrier_time_ = ++time_;
  ++barrier_count_;
  for (Clocks& clocks : threads_) common_.join_clocks(std::exchange(clocks, {}));
}

void BlockOrder::apply_warp_sync(int warp, u32 lanes) {
  WarpOrder& order = warps_[warp];
  order.time = ++time_;
  if (lanes == ~0U) {
    order.full_sync_time = time_;
  } else {
    order.observed.resize(kWarpSize);
    LaneTimes joined{};
    for_each_lane(lanes, [&](int lane) {
      std::ranges::transform(joined, order.observed[lane], joined.begin(), std::ranges::max);
      joined[lane] = time_;
    });
    for_each_lane(lanes, [&](int lane) { order.observed[lane] = joined; });
  }
  if (threads_.empty()) return;
  Clocks joined;
  for_each_lane(lanes, [&](int lane) { joined.join_clocks(threads_[warp * kWarpSize + lane]); });
  for_each_lane(lanes, [&](int lane) { threads_[warp * kWarpSize + lane] = joined; });
}

void BlockOrder::apply_fence(int warp, u32 lanes, MemoryScope scope) {
  WarpOrder& order = warps_[warp];
  order.time = ++time_;
  VectorClock of_warp = common_.observed;
  of_warp.advance_time(make_block_key(block_), barrier_time_);
  if (order.full_sync_time > barrier_time_)
    of_warp.advance_time(make_warp_key(block_, warp), order.full_sync_time);
  for_each_lane(lanes, [&](int lane) {
    const int first_thread = warp * kWarpSize;
    Clocks& clocks = get_thread_clocks(first_thread + lane);
    VectorClock fenced = of_warp;
    fenced.join_clock(clocks.observed);
    fenced.advance_time(make_thread_key(block_, first_thread + lane), time_);
    for (int other = 0; other < std::ssize(order.observed); ++other) {
      if (const u32 time = order.observed[lane][other];
          time > std::max(barrier_time_, order.full_sync_time))
        fenced.advance_time(make_thread_key(block_, first_thread + other), time);
    }
    if (scope >= MemoryScope::device) clocks.fenced_for_device = fenced;
    clocks.fenced_for_block = std::move(fenced);
  });
}

// The reader needs no fence of its own: the locks and reductions of NVIDIA's guide have none.
void BlockOrder::apply_acquire(int thread, MemoryScope scope, const ReleasedClocks& location) {
  Clocks acquired;
  if (const auto found = location.for_block.find(block_); found != location.for_block.end())
    acquired.observed = found->second;
  if (scope >= MemoryScope::device) {
    acquired.fenced_for_device = location.for_device;
    acquired.observed.join_clock(location.for_device);
  }
  acquired.fenced_for_block = acquired.observed;
  if (!acquired.observed.is_empty()) get_thread_clocks(thread).join_clocks(acquired);
}

void BlockOrder::apply_release(int thread, MemoryScope scope, ReleasedClocks& location) const {
  for (const Clocks* clocks : {&common_, &threads_[thread]}) {
    if (!clocks->fenced_for_block.is_empty())
      location.for_block[block_].join_clock(clocks->fenced_for_block);
    if (scope >= MemoryScope::device) location.for_device.join_clock(clocks->fenced_for_device);
  }
}

}  // namespace wg
