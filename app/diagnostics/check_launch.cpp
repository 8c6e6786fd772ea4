#include "diagnostics/check_launch.hpp"

#include <future>

#include "analysis/hazards/check_hazards.hpp"

namespace wg {

std::optional<CheckedLaunch> check_launch(const PreparedLaunch& prepared,
                                          const CountBudget& budget) {
  std::packaged_task<HazardReport(std::stop_token)> task([&](const std::stop_token& stop) {
    const Deadline deadline{stop};
    return check_hazards(prepared, budget.count_timeout
                                       ? deadline.limit_duration(2 * *budget.count_timeout)
                                       : deadline);
  });
  std::future<HazardReport> hazards = task.get_future();
  std::jthread thread(std::move(task));
  std::optional<Totals> totals = count_or_estimate(prepared.plan, budget);
  if (!totals) return std::nullopt;
  if (!totals->exact) {
    hazards.wait_for(std::chrono::seconds(1));
    thread.request_stop();
  }
  return CheckedLaunch{*std::move(totals), hazards.get()};
}

}  // namespace wg
