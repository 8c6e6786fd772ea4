#include "diagnostics/advice_gain.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace wg {
namespace {

// The same bytes in as few sectors, cache lines and wavefronts as can hold them.
MemoryWork make_ideal_work(const SiteWork& site, i64 lane_bytes) {
  MemoryWork work = site.work;
  const auto limit_to = [](double& count, double ideal) { count = std::min(count, ideal); };
  const double used_bytes = work.read_used_bytes + work.write_used_bytes;
  limit_to(work.shared_wavefronts,
           site.requests * std::ceil(compute_ratio(lane_bytes, kBankBytes)));
  limit_to(work.global_wavefronts, std::max(site.requests, used_bytes / kLineBytes));
  limit_to(work.l2_read_lines, work.read_used_bytes / kLineBytes);
  limit_to(work.l2_read_sectors, work.read_used_bytes / kSectorBytes);
  limit_to(work.l2_write_lines, work.write_used_bytes / kLineBytes);
  limit_to(work.l2_write_sectors, work.write_used_bytes / kSectorBytes);
  work.l2_partial_sectors = work.refetched_granules = work.rewritten_sectors = 0;
  return work;
}

// A fix to an index expression changes all accesses of its line, and swapping axes all global ones.
void coalesce_accesses(Prediction& fixed, const Finding& finding, const Program& program) {
  Workload& workload = fixed.workload;
  const bool is_shared = finding.kind == FindingKind::bank_conflict;
  for (std::size_t index = 0; index < fixed.sites.size(); ++index) {
    const SiteWork& site = fixed.sites[index];
    if ((site.work.shared_wavefronts > 0) != is_shared ||
        (finding.kind != FindingKind::swapped_xy &&
         program.sites[index].line != program.sites[finding.site].line))
      continue;
    workload.memory.add_scaled(site.work, -1);
    workload.memory.add_scaled(make_ideal_work(site, program.sites[index].bytes), 1);
  }
  if (is_shared) return;
  DramWork& dram = workload.dram;
  dram.read_bytes = std::min(dram.read_bytes, workload.memory.l2_read_sectors * kSectorBytes);
  dram.written_bytes =
      std::min(dram.written_bytes, workload.memory.l2_write_sectors * kSectorBytes);
  dram.fill_bytes = std::min(dram.fill_bytes, workload.memory.l2_partial_sectors * kSectorBytes);
  dram.sparse_lines = 0;
}

void scale_path(PathTime& path, double factor) {
  path = {path.cycles * factor, static_cast<float>(path.miss_waits * factor),
          static_cast<float>(path.dram_waits * factor)};
}

// The same work in blocks that are `factor` times as many and as short.
void split_blocks(Prediction& fixed, double factor) {
  fixed.workload.block_count = std::ceil(fixed.workload.block_count * factor);
  scale_path(fixed.workload.block_path, 1 / factor);
}

// Returns false if the model cannot express the fix.
bool apply_ideal_fix(Prediction& fixed, const Finding& finding, const Program& program) {
  using enum FindingKind;
  Workload& workload = fixed.workload;
  if (finding.site >= 0 && finding.site < std::ssize(fixed.sites) &&
      is_one_of(finding.kind, {swapped_xy, strided, scattered, unaligned_start, narrow_block,
                               partial_struct, split_struct, bank_conflict})) {
    // Scattered atomics may wait for each other, whatever their sectors.
    if (program.sites[finding.site].kind == AccessKind::atomic) return false;
    coalesce_accesses(fixed, finding, program);
  } else if (finding.kind == atomic_contention && workload.atomic_concentration > 0) {
    workload.atomic_concentration = 0;
  } else if (finding.kind == pointer_chase && workload.block_path.miss_waits > 0) {
    scale_path(workload.block_path, 1 / std::min<double>(workload.block_path.miss_waits + 0.01, 2));
  } else if (finding.kind == few_blocks) {
    const auto wave_blocks =
        static_cast<double>(fixed.occupancy.blocks_per_sm * fixed.profile.sm_count);
    const double max_factor = workload.block_path.cycles / fixed.profile.dram_latency_cycles;
    split_blocks(fixed, std::max(std::min(wave_blocks / workload.block_count, max_factor), 1.0));
  } else {
    return false;
  }
  return true;
}

// The ratio of the times, or 1 if the fixed one lies within the range.
std::optional<double> compute_gain(const Finding& finding, const Program& program,
                                   const Prediction& prediction, L2State l2_state) {
  return predict_fixed_time(finding, program, prediction, l2_state)
      .transform([&](const PredictedTime& fixed) {
        const PredictedTime time = solve_time(prediction, l2_state);
        return fixed.time_us < time.low_us ? time.time_us / fixed.time_us : 1;
      });
}

}  // namespace

std::optional<PredictedTime> predict_fixed_time(const Finding& finding, const Program& program,
                                                const Prediction& prediction, L2State l2_state) {
  if (finding.severity != Severity::advice) return std::nullopt;
  Prediction fixed = prediction;
  if (!apply_ideal_fix(fixed, finding, program)) return std::nullopt;
  return solve_time(fixed, l2_state);
}

Finding add_predicted_gain(Finding finding, const Program& program, const Prediction& prediction,
                           L2State l2_state) {
  const std::optional<double> gain = compute_gain(finding, program, prediction, l2_state);
  if (!gain) return finding;
  if (*gain > 1) {
    finding.cause += std::format(" Predicted gain: up to {}×.",
                                 format_short_number(*gain < 10 ? *gain : std::round(*gain)));
  } else {
    finding.cause += std::format(" Predicted gain: little or none; the limit is {}.",
                                 get_limit_phrase(solve_time(prediction, l2_state).bottleneck));
  }
  return finding;
}

void rank_advice(std::vector<Finding>& findings, const Program& program,
                 const Prediction& prediction, L2State l2_state) {
  constexpr double kUnknownGain = 1.01;
  std::vector<std::pair<double, Finding>> ranked;
  auto advice = findings | std::views::filter([](const Finding& finding) {
                  return finding.severity == Severity::advice;
                });
  for (const Finding& finding : advice)
    ranked.emplace_back(compute_gain(finding, program, prediction, l2_state).value_or(kUnknownGain),
                        finding);
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<double, Finding>::first);
  std::ranges::copy(ranked | std::views::values, advice.begin());
}

}  // namespace wg
