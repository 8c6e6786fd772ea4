// A warp's memory request, as the executor reports it to observers.
#pragma once

#include <array>
#include <functional>

#include "emulator/program.hpp"

namespace wg {

using LaneAddresses = std::array<u64, kWarpSize>;

// A request's addresses relative to its first active lane's. Most instructions repeat one pattern
// for a whole launch, so the derived values are computed once.
struct AccessPattern {
  struct Run {
    i64 first = 0;
    i64 end = 0;
  };
  LaneAddresses deltas{};  // 0 for inactive lanes
  u32 mask = 0;
  u64 version = 0;     // changes with the pattern
  u64 low_bits = 0;    // OR of all deltas, for the alignment check
  i64 used_bytes = 0;  // each counted once
  int lane_count = 0;
  // The touched bytes, in order. Gaps under a sector's size are bridged, so each run's sectors are
  // all touched and no two runs share one.
  int run_count = 0;
  std::array<Run, kWarpSize> runs{};

  void set_addresses(const LaneAddresses& addresses, u32 active_mask, i64 bytes);
  [[nodiscard]] bool matches_addresses(const LaneAddresses& addresses, u32 active_mask) const;
};

// The earlier load that a value depends on: | chain depth | the observer's request index + 1 |
using LoadDependency = i64;
constexpr LoadDependency make_load_dependency(i64 depth, i64 request_index) {
  return depth << 32 | (request_index + 1);
}
constexpr i64 get_dependency_depth(LoadDependency dependency) { return dependency >> 32; }
constexpr i64 get_dependency_request(LoadDependency dependency) {
  return (dependency & 0xffffffff) - 1;
}

struct RequestEvent {
  int site;
  int warp;
  Space space;
  u32 faulted;  // lane mask
  u64 first;    // the first active lane's address
  const LaneAddresses& addresses;
  const AccessPattern& pattern;
  LoadDependency dependency;  // of the address; 0 unless dependencies are tracked
  i64 block;
  AccessKind kind;
  MemorySemantics semantics;
  const Op& op;
  const u32* registers;  // they hold a store's values only if `op.transfers_data`
  // The bytes that are now at the address of an active lane that has not faulted.
  std::function_ref<const u8*(int lane)> get_memory;
};

}  // namespace wg
