// The lesson that the user is writing.
#pragma once

#include "lesson/lesson.hpp"

namespace wg {

class LessonDraft {
 public:
  // Appends the steps of `other`; an empty draft also takes its title.
  void append_lesson(const Lesson& other);

  // The latest removal can be undone. A step that is backed up before a change counts as removed.
  void back_up_step(std::size_t index) { removed_step_ = RemovedStep{index, lesson.steps[index]}; }
  void remove_step(std::size_t index);
  [[nodiscard]] bool has_removed_step() const { return removed_step_.has_value(); }
  void restore_removed_step();

  void replace_lesson(Lesson replacement);

  Lesson lesson{.id = "my-lesson", .title = "My lesson"};

 private:
  struct RemovedStep {
    std::size_t index = 0;
    LessonStep step;
  };
  std::optional<RemovedStep> removed_step_;
};

}  // namespace wg
