// Samples a launch three times: whole blocks for the counts, one SM's blocks for L1 and the
// critical path, and a box of adjacent blocks for the data that they share in L2.
#include "analysis/performance/prediction.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/performance/sampling/sm_replay.hpp"
#include "analysis/prepared_launch.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace wg::sampling {
namespace {

constexpr double kSmWorkBudget = 1'200'000;
constexpr i64 kMaxSampledWaves = 12;
constexpr int kTypicalRegisterCount = 32;
constexpr double kMinIterations = 4;

// The blocks that one SM runs, in waves spread over the launch.
struct SmSample {
  std::vector<BlockRecord> records;
  std::vector<double> weights;  // they sum to 1
};

SmSample record_sm_blocks(const MachineCode& code, const Launch& launch, const Occupancy& occupancy,
                          const BlockCounts& counts, const Deadline& deadline) {
  const i64 block_count = launch.grid.get_count();
  const i64 sm_count = occupancy.active_sm_count;
  const i64 slot_count = occupancy.resident_blocks;
  const i64 wave_count = std::max<i64>(block_count / (slot_count * sm_count), 1);
  const double affordable_waves =
      kSmWorkBudget / (counts.recording_work * static_cast<double>(slot_count));
  const double max_iterations = std::clamp(
      std::max(counts.longest_warp_iterations, 1.0) * affordable_waves, kMinIterations, 1e9);
  const i64 sampled_waves = std::clamp<i64>(
      static_cast<i64>(std::min<double>(affordable_waves, kMaxSampledWaves)), 1, wave_count);
  BlockRecorder recorder(code, launch, static_cast<i64>(max_iterations),
                         BlockRecorder::Detail::everything, deadline);
  // The first half of the waves fills L1. The second half stands for all later ones too.
  const i64 first_waves = sampled_waves / 2;
  const double later_weight = compute_ratio(wave_count - first_waves, sampled_waves - first_waves);
  SmSample sample;
  for (i64 index = 0; index < sampled_waves * slot_count; ++index) {
    // Blocks are dealt to the SMs in turn, so each of an SM's comes from another round.
    const i64 wave = index / slot_count;
    const i64 round = get_spread_index(wave, wave_count) * slot_count + index % slot_count;
    const i64 round_blocks = std::min(sm_count, block_count - round * sm_count);
    const i64 block =
        index == 0 ? counts.busy_block
                   : round * sm_count + static_cast<i64>(hash_index(1, index) % round_blocks);
    recorder.record_block(block, sample.records.emplace_back());
    sample.weights.push_back((wave < first_waves ? 1 : later_weight) /
                             static_cast<double>(wave_count * slot_count));
  }
  return sample;
}

// What scales each site's requests in all of `records` to those of one whole block.
std::vector<double> compute_site_weights(std::span<const BlockRecord> records,
                                         const BlockCounts& counts) {
  std::vector<double> weights(counts.requests.size());
  for (const BlockRecord& record : records) {
    for (const WarpEvent& event : record.warps | std::views::join) {
      if (event.kind == WarpEvent::Kind::request) weights[event.index] += 1;
    }
  }
  for (std::size_t site = 0; site < weights.size(); ++site)
    weights[site] = weights[site] > 0 ? counts.requests[site] / weights[site] : 0;
  return weights;
}

// A request that only the counts reached, such as one after a shortened loop, is taken to be
// coalesced and to miss L1.
MemoryWork make_typical_request(const Site& site) {
  const auto bytes = static_cast<double>(site.bytes * kWarpSize);
  const double lines = std::ceil(bytes / kLineBytes);
  const double sectors = bytes / kSectorBytes;
  if (site.instruction.has_modifier("shared")) return {.shared_wavefronts = lines};
  if (!site.instruction.has_modifier("global")) return {.global_wavefronts = lines};
  if (site.kind == AccessKind::load) {
    return {.global_wavefronts = lines,
            .read_sectors = sectors,
            .read_used_bytes = bytes,
            .l2_read_lines = lines,
            .l2_read_sectors = sectors};
  }
  return {.global_wavefronts = lines,
          .write_sectors = sectors,
          .write_used_bytes = bytes,
          .l2_write_lines = lines,
          .l2_write_sectors = sectors};
}

std::vector<SiteWork> extrapolate_sites(const Program& program, double block_count,
                                        const BlockCounts& counts, const ReplayResult& replay) {
  std::vector<SiteWork> sites(program.sites.size());
  for (std::size_t index = 0; index < sites.size(); ++index) {
    SiteWork& site = sites[index];
    site.requests = counts.requests[index] * block_count;
    if (replay.site_requests[index] > 0) {
      site.work.add_scaled(replay.site_work[index], site.requests / replay.site_requests[index]);
    } else {
      site.work.add_scaled(make_typical_request(program.sites[index]), site.requests);
    }
  }
  return sites;
}

Workload make_workload(const MachineCode& code, double block_count, const BlockCounts& counts,
                       const LaunchFootprint& footprint, const ReplayResult& replay,
                       std::span<const SiteWork> sites) {
  const double path_scale =
      counts.longest_warp_instructions / std::max(replay.longest_warp_instructions, 1.0);
  Workload workload{.block_count = block_count,
                    .dram = footprint.dram,
                    .atomic_concentration = footprint.atomic_concentration,
                    .block_path = {replay.path.cycles * path_scale,
                                   static_cast<float>(replay.path.miss_waits * path_scale),
                                   static_cast<float>(replay.path.dram_waits * path_scale)},
                    .longest_block_ratio = counts.longest_block_ratio,
                    .has_barriers = replay.has_barriers};
  for (std::size_t index = 0; index < code.blocks.size(); ++index) {
    const MachineBlock& block = code.blocks[index];
    const double executions = counts.executions[index] * block_count;
    workload.instructions += executions * block.issue_count;
    for (int pipe = 0; pipe < kPipeCount; ++pipe)
      workload.pipe_instructions[pipe] += executions * block.pipe_counts[pipe];
    workload.memory.shared_wavefronts += executions * block.shuffle_count;
    workload.flop_count += counts.lane_executions[index] * block_count * block.lane_flops;
  }
  for (const SiteWork& site : sites) workload.memory.add_scaled(site.work, 1);
  return workload;
}

std::vector<Caveat> list_caveats(const MachineCode& code, const BlockCounts& counts,
                                 const LaunchFootprint& footprint, const Prediction& prediction) {
  const auto executes = [&](bool MachineBlock::* feature) {
    return std::ranges::any_of(std::views::indices(code.blocks.size()), [&](std::size_t index) {
      return code.blocks[index].*feature && counts.executions[index] > 0;
    });
  };
  const auto accesses = [&](const auto& matches) {
    return std::ranges::any_of(std::views::indices(counts.requests.size()), [&](std::size_t site) {
      return counts.requests[site] > 0 && matches(code.program.sites[site]);
    });
  };
  const Workload& workload = prediction.workload;
  const PredictedTime time = solve_time(prediction, L2State::clean);
  const auto matters = [&](Limit limit) { return time.get_limit_us(limit) > 0.4 * time.time_us; };
  std::vector<Caveat> caveats;
  const auto add_if = [&](bool applies, const char* text, double factor) {
    if (applies) caveats.push_back({text, factor});
  };
  add_if(!counts.is_complete && !counts.has_fault,
         "A sampled block waited for another or was too long to finish, so only its start "
         "is counted.",
         8);
  add_if(counts.has_fault,
         "The kernel faults, which on a GPU may end it early; `warpglass analyze` shows where.", 8);
  add_if(counts.skips_waits, "The time that a block waits for other blocks is not modelled.", 2);
  add_if(executes(&MachineBlock::uses_tensor_cores), "Tensor cores are modelled only roughly.", 2);
  add_if(executes(&MachineBlock::uses_textures),
         "The traffic of textures and surfaces is not modelled.", 2.5);
  add_if(accesses([](const Site& site) { return site.instruction.has_modifier("local"); }),
         "Local memory is assumed to stay in L1.", 1.6);
  add_if(accesses([](const Site& site) {
           return site.kind == AccessKind::atomic && site.instruction.has_modifier("cas");
         }),
         "Retries of compare-and-swap depend on timing, and are not modelled.", 4);
  add_if(matters(Limit::atomics),
         "The time of contended atomics depends on which L2 slices their addresses fall in.", 1.5);
  add_if(matters(Limit::dram) &&
             (footprint.has_distant_reuse ||
              (workload.memory.refetched_granules + workload.memory.rewritten_sectors) *
                      kGranuleBytes >
                  0.25 * time.dram_read_bytes),
         "Data is used again after L2 may have evicted it, so the DRAM traffic is uncertain.", 1.3);
  add_if(workload.longest_block_ratio > 2,
         "Blocks do very unequal work, so the sample may be unrepresentative.", 1.4);
  return caveats;
}

}  // namespace
}  // namespace wg::sampling

