// The interface through which analyses see a run. Events arrive in execution order, on the
// executor's thread. ObserverGroup lets several observers share one run.
#pragma once

#include <span>
#include <utility>

#include "emulator/request.hpp"

namespace wg {

// A block barrier is released: what its threads did before it precedes what they do after it.
struct BarrierEvent {
  i64 block = 0;
  int line = 0;
  std::span<const u32> lane_masks;  // by warp: the lanes that waited; the others have exited
};

// __syncwarp: the same for the lanes in `mask`. Shuffles and votes are not reported, since PTX
// gives them no memory ordering.
struct WarpSyncEvent {
  i64 block = 0;
  int warp = 0;
  int line = 0;
  u32 mask = 0;
};

struct FenceEvent {
  i64 block = 0;
  int warp = 0;
  int line = 0;
  u32 mask = 0;
  MemorySemantics semantics;
};

class Observer {
 public:
  Observer() = default;
  virtual ~Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;

  // A load, a store or an atomic, before it moves its data. Returns the index by which later
  // requests refer to this one in their LoadDependency.
  virtual i64 handle_request(const RequestEvent& event) = 0;
  // Called first for a request that transfers no data. If true, the request is not reported, and
  // may not be checked.
  virtual bool should_skip_request(int /*site*/, int /*warp*/) { return false; }
  [[nodiscard]] virtual bool should_track_dependencies() const { return false; }

  // The handlers below are called only if this returns true. The plan must then be made with
  // SyncEvents::kept.
  [[nodiscard]] virtual bool should_receive_sync_events() const { return false; }
  virtual void handle_block_start(i64 /*block*/) {}
  virtual void handle_barrier(const BarrierEvent& /*event*/) {}
  virtual void handle_warp_sync(const WarpSyncEvent& /*event*/) {}
  virtual void handle_fence(const FenceEvent& /*event*/) {}
  virtual void handle_block_end(i64 /*block*/) {}  // also after a fatal fault or a cancellation

  // Returns whether `request_suspension` was called since the last call of this.
  bool take_suspension_request() { return std::exchange(is_suspension_requested_, false); }

 protected:
  // Makes Executor::resume_block return before the block's next operation. `run_block` ignores it.
  void request_suspension() { is_suspension_requested_ = true; }

 private:
  bool is_suspension_requested_ = false;
};

}  // namespace wg
