#include "profiling/live/view_publisher.hpp"

namespace wg {

std::shared_ptr<const GpuView> GpuViewPublisher::get_view() const {
  const std::scoped_lock lock(mutex_);
  return view_;
}

void GpuViewPublisher::update_view(std::function_ref<void(GpuView&)> mutate) {
  {
    const std::scoped_lock lock(mutex_);
    auto next = std::make_shared<GpuView>(*view_);
    mutate(*next);
    view_ = std::move(next);
  }
  wake_reader();
}

void GpuViewPublisher::publish_results(GpuView results) {
  update_view([&](GpuView& view) {
    results.state = view.state;
    results.name = view.name;
    results.absence_reason = view.absence_reason;
    results.devices = view.devices;
    results.target = view.target;
    view = std::move(results);
  });
}

void GpuViewPublisher::wake_reader() const {
  if (wake_) wake_();
}

}  // namespace wg
