#include "session/lesson_draft.hpp"

#include <algorithm>

namespace wg {

void LessonDraft::append_lesson(const Lesson& other) {
  if (lesson.steps.empty()) {
    lesson = other;
  } else {
    lesson.steps.append_range(other.steps);
  }
}

void LessonDraft::remove_step(std::size_t index) {
  removed_step_ = RemovedStep{index, std::move(lesson.steps[index])};
  lesson.steps.erase(lesson.steps.begin() + static_cast<i64>(index));
}

void LessonDraft::restore_removed_step() {
  if (!removed_step_) return;
  const auto index = static_cast<i64>(std::min(removed_step_->index, lesson.steps.size()));
  lesson.steps.insert(lesson.steps.begin() + index, std::move(removed_step_->step));
  removed_step_.reset();
}

void LessonDraft::replace_lesson(Lesson replacement) {
  lesson = std::move(replacement);
  removed_step_.reset();
}

}  // namespace wg
