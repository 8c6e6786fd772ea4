// Combines the limits as a closed queueing network. A wave's blocks take their critical path plus
// their waits for each part of the GPU; those waits grow as the part's utilisation, its service
// time divided by the wave's duration, approaches 1. The duration is the fixed point of the two.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/performance/prediction.hpp"
#include "analysis/performance/sampling/flat_address.hpp"

namespace wg {
namespace {

constexpr double kRangeFactor = 1.25;   // with a margin for kinds of kernel that were not measured
constexpr double kRangeMarginUs = 0.8;  // ways of timing a launch differ by about this much

struct DramTraffic {
  double read_bytes = 0;
  double write_bytes = 0;
  double sparse_lines = 0;
  double miss_fraction = 1;  // of the first accesses, which a warm L2 may serve
};

DramTraffic compute_dram_traffic(const Workload& workload, const GpuProfile& profile,
                                 L2State l2_state) {
  const DramWork& dram = workload.dram;
  const auto l2_bytes = static_cast<double>(profile.l2_bytes);
  const double footprint_bytes = std::max(dram.footprint_bytes, 1.0);
  const double miss_fraction =
      l2_state == L2State::warm
          ? 1 - 1 / (1 + std::pow(footprint_bytes / (profile.l2_resident_fraction * l2_bytes), 6))
          : 1;
  // The last stores are written back after the launch has ended. The dirty lines that a launch
  // finds are written back as it evicts them.
  const double dirty_bytes = profile.l2_dirty_fraction * l2_bytes;
  const double deferred_fraction =
      l2_state == L2State::warm ? 0 : std::min(dirty_bytes / footprint_bytes, 1.0);
  const double inherited_bytes =
      l2_state == L2State::dirty ? std::min(footprint_bytes, dirty_bytes) : 0;
  const double rewritten_bytes = workload.memory.rewritten_sectors * kSectorBytes;
  const double refetched_bytes = workload.memory.refetched_granules * sampling::kGranuleBytes;
  // An evicted sector is written back, and read again to be completed.
  return {miss_fraction * (dram.read_bytes + dram.fill_bytes) + refetched_bytes + rewritten_bytes,
          miss_fraction * dram.written_bytes * (1 - deferred_fraction) + inherited_bytes +
              rewritten_bytes,
          miss_fraction * dram.sparse_lines + (refetched_bytes + rewritten_bytes) / kLineBytes,
          miss_fraction};
}

// Each part's service time for one block, in cycles.
struct BlockDemand {
  // Of the whole GPU.
  double dram = 0;
  double l2_reads = 0;
  double l2_writes = 0;
  double atomics = 0;
  double block_launch = 0;
  // Of one SM.
  double l1 = 0;
  double shared = 0;
  double port_reads = 0;
  double port_writes = 0;
  double issue = 0;
  double arithmetic = 0;
};

BlockDemand compute_block_demand(const Workload& workload, const GpuProfile& profile,
                                 const DramTraffic& dram) {
  const MemoryWork& memory = workload.memory;
  const double per_block = 1 / workload.block_count;
  const double from_ns = per_block * profile.clock_mhz / 1000;
  const double from_ps = from_ns / 1000;
  const std::array pipe_lanes{profile.fp32_lanes, profile.integer_lanes, profile.fp64_lanes,
                              profile.special_lanes};
  double pipe_cycles = 0;
  for (int pipe = 0; pipe < kPipeCount; ++pipe)
    pipe_cycles =
        std::max(pipe_cycles, workload.pipe_instructions[pipe] * kWarpSize / pipe_lanes[pipe]);
  return {.dram = from_ns * (dram.read_bytes + dram.write_bytes) / profile.dram_gb_per_s +
                  from_ps * dram.sparse_lines * profile.dram_sparse_line_ps,
          .l2_reads = from_ps * (memory.l2_read_lines * profile.l2_read_request_ps +
                                 memory.l2_read_sectors * profile.l2_read_sector_ps),
          .l2_writes = from_ps * (memory.l2_write_lines * profile.l2_write_request_ps +
                                  memory.l2_write_sectors * profile.l2_write_sector_ps +
                                  memory.l2_partial_sectors * profile.l2_partial_write_ps),
          .atomics = from_ns * workload.atomic_concentration *
                     (memory.integer_atomics * profile.integer_atomic_ns +
                      memory.float_atomics * profile.float_atomic_ns),
          .block_launch = profile.block_launch_ns * profile.clock_mhz / 1000,
          .l1 = per_block * (memory.global_wavefronts * profile.wavefront_cycles +
                             memory.global_requests * profile.l1_request_cycles +
                             memory.l2_read_lines * profile.l1_fill_cycles),
          .shared = per_block * memory.shared_wavefronts * profile.wavefront_cycles,
          .port_reads = per_block * memory.l2_read_sectors * profile.port_read_cycles,
          .port_writes = per_block * memory.l2_write_sectors * profile.port_write_cycles,
          .issue = per_block * workload.instructions / kSchedulerCount,
          .arithmetic = per_block * pipe_cycles};
}

class WaveSolver {
 public:
  WaveSolver(const Prediction& prediction, const DramTraffic& dram)
      : profile_(prediction.profile),
        workload_(prediction.workload),
        warps_per_block_(static_cast<double>(prediction.occupancy.warps_per_block)),
        demand_(compute_block_demand(workload_, profile_, dram)),
        dram_waits_(workload_.block_path.dram_waits * dram.miss_fraction),
        path_cycles_(workload_.block_path.cycles -
                     (workload_.block_path.dram_waits - dram_waits_) *
                         (profile_.dram_latency_cycles - profile_.l2_latency_cycles)) {}

