#include "analysis/traffic/totals.hpp"

#include <ranges>

#include "analysis/traffic/launch_count.hpp"

namespace wg {

Traffic& Traffic::operator+=(const Traffic& other) {
  requested_bytes += other.requested_bytes;
  requested_sectors += other.requested_sectors;
  block_sectors += other.block_sectors;
  launch_sectors += other.launch_sectors;
  return *this;
}

Cost Totals::sum_cost(const Program& program, Space space, AccessKind kind) const {
  Cost cost;
  for (std::size_t site = 0; site < sites.size(); ++site) {
    if (program.sites[site].kind == kind) cost += sites[site][static_cast<int>(space)];
  }
  return cost;
}

i64 Totals::count_requests() const {
  i64 requests = 0;
  for (const Cost& cost : sites | std::views::join) requests += cost.requests;
  return requests;
}

Traffic Totals::sum_traffic() const {
  Traffic total;
  for (const auto& [read, written] : traffic) (total += read) += written;
  return total;
}

const Fault* Totals::find_fatal_fault() const {
  return !faults.empty() && faults.back().is_fatal() ? &faults.back() : nullptr;
}

std::optional<Totals> count_launch(const Plan& plan, const CountOptions& options) {
  MemoryImage memory = plan.fork_memory();
  LaunchCount count(plan, options, limits::kMaxPrintedBytes, true);
  const i64 thread_count = choose_thread_count(plan, options.threads, count.get_chunk_count());
  run_on_threads(thread_count, [&] {
    CountWorker worker(plan, memory, {.deadline = options.deadline});
    count.run_chunks(worker, thread_count);
    count.merge_worker(worker);
  });
  return count.is_cancelled() ? std::nullopt : std::optional(count.take_totals());
}

}  // namespace wg
