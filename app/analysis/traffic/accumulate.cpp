#include "analysis/traffic/accumulate.hpp"

#include <algorithm>
#include <cmath>

namespace wg {

i64 choose_thread_count(const Plan& plan, i64 requested_threads, i64 task_count) {
  if (plan.is_sequential) return 1;
  return std::min(requested_threads > 0 ? requested_threads : get_core_count(), task_count);
}

Totals make_empty_totals(const Plan& plan) {
  Totals totals;
  totals.sites.resize(plan.program->sites.size());
  totals.traffic.resize(plan.launch->arrays.size());
  return totals;
}

void add_scaled_totals(Totals& sum, const Totals& part, double factor) {
  const auto scale_count = [&](i64 count) {
    return factor == 1 ? count : std::llround(static_cast<double>(count) * factor);
  };
  for (std::size_t site = 0; site < sum.sites.size(); ++site) {
    for (int space = 0; space < kSpaceCount; ++space) {
      sum.sites[site][space] +=
          factor == 1 ? part.sites[site][space] : part.sites[site][space].scale_by(factor);
    }
  }
  for (std::size_t array = 0; array < sum.traffic.size(); ++array) {
    for (const int direction : {0, 1}) {
      const Traffic& traffic = part.traffic[array][direction];
      sum.traffic[array][direction] +=
          {scale_count(traffic.requested_bytes), scale_count(traffic.requested_sectors),
           scale_count(traffic.block_sectors), 0};
    }
  }
}

void add_faults(Totals& totals, const std::vector<Fault>& faults, int skipped_barrier_line) {
  std::vector<Fault> merged = std::exchange(totals.faults, {});
  merged.insert(merged.end(), faults.begin(), faults.end());
  std::ranges::stable_sort(merged, {}, &Fault::block);
  for (const Fault& fault : merged) {
    add_fault(totals.faults, fault);
    if (fault.is_fatal()) break;
  }
  totals.skipped_barrier_line = std::max(totals.skipped_barrier_line, skipped_barrier_line);
}

Totals finalize_totals(Totals totals, const Plan& plan) {
  if (totals.find_fatal_fault() == nullptr) return totals;
  Totals stopped = make_empty_totals(plan);
  stopped.exact = stopped.complete = false;
  stopped.faults = std::move(totals.faults);
  stopped.printf_output = std::move(totals.printf_output);
  return stopped;
}

}  // namespace wg
