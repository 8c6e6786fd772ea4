#include "profiling/live/gpu_connection.hpp"

#include "profiling/gpu_profiler.hpp"

namespace wg {

using State = GpuView::State;

void GpuConnection::open_worker(const GpuSelection& selection, const std::string& status_message) {
  close_worker();
  selection_ = selection;
  const bool is_remote = !selection.remote_command.empty();
  GpuHooks hooks{.stop = queue_.begin_connection(selection),
                 .on_log_line = [this](const std::string& log_line) { handle_log_line(log_line); }};
  const Result<void> opened = try_invoke([&] {
    publisher_.update_view([&](GpuView& view) {
      view = {.state = State::connecting,
              .message = is_remote ? std::format("Waiting for '{}'.", selection.remote_command)
                                   : status_message,
              .devices = view.devices,
              .target = view.target};
      askpass_relay_.reset();
      if (is_remote && prompt_mode_ == PromptMode::in_view)
        hooks.environment = askpass_relay_.emplace().get_environment();
    });
    client_ = std::make_unique<GpuClient>(selection, hooks);
  });
  status_message_ = opened ? status_message : opened.error().message;
  if (!opened && opened.error().kind == ErrorKind::cancelled) return;
  publisher_.update_view([&](GpuView& view) {
    view = {.state = client_     ? State::ready
                     : is_remote ? State::lost
                                 : State::absent,
            .message = status_message_,
            .absence_reason = opened ? "" : opened.error().get_summary(),
            .devices = view.devices};
    if (!client_) return;
    view.name = client_->get_info().name;
    view.devices = client_->get_info().devices;
    view.target = make_target(client_->get_info());
  });
  queue_.end_connection();
}

void GpuConnection::recover_worker(const Diagnostic& diagnostic) {
  const bool is_cancelled = diagnostic.kind == ErrorKind::cancelled;
  // A remote worker may need a password or a queue wait, so only the user restarts it.
  if (!is_cancelled && selection_.remote_command.empty() && ++restart_count_ <= kMaxRestarts) {
    open_worker(selection_, diagnostic.message + ". It was restarted.");
    return;
  }
  close_worker();
  status_message_ = diagnostic.message;
  if (is_cancelled) return;
  queue_.mark_busy();  // until the recorded times are published
  publisher_.update_view([&](GpuView& view) {
    view = {.state = State::lost,
            .message = status_message_,
            .devices = view.devices,
            .target = view.target};
  });
}

void GpuConnection::reset_restart_count() {
  restart_count_ = 0;
  if (client_) status_message_.clear();
}

void GpuConnection::answer_prompt(const std::string& reply) {
  publisher_.update_view([&](GpuView& view) {
    if (askpass_relay_ && !view.prompt.empty()) askpass_relay_->send_reply(reply);
    view.prompt.clear();
  });
}

// Handles a prompt, a login banner or a job scheduler message.
void GpuConnection::handle_log_line(const std::string& log_line) {
  publisher_.update_view([&](GpuView& view) {
    if (view.state != State::connecting) return;
    const std::optional<std::string> prompt_text = AskpassRelay::parse_prompt(log_line);
    (prompt_text ? view.prompt : view.message) = prompt_text.value_or(log_line);
  });
}

}  // namespace wg
