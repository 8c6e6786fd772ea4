// A background job: new work cancels older work, and results are delivered on the UI thread.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "base/deadline.hpp"

namespace wg {

class Job {
 public:
  // Schedules a callback on the UI thread; it is dropped if the work is cancelled first.
  using Deliver = std::function<void(std::function<void()>)>;
  using Work = std::function<void(const Deadline&, const Deliver&)>;

  explicit Job(std::function<void()> wake);
  ~Job();
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  void start_work(Work work);  // `work` must not throw
  void cancel_work() { start_work(nullptr); }

  // Waits up to `timeout` for the work to finish, then runs the delivered callbacks.
  void collect_results(std::chrono::milliseconds timeout = {});
  [[nodiscard]] bool is_busy() const;

 private:
  void run_worker_loop(const std::stop_token& shutdown);

  std::function<void()> wake_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Work pending_work_;
  bool running_ = false;
  std::stop_source stop_source_;
  std::vector<std::function<void()>> pending_results_;
  std::jthread thread_;
};

}  // namespace wg
