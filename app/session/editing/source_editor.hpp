// Applies what the user types to an ExperimentSession, and tracks which texts have unsaved edits.
#pragma once

#include <unordered_set>

#include "session/editing/launch_tracker.hpp"
#include "session/experiment_session.hpp"
#include "session/state_store.hpp"

namespace wg {

class SourceEditor {
 public:
  explicit SourceEditor(ExperimentSession& session) : session_(session) {}

  void set_source(const std::string& source, LaunchPolicy policy = LaunchPolicy::same_kernel);
  void mark_saved();

  // The texts that were edited or saved since the last call.
  TextUpdates take_updates();

 private:
  [[nodiscard]] bool is_tracker_current(const Experiment& experiment, LaunchPolicy policy) const;
  [[nodiscard]] bool is_unsaved_text_current() const;

  ExperimentSession& session_;
  std::optional<LaunchTracker> tracker_;
  std::unordered_set<std::size_t> source_hashes_;  // of the versions that `tracker_` has seen
  std::optional<Setup> unsaved_;                   // the latest version of text `text_id_`
  i64 text_id_ = 0;
  TextUpdates updates_;
};

}  // namespace wg