  [[nodiscard]] const BlockDemand& get_demand() const { return demand_; }
  [[nodiscard]] double get_path_cycles() const { return path_cycles_; }
  [[nodiscard]] double get_start_cycles() const {
    return profile_.block_start_cycles + profile_.warp_start_cycles * warps_per_block_;
  }

  // The duration of `gpu_blocks` concurrent blocks, `sm_blocks` of them on the busiest SM.
  [[nodiscard]] double solve_wave(double gpu_blocks, double sm_blocks) const {
    const double sm_warps = sm_blocks * warps_per_block_;
    const double gpu_warps = gpu_blocks * warps_per_block_;
    const double sm_weight =
        profile_.sm_queue_weight / sm_warps +
        (workload_.has_barriers ? profile_.barrier_queue_weight / sm_blocks : 0);
    const double memory_weight = profile_.memory_queue_weight / sm_warps;
    const auto make_sm_station = [&](double block_cycles, double server_count = 1) {
      // A warp does not queue behind itself, nor for the units of other schedulers.
      const double customers = std::max(sm_warps / server_count, 1.0);
      const double cycles = block_cycles * sm_blocks * customers * server_count / sm_warps;
      return Station{cycles, cycles * sm_weight * server_count, 1 - 1 / customers};
    };
    const auto make_gpu_station = [&](double block_cycles, double queue_cycles) {
      const double cycles = block_cycles * gpu_blocks;
      return Station{cycles, cycles * memory_weight + queue_cycles, 1 - 1 / gpu_warps};
    };
    const std::array stations{
        make_gpu_station(demand_.dram, dram_waits_ * profile_.dram_queue_cycles),
        make_gpu_station(demand_.l2_reads + demand_.l2_writes,
                         workload_.block_path.miss_waits * profile_.l2_queue_cycles),
        make_gpu_station(demand_.atomics, 0),
        Station{demand_.block_launch * gpu_blocks},
        make_sm_station(demand_.l1 + demand_.shared),
        make_sm_station(std::max(demand_.port_reads, demand_.port_writes)),
        make_sm_station(std::max(demand_.issue, demand_.arithmetic), kSchedulerCount)};
    const double idle_cycles = path_cycles_ + get_start_cycles();
    const auto compute_residence = [&](double wave_cycles) {
      double cycles = idle_cycles;
      for (const Station& station : stations) {
        const double utilisation =
            station.competing_fraction * station.service_cycles / wave_cycles;
        cycles += station.queue_cycles * utilisation / std::max(1 - utilisation, 1e-9);
      }
      return cycles;
    };
    double low = std::max(idle_cycles,
                          std::ranges::max(stations, {}, &Station::service_cycles).service_cycles);
    double high = 16 * low;
    for (int step = 0; step < 24; ++step) {
      const double middle = std::midpoint(low, high);
      (compute_residence(middle) > middle ? low : high) = middle;
    }
    return high;
  }

