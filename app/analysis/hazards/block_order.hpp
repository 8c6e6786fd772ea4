// The happens-before relation as the threads of one block see it. Each synchronization advances the
// block's logical time; an access precedes a thread if its time is below what that thread has
// observed of the access's block, warp or lane. Barriers and warp syncs need only counters. Vector
// clocks exist only once a fence has executed.
#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "analysis/hazards/vector_clock.hpp"
#include "base/limits.hpp"
#include "emulator/memory_semantics.hpp"
#include "launch/experiment.hpp"

namespace wg {

// The requests that one warp makes at one site between two synchronizations.
struct AccessRecord {
  u32 block = 0;
  u32 time = 0;
  u32 site : 27 = 0;
  u32 warp : 5 = 0;
  bool operator==(const AccessRecord&) const = default;
};

// What the atomic and volatile writes to one address have released to later readers.
struct ReleasedClocks {
  VectorClock for_device;
  std::unordered_map<u32, VectorClock> for_block;
};

class BlockOrder {
 public:
  void start_block(u32 block, int warp_count);
  [[nodiscard]] u32 get_block() const { return block_; }
  [[nodiscard]] int get_barrier_count() const { return barrier_count_; }
  [[nodiscard]] AccessRecord make_record(int warp, int site) const {
    return {block_, std::max(barrier_time_, warps_[warp].time), static_cast<u32>(site),
            static_cast<u32>(warp)};
  }

  [[nodiscard]] bool precedes_barrier(const AccessRecord& record) const {
    return record.block == block_ && record.time < barrier_time_;
  }
  // The `lanes` of `record` whose accesses do not happen before the next one of `warp`'s `lane`.
  [[nodiscard]] u32 find_unordered_lanes(const AccessRecord& record, u32 lanes, int warp,
                                         int lane) const;

  void apply_barrier();
  void apply_warp_sync(int warp, u32 lanes);
  void apply_fence(int warp, u32 lanes, MemoryScope scope);
  // An atomic or volatile read or write, by `thread`, of the address that `location` describes.
  void apply_acquire(int thread, MemoryScope scope, const ReleasedClocks& location);
  void apply_release(int thread, MemoryScope scope, ReleasedClocks& location) const;
  [[nodiscard]] bool has_clocks() const { return !threads_.empty(); }
  [[nodiscard]] bool has_fenced(int thread) const {
    return has_clocks() &&
           !(common_.fenced_for_block.is_empty() && threads_[thread].fenced_for_block.is_empty());
  }

 private:
  using LaneTimes = std::array<u32, kWarpSize>;
  struct WarpOrder {
    u32 time = 0;                     // of its last warp sync or fence
    u32 full_sync_time = 0;           // of its last sync of all lanes
    std::vector<LaneTimes> observed;  // by observing lane; empty until some of the lanes sync
  };
  // A write releases only what a fence has covered. A barrier passes that on too: every thread
  // fences, then a barrier, then one thread signals.
  struct Clocks {
    VectorClock observed;
    VectorClock fenced_for_block;
    VectorClock fenced_for_device;

    void join_clocks(const Clocks& other);
  };

  Clocks& get_thread_clocks(int thread);

  u32 block_ = 0;
  u32 time_ = 0;
  u32 barrier_time_ = 0;
  int barrier_count_ = 0;
  std::vector<WarpOrder> warps_;
  Clocks common_;                // of all threads
  std::vector<Clocks> threads_;  // in addition to `common_`; empty until one is needed
};

}  // namespace wg
