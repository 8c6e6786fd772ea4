// Writes a window's state to the state directory in the background, whenever it changes.
#pragma once

#include "base/job.hpp"
#include "session/state_store.hpp"

namespace wg {

class Autosaver {
 public:
  // `on_error` is called from update_state(), and not again while the message stays the same.
  Autosaver(std::filesystem::path directory, std::function<void()> wake,
            std::function<void(const std::string&)> on_error)
      : store_(std::move(directory)), on_error_(std::move(on_error)), flush_job_(std::move(wake)) {}

  [[nodiscard]] StateStore& get_store() { return store_; }
  [[nodiscard]] const StateStore& get_store() const { return store_; }

  void enqueue_state(WindowState state, const TextUpdates& texts);  // never waits for the disk
  void update_state();    // call before each frame; starts a write if one is due
  void flush_and_wait();  // at shutdown; throws if the write fails

 private:
  StateStore store_;
  std::function<void(const std::string&)> on_error_;
  WindowState enqueued_state_;
  bool needs_flush_ = false;
  std::string reported_error_;
  Job flush_job_;
};

}  // namespace wg
