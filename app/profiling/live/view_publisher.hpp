// Holds the current GpuView. Views are immutable, so a reader keeps its copy without a lock.
#pragma once

#include <functional>
#include <mutex>

#include "profiling/live/gpu_view.hpp"

namespace wg {

// Thread-safe.
class GpuViewPublisher {
 public:
  explicit GpuViewPublisher(std::function<void()> wake) : wake_(std::move(wake)) {}

  [[nodiscard]] std::shared_ptr<const GpuView> get_view() const;

  // Publishes a copy of the view that `mutate` has modified. Calls of `mutate` never overlap.
  void update_view(std::function_ref<void(GpuView&)> mutate);

  // Replaces the message and the experiment-specific members of the view.
  void publish_results(GpuView results);

  void wake_reader() const;

 private:
  std::function<void()> wake_;
  mutable std::mutex mutex_;
  std::shared_ptr<const GpuView> view_ = std::make_shared<GpuView>();
};

}  // namespace wg
