// The constants of one GPU model, from which times are predicted. None belongs to a kernel.
// docs/prediction.md describes each; formats/gpu_profile_file.hpp reads and writes them.
#pragma once

#include <string>

#include "base/numbers.hpp"

namespace wg {

struct GpuProfile {
  std::string name;        // H100
  std::string provenance;  // where the constants come from

  // Resources, as the driver reports them.
  i64 compute_capability = 0;  // 90 is 9.0
  i64 sm_count = 0;
  i64 max_warps_per_sm = 0;
  i64 max_blocks_per_sm = 0;
  i64 registers_per_sm = 0;
  i64 shared_bytes_per_sm = 0;
  i64 reserved_shared_bytes = 0;  // for each block
  i64 l1_bytes = 0;               // of one SM, before shared memory takes its part
  i64 l2_bytes = 0;
  double clock_mhz = 0;

  // Lanes that one SM executes in a cycle.
  double fp32_lanes = 0;
  double integer_lanes = 0;
  double fp64_lanes = 0;
  double special_lanes = 0;

  // Latencies on an idle GPU.
  double shared_latency_cycles = 0;
  double l1_latency_cycles = 0;
  double l2_latency_cycles = 0;
  double dram_latency_cycles = 0;
  double block_start_cycles = 0;  // from one block's end to its successor's first instruction
  double warp_start_cycles = 0;   // added to that for each warp of the block

  // Launching.
  double cold_launch_us = 0;  // an empty kernel between two events
  double warm_launch_us = 0;  // an empty kernel in a graph
  double block_launch_ns = 0;

  // L1 of one SM.
  double wavefront_cycles = 0;
  double l1_request_cycles = 0;  // added for each request to global memory
  double l1_fill_cycles = 0;     // for each cache line that a request fetches from L2
  double port_read_cycles = 0;   // for each sector that the SM receives from L2
  double port_write_cycles = 0;  // for each sector that it sends

  // L2 of the whole GPU. A request is one cache line of one warp's access.
  double l2_read_request_ps = 0;
  double l2_read_sector_ps = 0;
  double l2_write_request_ps = 0;
  double l2_write_sector_ps = 0;
  double l2_partial_write_ps = 0;  // added for a sector that is not written whole
  double integer_atomic_ns = 0;    // between atomics on one address
  double float_atomic_ns = 0;

  // Fractions of `l2_bytes`.
  double l2_private_fraction = 0;   // holds data that one SM uses repeatedly
  double l2_shared_fraction = 0;    // holds data that all SMs use
  double l2_resident_fraction = 0;  // half survives to the next launch at this footprint
  double l2_dirty_fraction = 0;     // holds stores that are not yet written back

  // DRAM.
  double dram_gb_per_s = 0;
  double dram_sparse_line_ps = 0;  // added for a cache line of which only a part is transferred

  // Queueing. Each is multiplied by utilisation / (1 - utilisation).
  double dram_queue_cycles = 0;     // for each wait on DRAM
  double l2_queue_cycles = 0;       // for each wait on L2
  double memory_queue_weight = 0;   // of a warp's own service time in L2 and DRAM
  double sm_queue_weight = 0;       // of a warp's own service time in the SM
  double barrier_queue_weight = 0;  // of the block's service time, if barriers keep it in step

  bool operator==(const GpuProfile&) const = default;
};

}  // namespace wg
