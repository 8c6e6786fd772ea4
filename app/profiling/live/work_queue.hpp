// The pending work of ProfileLoop's thread: the latest request, a device to connect to, and the
// timing tasks of background jobs.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "profiling/live/gpu_view.hpp"
#include "worker/gpu_client.hpp"

namespace wg {

// An experiment to time between the samples of the requested one.
struct TimingTask {
  std::string recording_key;
  std::shared_ptr<const PreparedLaunch> prepared;
  CacheMode cache = CacheMode::cold;
  std::optional<GpuTiming> reference;       // a recorded time must be comparable with it
  std::optional<Result<GpuTiming>> result;  // guarded by the queue
};

// A snapshot of the queue.
struct GpuWorkItem {
  ProfileRequest request;
  std::stop_token request_stop;  // requested once `request` is outdated
  std::optional<GpuSelection> selection;
  std::shared_ptr<TimingTask> task;
};

// Thread-safe.
class GpuWorkQueue {
 public:
  explicit GpuWorkQueue(GpuSelection selection) : pending_selection_(std::move(selection)) {}

  // For producers.
  void set_request(ProfileRequest request);
  void request_connection(GpuSelection selection);        // cancels the current connection
  void wait_for_connection(const std::stop_token& stop);  // until it has succeeded or failed
  Result<GpuTiming> run_task(TimingTask task, const std::stop_token& stop);  // waits for its result
  [[nodiscard]] bool is_idle() const;
  void shut_down();  // cancels the request and the connection for good

  // For the consumer.
  GpuWorkItem get_work_item();
  void complete_task(TimingTask& task, const Result<GpuTiming>& result);
  std::stop_token begin_connection(const GpuSelection& selection);  // the token cancels it
  void end_connection();
  void mark_busy();
  bool mark_idle();  // true if the queue was busy, and nothing arrived since get_work_item
  void wait_for_work(const std::stop_token& stop, std::chrono::steady_clock::time_point deadline);

 private:
  void notify_consumer();

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  ProfileRequest request_;
  std::optional<GpuSelection> pending_selection_;
  std::deque<std::shared_ptr<TimingTask>> tasks_;
  std::stop_source request_stop_;
  std::stop_source connection_stop_;
  bool is_connecting_ = false;
  bool has_new_work_ = false;
  bool is_idle_ = false;
  bool is_shut_down_ = false;
};

}  // namespace wg
