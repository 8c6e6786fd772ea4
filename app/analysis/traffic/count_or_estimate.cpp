// Counts a launch exactly if time allows, and otherwise estimates it from a sample.
#include "analysis/traffic/totals.hpp"
#include "base/error.hpp"

namespace wg {

using namespace std::chrono_literals;

std::optional<Totals> count_or_estimate(const Plan& plan, const CountBudget& budget,
                                        const Deadline& deadline) {
  const auto make_deadline = [&](std::optional<std::chrono::milliseconds> timeout) {
    return timeout ? deadline.limit_duration(*timeout) : deadline;
  };
  if (budget.count_timeout != 0ms) {
    if (auto totals = count_launch(plan, {.deadline = make_deadline(budget.count_timeout)}))
      return totals;
  }
  return estimate_launch(plan, budget.sample_duration, make_deadline(budget.estimate_timeout));
}

Totals compute_totals_within(const Plan& plan, std::chrono::milliseconds count_timeout,
                             const std::stop_token& stop) {
  auto totals = count_or_estimate(
      plan, {.count_timeout = count_timeout, .sample_duration = count_timeout > 0ms ? 20ms : 3ms},
      {.stop = stop});
  if (!totals) throw_error(ErrorKind::cancelled, "the count was stopped");
  return *std::move(totals);
}

}  // namespace wg
