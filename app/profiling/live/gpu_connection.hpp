// Connects to the selected GPU worker, restarts it after a failure, and publishes its state.
#pragma once

#include "profiling/live/view_publisher.hpp"
#include "profiling/live/work_queue.hpp"
#include "worker/askpass_relay.hpp"

namespace wg {

// Only answer_prompt is thread-safe.
class GpuConnection {
 public:
  GpuConnection(GpuWorkQueue& queue, GpuViewPublisher& publisher, PromptMode prompt_mode)
      : queue_(queue), publisher_(publisher), prompt_mode_(prompt_mode) {}

  [[nodiscard]] GpuClient* get_client() const { return client_.get(); }  // null with no GPU
  // Why there is no GPU, or why its worker was restarted.
  [[nodiscard]] const std::string& get_status_message() const { return status_message_; }

  void open_worker(const GpuSelection& selection, const std::string& status_message = "");
  void close_worker() { client_.reset(); }

  // After the worker failed with `diagnostic`: restarts it if it is local and has restarts left,
  // and otherwise reports it as lost.
  void recover_worker(const Diagnostic& diagnostic);
  [[nodiscard]] bool is_at_restart_limit() const { return restart_count_ == kMaxRestarts; }
  void reset_restart_count();  // for a new experiment

  void answer_prompt(const std::string& reply);

 private:
  static constexpr int kMaxRestarts = 2;  // per experiment

  void handle_log_line(const std::string& log_line);

  GpuWorkQueue& queue_;
  GpuViewPublisher& publisher_;
  PromptMode prompt_mode_;
  std::optional<AskpassRelay> askpass_relay_;  // accessed only inside update_view
  GpuSelection selection_;
  std::unique_ptr<GpuClient> client_;
  std::string status_message_;
  int restart_count_ = 0;
};

}  // namespace wg
