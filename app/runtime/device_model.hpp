// The device that programs see: an H100 SXM, with the memory that the emulator allows.
#pragma once

#include <algorithm>

#include "base/limits.hpp"
#include "launch/experiment.hpp"

namespace wg::device_model {

constexpr std::string_view kName = "NVIDIA H100 (emulated by warpglass)";
constexpr int kComputeCapability = 90;
constexpr i64 kMultiprocessorCount = 132;
constexpr i64 kMaxWarpsPerMultiprocessor = 64;
constexpr i64 kMaxBlocksPerMultiprocessor = 32;
constexpr i64 kSharedBytesPerMultiprocessor = 228 << 10;
constexpr i64 kReservedSharedBytesPerBlock = 1 << 10;
constexpr i64 kSharedGranularityBytes = 128;
constexpr i64 kPitchAlignmentBytes = 512;
constexpr i64 kMaxPitchBytes = 2'147'483'647;
constexpr i64 kMaxParameterBytes = 32'764;
// ptxas does not run, so every kernel is given the most registers that do not limit its occupancy.
constexpr int kRegistersPerThread = 32;

// Nominal rates, for event timers.
constexpr double kDramBytesPerUs = 3.0e6;
constexpr double kPinnedBytesPerUs = 50e3;  // PCIe 5.0 x16
constexpr double kPageableBytesPerUs = 12e3;
constexpr double kOperationLatencyUs = 3;

constexpr i64 get_max_active_blocks(i64 block_threads, i64 shared_bytes) {
  return std::min(
      {kMaxBlocksPerMultiprocessor, kMaxWarpsPerMultiprocessor / ceil_div(block_threads, kWarpSize),
       kSharedBytesPerMultiprocessor /
           (round_up(shared_bytes, kSharedGranularityBytes) + kReservedSharedBytesPerBlock)});
}

}  // namespace wg::device_model
