// The UI's non-blocking interface to the GPU: a thread communicates with the worker and publishes
// GpuView snapshots.
#pragma once

#include "profiling/live/gpu_view.hpp"
#include "worker/gpu_client.hpp"
#include "worker/pipeline.hpp"

namespace wg {

class LiveGpu {
 public:
  // `wake` is called, from any thread, whenever the result of get_view() changes.
  LiveGpu(Pipeline& pipeline, GpuSelection selection, std::function<void()> wake,
          PromptMode prompt_mode = PromptMode::in_view);
  ~LiveGpu();
  LiveGpu(const LiveGpu&) = delete;
  LiveGpu& operator=(const LiveGpu&) = delete;

  void set_request(ProfileRequest request);  // cheap if `request` is unchanged
  void connect_device(GpuSelection selection);
  void answer_prompt(const std::string& reply);  // replies to GpuView::prompt
  [[nodiscard]] std::shared_ptr<const GpuView> get_view() const;
  [[nodiscard]] bool is_idle() const;  // all requested results have arrived or failed

  // For background jobs, such as a sweep: these wait. The first gives the target once the GPU is
  // ready or known to be absent. The second times another experiment between the requested one's
  // samples or, with no GPU, finds its recording; it runs whatever it is given. A recorded time is
  // comparable with `reference`.
  CompileTarget wait_for_target(const std::stop_token& stop);
  Result<GpuTiming> measure_time(const std::optional<CatalogueSelection>& selection,
                                 const std::shared_ptr<const PreparedLaunch>& prepared,
                                 CacheMode cache, const std::stop_token& stop,
                                 const std::optional<GpuTiming>& reference = {});

 private:
  struct Components;  // see profiling/live/
  std::unique_ptr<Components> components_;
};

}  // namespace wg
