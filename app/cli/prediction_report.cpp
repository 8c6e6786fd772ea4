#include "cli/prediction_report.hpp"

#include <magic_enum/magic_enum.hpp>

#include "analysis/performance/hierarchy.hpp"
#include "base/text.hpp"
#include "worker/predictor.hpp"

namespace wg {

Json serialize_prediction(const Prediction& prediction, CacheMode cache) {
  const PredictedTime& time = get_predicted_time(prediction, cache);
  const MemoryWork& memory = prediction.workload.memory;
  const Occupancy& occupancy = prediction.occupancy;
  Json json = {{"origin", "predicted"},
               {"gpu_profile", prediction.profile.name},
               {"cache", to_string(cache)},
               {"time_us", time.time_us},
               {"low_us", time.low_us},
               {"high_us", time.high_us},
               {"bottleneck", magic_enum::enum_name(time.bottleneck)},
               {"cold_us", prediction.cold.time_us},
               {"warm_us", prediction.warm.time_us},
               {"limits_us", Json::object()},
               {"l2_read_sectors", std::llround(memory.l2_read_sectors)},
               {"l2_write_sectors", std::llround(memory.l2_write_sectors)},
               {"dram_read_bytes", std::llround(time.dram_read_bytes)},
               {"dram_write_bytes", std::llround(time.dram_write_bytes)},
               {"l1_wavefronts", std::llround(memory.global_wavefronts + memory.shared_wavefronts)},
               {"warp_instructions", std::llround(prediction.workload.instructions)},
               {"gflop_per_s", prediction.get_gigaflops(time)},
               {"registers", occupancy.register_count},
               {"blocks_per_sm", occupancy.blocks_per_sm},
               {"warps_per_sm", occupancy.get_warps_per_sm()},
               {"occupancy_limit", magic_enum::enum_name(occupancy.limit)},
               {"caveats", Json::array()}};
  for (const Limit limit : magic_enum::enum_values<Limit>())
    json["limits_us"][magic_enum::enum_name(limit)] = time.get_limit_us(limit);
  for (const Caveat& caveat : prediction.caveats) json["caveats"].push_back(caveat.text);
  return json;
}

std::string format_prediction_summary(const Prediction& prediction, CacheMode cache) {
  const PredictedTime& time = get_predicted_time(prediction, cache);
  return std::format("Predicted for the {}, {} cache: {} ({})\n  {}.", prediction.profile.name,
                     to_string(cache), format_predicted_duration(time.time_us),
                     format_time_range(time), describe_bottleneck(prediction, time).headline);
}

void print_prediction(const Prediction& prediction, CacheMode cache) {
  const PredictedTime& time = get_predicted_time(prediction, cache);
  std::println("{} {}\n\nTime that each part would take alone:",
               format_prediction_summary(prediction, cache),
               describe_bottleneck(prediction, time).cause);
  for (const Limit limit : rank_limits(time))
    std::println("  {:<22}{:>10}", get_limit_title(limit),
                 format_duration(time.get_limit_us(limit)));
  std::println("\n  {:<22}{:>10}{:>10}", "", "read", "written");
  for (const HierarchyLink& link : compute_hierarchy_links(prediction, time)) {
    std::println("  {:<22}{:>10}{:>10}", link.title, format_bytes(std::llround(link.read.bytes)),
                 format_bytes(std::llround(link.written.bytes)));
  }
  std::println("\n{}", describe_occupancy(prediction));
  if (prediction.workload.flop_count > 0)
    std::println("Arithmetic: {}.", format_flop_rate(prediction.get_gigaflops(time)));
  for (const Caveat& caveat : prediction.caveats)
    std::println("The range is wider than usual. {}", caveat.text);
}

}  // namespace wg
