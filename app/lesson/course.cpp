// The built-in lessons.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "compiler/program/program_source.hpp"
#include "lesson/lesson.hpp"
#include "platform/files.hpp"

namespace wg {
namespace {

constexpr std::string_view kClassFile = "assets/lessons/class.lesson";

}  // namespace

const std::vector<Lesson>& get_course_lessons() {
  // Embedded files are sorted by name, and each name starts with the lesson number.
  static const std::vector<Lesson> kLessons = [] {
    std::vector<Lesson> lessons;
    for (const EmbeddedFile& file : get_embedded_files()) {
      if (file.path.starts_with("assets/lessons/") && file.path != kClassFile) {
        lessons.push_back(parse_lesson(file.bytes, file.path));
      }
    }
    return lessons;
  }();
  return kLessons;
}

const Lesson& get_class_lesson() {
  static const Lesson kClass = parse_lesson(get_embedded_file(kClassFile), kClassFile);
  return kClass;
}

Lesson find_lesson(const std::string& id_or_path) {
  const std::string id = to_lower(id_or_path);
  if (id == get_class_lesson().id) return get_class_lesson();
  std::vector<std::string> ids;
  for (const Lesson& lesson : get_course_lessons()) {
    if (lesson.id == id) return lesson;
    ids.push_back(lesson.id);
  }
  std::error_code error;
  if (std::filesystem::exists(id_or_path, error)) return load_lesson(id_or_path);
  throw_invalid_input("'{}' is neither a file nor a lesson; the lessons are {} and {}", id_or_path,
                      join_strings(ids, ", "), get_class_lesson().id);
}

std::vector<Setup> collect_lesson_setups() {
  std::vector<Setup> setups;
  const auto add_setup = [&](const Setup& setup) {
    if (setup.custom && is_program_experiment(*setup.custom)) return;
    if (!std::ranges::contains(setups, setup)) setups.push_back(setup);
  };
  const auto add_lesson_setups = [&](const Lesson& lesson) {
    for (const LessonStep& step : lesson.steps) {
      if (step.fault.empty()) add_setup(step.setup);
      if (step.baseline) add_setup(*step.baseline);
      if (step.challenge) add_setup(step.challenge->solution);
    }
  };
  std::ranges::for_each(get_course_lessons(), add_lesson_setups);
  add_lesson_setups(get_class_lesson());
  return setups;
}

}  // namespace wg
