#include "profiling/live/profile_loop.hpp"

#include <utility>

#include "diagnostics/gpu_block_reason.hpp"

namespace wg {

using Clock = ProfileSession::Clock;

void ProfileLoop::run_until_stopped(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const GpuWorkItem work = queue_.get_work_item();
    const Result<bool> is_busy = try_invoke([&] { return run_step(work); });
    if (!is_busy) recover_from_error(is_busy.error());
    if (is_busy.value_or(true)) continue;
    if (queue_.mark_idle()) publisher_.wake_reader();
    const auto next_sample_time = profile_ && !work.request.paused
                                      ? profile_->get_next_sample_time()
                                      : Clock::time_point::max();
    queue_.wait_for_work(stop, std::min(next_sample_time, Clock::now() + std::chrono::hours(1)));
  }
  discard_profile();
  connection_.close_worker();
}

bool ProfileLoop::run_step(const GpuWorkItem& work) {
  const ProfileRequest& request = work.request;
  if (work.selection) {
    discard_profile();
    connection_.open_worker(*work.selection);
  } else if (!active_request_ ||
             (connection_.get_client() != nullptr ? !active_request_->has_same_profile(request)
                                                  : *active_request_ != request)) {
    begin_profile(request);
  } else if (profile_ && !request.paused && Clock::now() >= profile_->get_next_sample_time() &&
             !std::exchange(has_just_sampled_, true)) {
    profile_->take_samples();
    publish_results(profile_->get_view());
  } else {
    has_just_sampled_ = false;
    if (profile_ && !request.paused && profile_->run_next_step(request, work.request_stop)) {
      publish_results(profile_->get_view());
    } else if (work.task) {
      run_queued_task(*work.task);
    } else {
      return false;
    }
  }
  return true;
}

void ProfileLoop::begin_profile(const ProfileRequest& request) {
  if (active_request_ && active_request_->prepared && active_request_->prepared != request.prepared)
    connection_.reset_restart_count();
  active_request_ = request;
  profile_.reset();
  GpuClient* gpu = connection_.get_client();
  if (gpu == nullptr) {
    publish_results(make_recorded_view(get_recordings(), request));
  } else if (request.prepared && request.is_allowed) {
    publish_results(profile_.emplace(*gpu, pipeline_, profile_cache_, request).get_view());
  } else {
    const bool has_fault = request.prepared && request.totals && !request.totals->faults.empty();
    publish_results(
        {.message = has_fault ? std::format("Not run on the GPU, since {}.",
                                            describe_gpu_block_reason(request.totals->faults[0]))
                              : "",
         .prepared = request.prepared});
  }
}

// Drops all that refers to the current worker.
void ProfileLoop::discard_profile() {
  profile_.reset();
  active_request_.reset();
  profile_cache_ = {};
}

GpuTiming ProfileLoop::time_task(const TimingTask& task) {
  if (GpuClient* gpu = connection_.get_client()) {
    GpuTiming measured =
        GpuProfiler(*gpu, JobSlot::secondary, task.prepared).measure_time(task.cache);
    gpu->send_request<UnloadReply>(UnloadRequest{JobSlot::secondary});
    return measured;
  }
  const Recordings& recordings = get_recordings();
  if (const auto recorded = recordings.find_time(task.recording_key, task.cache, task.reference))
    return *recorded;
  throw_error(ErrorKind::no_gpu, "no time was recorded for this experiment{}",
              recordings.find_recording(task.recording_key) != nullptr
                  ? " on the same GPU by the same method"
                  : "");
}

void ProfileLoop::run_queued_task(TimingTask& task) {
  const Result<GpuTiming> time = try_invoke([&] { return time_task(task); });
  queue_.complete_task(task, time);
  const GpuClient* gpu = connection_.get_client();
  if (time || gpu == nullptr) return;
  if (!gpu->is_connected()) throw Error(time.error());
  if (!gpu->is_open()) active_request_.reset();  // the error also unloaded the current experiment
}

void ProfileLoop::recover_from_error(Diagnostic diagnostic) {
  GpuClient* gpu = connection_.get_client();
  if (gpu == nullptr) {
    publish_error(diagnostic);
    return;
  }
  if (gpu->is_connected()) {
    const Result<void> recovery = try_invoke([&] {
      if (profile_) {
        profile_->abort_with_error(diagnostic);
        publish_results(profile_->get_view());
      } else {
        publish_error(diagnostic);
      }
      gpu->open_device();  // reopen now, so that it is ready for the next experiment
    });
    if (recovery) return;
    diagnostic = recovery.error();
  }
  const std::optional<ProfileRequest> failed_request = active_request_;
  discard_profile();
  connection_.recover_worker(diagnostic);
  if (failed_request && connection_.get_client() != nullptr && connection_.is_at_restart_limit()) {
    active_request_ = failed_request;  // so that it is not retried
    publish_results({.prepared = failed_request->prepared});
  }
}

void ProfileLoop::publish_results(GpuView results) {
  if (results.message.empty()) results.message = connection_.get_status_message();
  publisher_.publish_results(std::move(results));
}

void ProfileLoop::publish_error(const Diagnostic& diagnostic) {
  publish_results({.message = diagnostic.message,
                   .prepared = active_request_ ? active_request_->prepared : nullptr});
}

const Recordings& ProfileLoop::get_recordings() {
  return recordings_ ? *recordings_ : recordings_.emplace();
}

}  // namespace wg
