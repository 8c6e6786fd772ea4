// The learner's progress, persisted between runs.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "platform/files.hpp"

namespace wg {

struct LessonProgress {
  int step = 0;         // index of the step to resume at
  bool passed = false;  // whether the lesson's challenge was passed
  bool operator==(const LessonProgress&) const = default;
};
using CourseProgress = std::map<std::string, LessonProgress>;  // by lesson id

// Returns an empty map if there is no file. Throws if the file is malformed.
CourseProgress load_progress(const std::filesystem::path& directory = get_state_directory());
void save_progress(const CourseProgress& progress,
                   const std::filesystem::path& directory = get_state_directory());

}  // namespace wg
