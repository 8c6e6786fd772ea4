#include "profiling/live/work_queue.hpp"

#include <utility>

namespace wg {

void GpuWorkQueue::set_request(ProfileRequest request) {
  const std::scoped_lock lock(mutex_);
  if (request == request_) return;
  if (!request.has_same_profile(request_) || request.block != request_.block)
    std::exchange(request_stop_, {}).request_stop();
  request_ = std::move(request);
  notify_consumer();
}

void GpuWorkQueue::request_connection(GpuSelection selection) {
  const std::scoped_lock lock(mutex_);
  pending_selection_ = std::move(selection);
  connection_stop_.request_stop();
  notify_consumer();
}

void GpuWorkQueue::wait_for_connection(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] { return !pending_selection_ && !is_connecting_; });
}

Result<GpuTiming> GpuWorkQueue::run_task(TimingTask task, const std::stop_token& stop) {
  const auto queued = std::make_shared<TimingTask>(std::move(task));
  std::unique_lock lock(mutex_);
  tasks_.push_back(queued);
  notify_consumer();
  changed_.wait(lock, stop, [&] { return queued->result.has_value(); });
  std::erase(tasks_, queued);
  return queued->result.value_or(
      std::unexpected(Diagnostic{ErrorKind::cancelled, 0, "the timing was stopped"}));
}

bool GpuWorkQueue::is_idle() const {
  const std::scoped_lock lock(mutex_);
  return is_idle_;
}

void GpuWorkQueue::shut_down() {
  const std::scoped_lock lock(mutex_);
  is_shut_down_ = true;
  connection_stop_.request_stop();
  request_stop_.request_stop();
}

GpuWorkItem GpuWorkQueue::get_work_item() {
  const std::scoped_lock lock(mutex_);
  has_new_work_ = false;
  if (pending_selection_ && !is_shut_down_) connection_stop_ = {};
  return {request_, request_stop_.get_token(), pending_selection_,
          tasks_.empty() || request_.paused ? nullptr : tasks_.front()};
}

void GpuWorkQueue::complete_task(TimingTask& task, const Result<GpuTiming>& result) {
  const std::scoped_lock lock(mutex_);
  task.result = result;
  std::erase_if(tasks_, [&](const auto& queued) { return queued.get() == &task; });
  changed_.notify_all();
}

std::stop_token GpuWorkQueue::begin_connection(const GpuSelection& selection) {
  const std::scoped_lock lock(mutex_);
  // A stop means that the connection was requested again since get_work_item.
  if (pending_selection_ == selection && !connection_stop_.stop_requested())
    pending_selection_.reset();
  is_connecting_ = true;
  return connection_stop_.get_token();
}

void GpuWorkQueue::end_connection() {
  const std::scoped_lock lock(mutex_);
  is_connecting_ = false;
  changed_.notify_all();
}

void GpuWorkQueue::mark_busy() {
  const std::scoped_lock lock(mutex_);
  is_idle_ = false;
}

bool GpuWorkQueue::mark_idle() {
  const std::scoped_lock lock(mutex_);
  return !has_new_work_ && !std::exchange(is_idle_, true);
}

void GpuWorkQueue::wait_for_work(const std::stop_token& stop,
                                 std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, stop, deadline, [&] { return has_new_work_; });
}

void GpuWorkQueue::notify_consumer() {
  has_new_work_ = true;
  is_idle_ = false;
  changed_.notify_all();
}

}  // namespace wg
