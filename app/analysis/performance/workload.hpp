// What a whole launch asks of each part of a GPU, extrapolated from a sample of its blocks. It
// depends on the GPU's caches and latencies, but on none of its rates.
#pragma once

#include <array>

#include "base/numbers.hpp"

namespace wg {

constexpr int kSchedulerCount = 4;  // of an SM; each issues one instruction a cycle

// The execution units of an SM.
enum class Pipe : u8 { fp32, integer, fp64, special };
constexpr int kPipeCount = 4;

// Summed over requests. A `line` count is of the cache lines of each request.
struct MemoryWork {
  double global_requests = 0;
  double global_wavefronts = 0;  // L1's cycles for global, local and constant memory
  double shared_wavefronts = 0;  // with shuffles
  double read_sectors = 0;       // that warps request
  double write_sectors = 0;      // with atomics
  double read_used_bytes = 0;
  double write_used_bytes = 0;
  double l2_read_lines = 0;
  double l2_read_sectors = 0;
  double l2_write_lines = 0;
  double l2_write_sectors = 0;
  double l2_partial_sectors = 0;  // of the written ones
  double integer_atomics = 0;     // sector operations in L2
  double float_atomics = 0;
  double refetched_granules = 0;  // evicted from L2 while their block still reads them
  double rewritten_sectors = 0;   // evicted from L2 while their block still writes them

  void add_scaled(const MemoryWork& other, double factor);
};

// The traffic of a launch that starts with none of its data in L2, apart from MemoryWork's.
struct DramWork {
  double read_bytes = 0;
  double written_bytes = 0;
  double fill_bytes = 0;       // read to complete a sector that is written in part
  double sparse_lines = 0;     // each line's untransferred fraction, summed
  double footprint_bytes = 0;  // of the distinct cache lines
};

// A point on a warp's critical path, on an otherwise idle GPU.
struct PathTime {
  double cycles = 0;     // with the waits
  float miss_waits = 0;  // round trips to L2, one after another
  float dram_waits = 0;  // those of them that go on to DRAM
};

struct Workload {
  double block_count = 0;
  double instructions = 0;  // machine instructions of warps
  std::array<double, kPipeCount> pipe_instructions{};
  double flop_count = 0;
  MemoryWork memory;
  DramWork dram;
  double atomic_concentration = 0;  // the fraction of the atomics that the busiest L2 slice gets
  PathTime block_path;              // the mean of the blocks' slowest warps
  double longest_block_ratio = 1;   // to the mean
  bool has_barriers = false;
};

}  // namespace wg
