// Totals from a sample of blocks.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>

#include "analysis/traffic/request_counter.hpp"
#include "emulator/executor.hpp"

namespace wg {
namespace {

using Clock = Deadline::Clock;

// The first block along an axis, the last, or those between.
struct AxisRange {
  i64 first = 0;
  i64 count = 0;
};

std::vector<AxisRange> split_axis(i64 blocks) {
  std::vector<AxisRange> ranges{{0, 1}, {1, blocks - 2}, {blocks - 1, blocks > 1 ? 1 : 0}};
  std::erase_if(ranges, [](const AxisRange& range) { return range.count < 1; });
  return ranges;
}

// The blocks at one corner, edge or face of the grid, or inside it.
struct Stratum {
  Dim3 first;
  Dim3 size;
};

std::vector<Stratum> make_strata(Dim3 grid) {
  std::vector<Stratum> strata;
  for (const AxisRange z : split_axis(grid.z)) {
    for (const AxisRange y : split_axis(grid.y)) {
      for (const AxisRange x : split_axis(grid.x))
        strata.push_back({{x.first, y.first, z.first}, {x.count, y.count, z.count}});
    }
  }
  return strata;
}

// Subsamples a long block once `soft_deadline` expires. From then on most requests are assumed to
// cost the same as their site's last one, and the later warps are skipped: without a barrier, warps
// run sequentially, so the counted ones are complete.
class Sampler : public Observer {
 public:
  Sampler(const Plan& plan, Deadline soft_deadline)
      : plan_(plan),
        counter_(plan),
        soft_deadline_(std::move(soft_deadline)),
        can_truncate_(std::ranges::none_of(
            plan.ops,
            [](const Op& op) { return op.kind == Op::Kind::barrier || op.is_spin_loop; })),
        site_counts_(plan.program->sites.size()) {}

  i64 handle_request(const RequestEvent& event) override {
    constexpr i64 kDeadlineCheckInterval = 20'000;
    if (!exact_totals_ && ++request_count_ % kDeadlineCheckInterval == 0 &&
        soft_deadline_.is_expired()) {
      counter_.end_block();
      exact_totals_ = counter_.take_totals(plan_);
    }
    if (std::exchange(warp_, event.warp) < event.warp && exact_totals_ && can_truncate_ &&
        first_skipped_warp == 0) {
      first_skipped_warp = event.warp;
      stop.request_stop();
    }
    return first_skipped_warp == 0 ? counter_.handle_request(event) : 0;
  }

  bool should_skip_request(int site, int warp) override {
    constexpr i64 kSamplePeriod = 61;  // prime, to avoid aliasing with the addresses' alignment
    if (!exact_totals_ || warp != warp_ || first_skipped_warp > 0 ||
        site_counts_[site]++ % kSamplePeriod == 0)
      return false;
    counter_.repeat_last_request(site);
    return true;
  }

  void end_block() {
    counter_.end_block();
    request_count_ = 0;
  }

  Totals take_totals() {
    Totals totals = counter_.take_totals(plan_);
    if (!exact_totals_) return totals;
    // The sectors of skipped requests were not recorded. Assume the same ratio of distinct sectors
    // as before.
    for (std::size_t array = 0; array < totals.traffic.size(); ++array) {
      const i64 array_sectors =
          ceil_div(plan_.launch->arrays[array].get_storage_bytes(), kSectorBytes);
      for (const int direction : {0, 1}) {
        const Traffic& before = exact_totals_->traffic[array][direction];
        Traffic& after = totals.traffic[array][direction];
        if (before.requested_sectors == 0) continue;
        const double distinct_ratio = compute_ratio(before.block_sectors, before.requested_sectors);
        after.block_sectors = std::min<i64>(
            std::llround(distinct_ratio * static_cast<double>(after.requested_sectors)),
            std::max<i64>(array_sectors - before.block_sectors, 0));
      }
    }
    add_scaled_totals(totals, *exact_totals_, 1);
    return totals;
  }