namespace wg {

Prediction predict_launch(const PreparedLaunch& prepared, const GpuProfile& profile,
                          int register_count, const Deadline& deadline) {
  using namespace sampling;
  const Launch& launch = prepared.launch;
  Prediction prediction{
      profile, compute_occupancy(
                   launch, register_count > 0 ? register_count : kTypicalRegisterCount, profile)};
  const Occupancy& occupancy = prediction.occupancy;
  if (occupancy.blocks_per_sm == 0) {
    const Occupancy::Usage& usage = occupancy.get_usage(occupancy.limit);
    throw_error(ErrorKind::limit,
                "one block does not fit in the {} of an SM of the {} ({} of {}), so the launch "
                "would fail",
                get_resource_title(occupancy.limit), profile.name, format_integer(usage.per_block),
                format_integer(usage.capacity));
  }
  const Kernel& kernel = prepared.get_kernel();
  const MachineCode code =
      estimate_machine_code(kernel.module, kernel.entry, kernel.signature.variables);
  const BlockCounts counts = count_blocks(code, launch, deadline);
  const SmSample sample = record_sm_blocks(code, launch, occupancy, counts, deadline);
  const LaunchFootprint footprint =
      estimate_footprint({code, launch, profile, occupancy, counts, sample.records,
                          compute_site_weights(sample.records, counts)},
                         deadline);
  ReplayResult replay =
      replay_blocks({code, profile, occupancy, footprint.arrays, sample.records, sample.weights});
  const auto block_count = static_cast<double>(launch.grid.get_count());
  prediction.sites = extrapolate_sites(code.program, block_count, counts, replay);
  prediction.arrays = footprint.arrays;
  prediction.workload =
      make_workload(code, block_count, counts, footprint, replay, prediction.sites);
  prediction.warp_intervals = std::move(replay.warp_intervals);
  prediction.caveats = list_caveats(code, counts, footprint, prediction);
  if (register_count == 0)
    prediction.caveats.push_back({"ptxas gave no register count, so occupancy is a guess.", 1.5});
  prediction.cold = solve_time(prediction, L2State::clean);
  prediction.warm = solve_time(prediction, L2State::warm);
  return prediction;
}

}  // namespace wg
