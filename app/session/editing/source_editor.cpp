#include "session/editing/source_editor.hpp"

#include <algorithm>

namespace wg {
namespace {

// Whether one edit removed over a quarter of `before`, as a paste over the whole text does.
bool is_replacement(std::string before, std::string after) {
  const auto is_indentation = [](char character) { return character == ' ' || character == '\t'; };
  std::erase_if(before, is_indentation);
  std::erase_if(after, is_indentation);
  const i64 prefix_bytes = std::ranges::mismatch(before, after).in1 - before.begin();
  const i64 suffix_bytes =
      std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend()).first -
      before.rbegin();
  return 4 * (prefix_bytes + suffix_bytes) < 3 * std::ssize(before);
}

std::size_t hash_source(const std::string& source) { return std::hash<std::string>()(source); }

}  // namespace

// True also after an undo to an earlier keystroke, but not after a change of the launch.
bool SourceEditor::is_tracker_current(const Experiment& experiment, LaunchPolicy policy) const {
  return tracker_ && source_hashes_.contains(hash_source(experiment.source)) &&
         LaunchTracker(*tracker_).apply_source(experiment.source, policy) == experiment;
}

bool SourceEditor::is_unsaved_text_current() const {
  return unsaved_ && session_.get_setup().custom &&
         session_.get_setup().custom->source == unsaved_->custom->source;
}

void SourceEditor::set_source(const std::string& source, LaunchPolicy policy) {
  if (source == session_.get_source()) return;
  if (!is_unsaved_text_current() || is_replacement(session_.get_source(), source)) ++text_id_;
  session_.edit_experiment(
      [&](Experiment& experiment) {
        if (!is_tracker_current(experiment, policy)) {
          tracker_.emplace(experiment);
          source_hashes_.clear();
        }
        source_hashes_.insert(hash_source(source));
        experiment = tracker_->apply_source(source, policy);
      },
      "typing");
  updates_[text_id_] = unsaved_ = session_.get_setup();
}

void SourceEditor::mark_saved() {
  if (is_unsaved_text_current()) updates_[text_id_] = unsaved_ = std::nullopt;
}

TextUpdates SourceEditor::take_updates() {
  // The launch that is set for an unsaved text is kept with it.
  if (is_unsaved_text_current() && unsaved_ != session_.get_setup())
    updates_[text_id_] = unsaved_ = session_.get_setup();
  return std::exchange(updates_, {});
}

}  // namespace wg