  int first_skipped_warp = 0;  // 0 if no warp was skipped
  std::stop_source stop;

 private:
  const Plan& plan_;
  RequestCounter counter_;
  Deadline soft_deadline_;
  bool can_truncate_;
  std::optional<Totals> exact_totals_;  // counted before subsampling began
  std::vector<i64> site_counts_;        // requests since then, by site
  int warp_ = 0;
  i64 request_count_ = 0;  // in this block
};

// Estimates from one of the stratum's blocks, and as many more as `time_budget` allows.
std::optional<Totals> estimate_stratum(const Plan& plan, MemoryImage& memory,
                                       const Stratum& stratum, Clock::duration time_budget,
                                       const Deadline& deadline) {
  const Deadline soft_deadline = deadline.limit_duration(time_budget);
  Sampler sampler(plan, soft_deadline);
  const std::stop_callback forward_stop(deadline.stop, [&] { sampler.stop.request_stop(); });
  Executor executor(plan, memory, sampler, {sampler.stop.get_token(), deadline.expiry});
  executor.disable_awaited_blocks();
  auto status = Executor::Status::finished;
  i64 sampled_blocks = 0;
  while (status == Executor::Status::finished && sampled_blocks < stratum.size.get_count() &&
         (sampled_blocks == 0 || !soft_deadline.is_expired())) {
    const Dim3 offset =
        stratum.size.get_position(permute_index(0, sampled_blocks++, stratum.size.get_count()));
    status = executor.run_block(plan.launch->grid.get_linear_index(
        {stratum.first.x + offset.x, stratum.first.y + offset.y, stratum.first.z + offset.z}));
    sampler.end_block();
  }
  if (status == Executor::Status::cancelled && sampler.first_skipped_warp == 0) return std::nullopt;
  const i64 warps = plan.launch->get_warps_per_block();
  const i64 counted_warps =
      sampled_blocks * warps -
      (sampler.first_skipped_warp > 0 ? warps - sampler.first_skipped_warp : 0);
  Totals totals = make_empty_totals(plan);
  add_scaled_totals(totals, sampler.take_totals(),
                    compute_ratio(stratum.size.get_count() * warps, counted_warps));
  add_faults(totals, executor.get_faults(), executor.get_skipped_barrier_line());
  return totals;
}

}  // namespace

std::optional<Totals> estimate_launch(const Plan& plan, std::chrono::milliseconds time_budget,
                                      const Deadline& deadline) {
  const std::vector<Stratum> strata = make_strata(plan.launch->grid);
  MemoryImage memory = plan.fork_memory();
  const i64 threads = choose_thread_count(plan, 0, std::ssize(strata));
  const Clock::duration stratum_budget =
      Clock::duration(time_budget) / ceil_div(std::ssize(strata), threads);
  Totals totals = make_empty_totals(plan);
  totals.exact = false;
  std::mutex merge_mutex;
  std::atomic<i64> next = 0;
  bool cancelled = false;
  run_on_threads(threads, [&] {
    for (i64 index = 0; (index = next++) < std::ssize(strata);) {
      const auto part = estimate_stratum(plan, memory, strata[index], stratum_budget, deadline);
      const std::scoped_lock lock(merge_mutex);
      cancelled = cancelled || !part;
      if (cancelled) return;
      add_scaled_totals(totals, *part, 1);
      add_faults(totals, part->faults, part->skipped_barrier_line);
      if (totals.find_fatal_fault() != nullptr) return;
    }
  });
  if (cancelled) return std::nullopt;
  // A sampled block may wait for one that the sample skipped, so such a launch runs in order.
  if (const Fault* fatal = totals.find_fatal_fault();
      fatal != nullptr && fatal->limit_cause == LimitCause::unscheduled_thread)
    return count_launch(plan, {.deadline = deadline});
  return finalize_totals(std::move(totals), plan);
}

}  // namespace wg
