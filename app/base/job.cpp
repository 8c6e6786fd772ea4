#include "base/job.hpp"

namespace wg {

Job::Job(std::function<void()> wake)
    : wake_(std::move(wake)),
      thread_([this](const std::stop_token& shutdown) { run_worker_loop(shutdown); }) {}

Job::~Job() { cancel_work(); }

void Job::start_work(Work work) {
  const std::scoped_lock lock(mutex_);
  std::exchange(stop_source_, {}).request_stop();
  pending_results_.clear();
  pending_work_ = std::move(work);
  changed_.notify_all();
}

void Job::run_worker_loop(const std::stop_token& shutdown) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, shutdown, [&] { return pending_work_ != nullptr; })) {
    Work work = std::exchange(pending_work_, nullptr);
    const std::stop_token stop = stop_source_.get_token();
    running_ = true;
    lock.unlock();
    work({stop}, [&](std::function<void()> result) {
      const std::scoped_lock delivery_lock(mutex_);
      if (stop.stop_requested()) return;
      pending_results_.push_back(std::move(result));
      wake_();
    });
    work = nullptr;
    lock.lock();
    running_ = false;
    changed_.notify_all();
    wake_();
  }
}

void Job::collect_results(std::chrono::milliseconds timeout) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, timeout, [&] { return !running_ && !pending_work_; });
  // One at a time, since a callback may restart this job and so cancel the remaining ones.
  while (!pending_results_.empty()) {
    const auto result = std::move(pending_results_.front());
    pending_results_.erase(pending_results_.begin());
    lock.unlock();
    result();
    lock.lock();
  }
}

bool Job::is_busy() const {
  const std::scoped_lock lock(mutex_);
  return running_ || pending_work_ || !pending_results_.empty();
}

}  // namespace wg
