// The consumer of a GpuWorkQueue. Each step connects, starts or advances a ProfileSession, samples
// its time, or runs one timing task.
#pragma once

#include "profiling/live/gpu_connection.hpp"
#include "profiling/live/profile_session.hpp"

namespace wg {

class ProfileLoop {
 public:
  ProfileLoop(Pipeline& pipeline, GpuWorkQueue& queue, GpuViewPublisher& publisher,
              GpuConnection& connection)
      : pipeline_(pipeline), queue_(queue), publisher_(publisher), connection_(connection) {}

  void run_until_stopped(const std::stop_token& stop);

 private:
  bool run_step(const GpuWorkItem& work);  // false if only periodic sampling remains
  void begin_profile(const ProfileRequest& request);
  void discard_profile();
  GpuTiming time_task(const TimingTask& task);
  void run_queued_task(TimingTask& task);
  void recover_from_error(Diagnostic diagnostic);
  void publish_results(GpuView results);
  void publish_error(const Diagnostic& diagnostic);
  const Recordings& get_recordings();

  Pipeline& pipeline_;
  GpuWorkQueue& queue_;
  GpuViewPublisher& publisher_;
  GpuConnection& connection_;
  ProfileCache profile_cache_;
  std::optional<ProfileSession> profile_;
  std::optional<ProfileRequest> active_request_;
  std::optional<Recordings> recordings_;  // loaded on first use
  bool has_just_sampled_ = false;         // so that sampling alternates with other work
};

}  // namespace wg
