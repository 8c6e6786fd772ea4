#include "profiling/live_gpu.hpp"

#include <thread>

#include "profiling/live/profile_loop.hpp"

namespace wg {

struct LiveGpu::Components {
  Components(Pipeline& pipeline, GpuSelection selection, std::function<void()> wake,
             PromptMode prompt_mode)
      : queue(std::move(selection)),
        publisher(std::move(wake)),
        connection(queue, publisher, prompt_mode),
        loop(pipeline, queue, publisher, connection),
        thread([this](const std::stop_token& stop) { loop.run_until_stopped(stop); }) {}

  GpuWorkQueue queue;
  GpuViewPublisher publisher;
  GpuConnection connection;
  ProfileLoop loop;
  std::jthread thread;
};

LiveGpu::LiveGpu(Pipeline& pipeline, GpuSelection selection, std::function<void()> wake,
                 PromptMode prompt_mode)
    : components_(std::make_unique<Components>(pipeline, std::move(selection), std::move(wake),
                                               prompt_mode)) {}

LiveGpu::~LiveGpu() {
  components_->thread.request_stop();
  components_->queue.shut_down();
}

void LiveGpu::set_request(ProfileRequest request) {
  components_->queue.set_request(std::move(request));
}

void LiveGpu::connect_device(GpuSelection selection) {
  components_->queue.request_connection(std::move(selection));
}

void LiveGpu::answer_prompt(const std::string& reply) {
  components_->connection.answer_prompt(reply);
}

std::shared_ptr<const GpuView> LiveGpu::get_view() const {
  return components_->publisher.get_view();
}

bool LiveGpu::is_idle() const { return components_->queue.is_idle(); }

CompileTarget LiveGpu::wait_for_target(const std::stop_token& stop) {
  components_->queue.wait_for_connection(stop);
  return get_view()->target;
}

Result<GpuTiming> LiveGpu::measure_time(const std::optional<CatalogueSelection>& selection,
                                        const std::shared_ptr<const PreparedLaunch>& prepared,
                                        CacheMode cache, const std::stop_token& stop,
                                        const std::optional<GpuTiming>& reference) {
  return components_->queue.run_task(
      {compute_recording_key(selection, prepared->experiment), prepared, cache, reference}, stop);
}

}  // namespace wg
