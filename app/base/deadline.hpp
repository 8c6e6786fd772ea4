// A cancellation token and a deadline, which long computations poll.
#pragma once

#include <algorithm>
#include <chrono>
#include <stop_token>

namespace wg {

struct Deadline {
  using Clock = std::chrono::steady_clock;
  std::stop_token stop;
  Clock::time_point expiry = Clock::time_point::max();

  [[nodiscard]] bool is_expired() const {
    return stop.stop_requested() || (expiry != Clock::time_point::max() && Clock::now() > expiry);
  }
  [[nodiscard]] Deadline limit_duration(Clock::duration timeout) const {
    return {stop, std::min(expiry, Clock::now() + timeout)};
  }
};

}  // namespace wg
