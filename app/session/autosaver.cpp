#include "session/autosaver.hpp"

#include "base/error.hpp"

namespace wg {

using namespace std::chrono_literals;

void Autosaver::enqueue_state(WindowState state, const TextUpdates& texts) {
  if (state == enqueued_state_ && texts.empty()) return;
  enqueued_state_ = state;
  store_.enqueue(std::move(state), texts);
  needs_flush_ = true;
}

void Autosaver::update_state() {
  flush_job_.collect_results();
  // One write at a time, followed by a delay, to limit disk writes during typing or dragging.
  if (flush_job_.is_busy() || !std::exchange(needs_flush_, false)) return;
  flush_job_.start_work([this](const Deadline& deadline, const Job::Deliver& deliver) {
    if (const auto flushed = try_invoke([&] { store_.flush(); }); !flushed) {
      deliver([this, message = flushed.error().message] {
        if (std::exchange(reported_error_, message) != message) on_error_(message);
      });
    }
    for (int tick = 0; tick < 30 && !deadline.is_expired(); ++tick)
      std::this_thread::sleep_for(10ms);
  });
}

void Autosaver::flush_and_wait() {
  flush_job_.cancel_work();
  flush_job_.collect_results(2s);
  store_.flush();
}

}  // namespace wg