 private:
  struct Station {
    double service_cycles = 0;  // for the whole wave
    double queue_cycles = 0;    // a block's wait at a utilisation of one half
    double competing_fraction = 1;
  };

  const GpuProfile& profile_;
  const Workload& workload_;
  double warps_per_block_;
  BlockDemand demand_;
  double dram_waits_;
  double path_cycles_;
};

void set_range(PredictedTime& time, std::span<const Caveat> caveats) {
  double variance = std::pow(std::log(kRangeFactor), 2);
  for (const Caveat& caveat : caveats) variance += std::pow(std::log(caveat.factor), 2);
  const double factor = std::exp(std::sqrt(variance));
  time.low_us = std::max(std::min(time.time_us / factor, time.time_us - kRangeMarginUs),
                         time.time_us / 2 / factor);
  time.high_us = std::max(time.time_us * factor, time.time_us + kRangeMarginUs);
}

}  // namespace

PredictedTime solve_time(const Prediction& prediction, L2State l2_state) {
  const GpuProfile& profile = prediction.profile;
  const Workload& workload = prediction.workload;
  const DramTraffic dram = compute_dram_traffic(workload, profile, l2_state);
  const WaveSolver solver(prediction, dram);
  const double blocks = workload.block_count;
  const auto sm_count = static_cast<double>(profile.sm_count);
  const auto slot_count = static_cast<double>(prediction.occupancy.blocks_per_sm);
  const double full_waves = std::floor(blocks / (slot_count * sm_count));
  const double last_blocks = blocks - full_waves * slot_count * sm_count;
  double cycles =
      full_waves > 0 ? full_waves * solver.solve_wave(slot_count * sm_count, slot_count) : 0;
  if (last_blocks > 0) cycles += solver.solve_wave(last_blocks, std::ceil(last_blocks / sm_count));
  const double wave_count = full_waves + (last_blocks > 0 ? 1 : 0);
  // The launch ends with its longest block, and the launch overhead includes the first one's start.
  const double latency_cycles =
      std::max(wave_count * (solver.get_path_cycles() + solver.get_start_cycles()) -
                   solver.get_start_cycles(),
               solver.get_path_cycles() * workload.longest_block_ratio);
  cycles = std::max(cycles - profile.block_start_cycles, latency_cycles);

  const double overhead_us =
      l2_state == L2State::warm ? profile.warm_launch_us : profile.cold_launch_us;
  const BlockDemand& demand = solver.get_demand();
  const double sm_blocks = std::ceil(blocks / sm_count);
  PredictedTime time{
      .time_us = overhead_us + cycles / profile.clock_mhz,
      .limit_us = {demand.dram * blocks,
                   std::max(demand.l2_reads * blocks, demand.port_reads * sm_blocks),
                   std::max(demand.l2_writes * blocks, demand.port_writes * sm_blocks),
                   demand.atomics * blocks, demand.l1 * sm_blocks, demand.shared * sm_blocks,
                   demand.issue * sm_blocks, demand.arithmetic * sm_blocks, latency_cycles,
                   demand.block_launch * blocks, overhead_us * profile.clock_mhz},
      .dram_read_bytes = dram.read_bytes,
      .dram_write_bytes = dram.write_bytes};
  for (double& limit : time.limit_us) limit /= profile.clock_mhz;
  time.bottleneck =
      static_cast<Limit>(std::ranges::max_element(time.limit_us) - time.limit_us.begin());
  // Most of the issued instructions are then the arithmetic itself.
  if (time.bottleneck == Limit::instruction_issue && demand.arithmetic > 0.6 * demand.issue)
    time.bottleneck = Limit::arithmetic;
  set_range(time, prediction.caveats);
  return time;
}

}  // namespace wg
