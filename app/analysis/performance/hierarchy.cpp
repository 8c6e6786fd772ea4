#include "analysis/performance/hierarchy.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "base/text.hpp"
#include "launch/address.hpp"

namespace wg {
namespace {

constexpr std::array<std::pair<const char*, const char*>, kLimitCount> kLimitNames{{
    {"DRAM", "DRAM"},
    {"L2 reads", "L2 reads"},
    {"L2 writes", "L2 writes"},
    {"Atomics", "atomics"},
    {"L1 wavefronts", "L1 wavefronts"},
    {"Shared wavefronts", "shared memory"},
    {"Issuing instructions", "issuing instructions"},
    {"Arithmetic", "arithmetic"},
    {"Waiting for results", "latency"},
    {"Launching blocks", "launching blocks"},
    {"Launching the kernel", "the launch itself"},
}};

// Two significant digits are all that a prediction has.
std::string format_rounded_duration(double duration_us) {
  const double unit = std::pow(10, std::floor(std::log10(duration_us)) - 1);
  return format_duration(std::round(duration_us / unit) * unit);
}

std::string format_amount(double bytes) { return format_bytes(std::llround(bytes)); }

BottleneckText describe_dram(const Prediction& prediction, const PredictedTime& time) {
  const HierarchyLink link = compute_hierarchy_links(prediction, time).back();
  const double bytes = link.read.bytes + link.written.bytes;
  const double used_bytes = link.read.used_bytes + link.written.used_bytes;
  if (bytes < 1.5 * used_bytes) {
    return {std::format("DRAM sets the time: it moves {}", format_amount(bytes)),
            "Little of that is wasted, so only moving less data would be much faster."};
  }
  return {std::format("DRAM sets the time: it moves {} for {} that are used", format_amount(bytes),
                      format_amount(used_bytes)),
          "The rest is the unused part of sectors, or data that L2 evicted before its next use."};
}

BottleneckText describe_l2_writes(const MemoryWork& memory) {
  const double used_bytes = memory.write_used_bytes / memory.write_sectors;
  if (used_bytes > 0.75 * kSectorBytes) {
    return {std::format("L2 sets the time: it takes {} of stores",
                        format_amount(memory.l2_write_sectors * kSectorBytes)),
            "Every store passes through L1 to L2, even one that is soon overwritten."};
  }
  return {std::format("L2 sets the time: every store moves a sector to write {}",
                      format_amount(used_bytes)),
          "L1 can give back the unused part of a load's sector. It cannot do that for stores."};
}

BottleneckText describe_latency(const Prediction& prediction) {
  const Occupancy& occupancy = prediction.occupancy;
  const PathTime& path = prediction.workload.block_path;
  const i64 warp_count = occupancy.resident_blocks * occupancy.warps_per_block;
  const bool waits_for_memory =
      path.miss_waits * prediction.profile.l2_latency_cycles > 0.25 * path.cycles;
  const std::string headline =
      waits_for_memory ? "Latency sets the time: warps wait for loads, and too few are in flight"
                       : "Latency sets the time: each instruction waits for the one before";
  if (occupancy.active_sm_count < prediction.profile.sm_count) {
    return {headline, std::format("The grid gives work to {} of the {} SMs.",
                                  occupancy.active_sm_count, prediction.profile.sm_count)};
  }
  if (warp_count < prediction.profile.max_warps_per_sm) {
    return {headline, std::format("An SM has {} of its {} warps to run while one waits.",
                                  warp_count, prediction.profile.max_warps_per_sm)};
  }
  return {headline, "The SMs are full, so each thread needs more loads in flight, or wider ones."};
}

}  // namespace

const char* get_limit_title(Limit limit) { return kLimitNames[static_cast<int>(limit)].first; }
const char* get_limit_phrase(Limit limit) { return kLimitNames[static_cast<int>(limit)].second; }

std::array<HierarchyLink, 3> compute_hierarchy_links(const Prediction& prediction,
                                                     const PredictedTime& time) {
  const MemoryWork& memory = prediction.workload.memory;
  const auto make_flow = [](double bytes, const ByteFlow& above) {
    return ByteFlow{bytes, std::min(bytes, above.used_bytes)};
  };
  const HierarchyLink l1{"Warps and L1",
                         {memory.read_sectors * kSectorBytes, memory.read_used_bytes},
                         {memory.write_sectors * kSectorBytes, memory.write_used_bytes}};
  const HierarchyLink l2{"L1 and L2", make_flow(memory.l2_read_sectors * kSectorBytes, l1.read),
                         make_flow(memory.l2_write_sectors * kSectorBytes, l1.written)};
  return {l1,
          l2,
          {"L2 and DRAM", make_flow(time.dram_read_bytes, l2.read),
           make_flow(time.dram_write_bytes, l2.written)}};
}

std::vector<Limit> rank_limits(const PredictedTime& time) {
  std::vector<Limit> limits;
  for (int index = 0; index < kLimitCount; ++index) {
    if (time.limit_us[index] > 0.002 * time.time_us) limits.push_back(static_cast<Limit>(index));
  }
  std::ranges::stable_sort(limits, std::greater(), [&](Limit limit) {
    return std::pair(limit == time.bottleneck, time.get_limit_us(limit));
  });
  return limits;
}

BottleneckText describe_bottleneck(const Prediction& prediction, const PredictedTime& time) {
  const Workload& workload = prediction.workload;
  const MemoryWork& memory = workload.memory;
  switch (time.bottleneck) {
    case Limit::dram: return describe_dram(prediction, time);
    case Limit::l2_reads:
      return {std::format("L2 sets the time: it sends the SMs {}",
                          format_amount(memory.l2_read_sectors * kSectorBytes)),
              std::format("L1 holds {:.0f}% of the sectors that warps read.",
                          100 * (1 - memory.l2_read_sectors / memory.read_sectors))};
    case Limit::l2_writes: return describe_l2_writes(memory);
    case Limit::atomics:
      return {"Atomics set the time: many update the same few addresses",
              "L2 performs the atomics on one address, and on its neighbours, one after another."};
    case Limit::l1_wavefronts:
      return {"L1 sets the time: each SM's cache serves one wavefront a cycle",
              "Even a hit takes a wavefront, and lanes that read different words of one bank take "
              "several."};
    case Limit::shared_wavefronts:
      return {"Shared memory sets the time: each SM serves one wavefront a cycle",
              "Remove bank conflicts, or keep values in registers and use each several times."};
    case Limit::instruction_issue:
      return {"Instructions set the time: each SM issues four a cycle",
              "Most of them are not arithmetic on the data, but indices, branches and accesses."};
    case Limit::arithmetic:
      return {is_arithmetic_bound(prediction, time)
                  ? "Arithmetic sets the time: " + format_flop_rate(prediction.get_gigaflops(time))
                  : "Arithmetic sets the time",
              "Memory keeps up, so better access patterns would gain nothing."};
    case Limit::latency: return describe_latency(prediction);
    case Limit::block_launch:
      return {std::format("Starting blocks sets the time: there are {}",
                          format_integer(std::llround(workload.block_count))),
              "The GPU starts about one block a cycle, however small. Give each more work."};
    case Limit::launch_overhead: break;
  }
  return {"The launch itself sets the time: there is little work",
          "An empty kernel would take much of this time."};
}

std::string describe_occupancy(const Prediction& prediction) {
  const Occupancy& occupancy = prediction.occupancy;
  std::string text =
      std::format("An SM holds {}, {} of its {} warps; the next does not fit in its {}.",
                  format_count(occupancy.blocks_per_sm, "block"), occupancy.get_warps_per_sm(),
                  prediction.profile.max_warps_per_sm, get_resource_title(occupancy.limit));
  if (occupancy.resident_blocks < occupancy.blocks_per_sm)
    text += std::format(" This grid gives it at most {}.", occupancy.resident_blocks);
  return text;
}

// A product that waits for shared memory is judged by FLOP/s too: DRAM has nothing to do.
bool is_arithmetic_bound(const Prediction& prediction, const PredictedTime& time) {
  constexpr double kMinFlopsPerByte = 4;
  const DramWork& dram = prediction.workload.dram;
  return time.bottleneck != Limit::dram &&
         prediction.workload.flop_count > kMinFlopsPerByte * (dram.read_bytes + dram.written_bytes);
}

std::string format_predicted_duration(double duration_us) {
  return "≈ " + format_rounded_duration(duration_us);
}

std::string format_time_range(const PredictedTime& time) {
  return format_rounded_duration(time.low_us) + " to " + format_rounded_duration(time.high_us);
}

std::string format_flop_rate(double gigaflops) {
  return gigaflops < 1000 ? format_short_number(gigaflops) + " GFLOP/s"
                          : format_short_number(gigaflops / 1000) + " TFLOP/s";
}

}  // namespace wg
