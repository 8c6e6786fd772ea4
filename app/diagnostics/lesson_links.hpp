// The built-in lesson that covers each kind of finding and compile error.
#pragma once

#include "diagnostics/findings.hpp"

namespace wg {

struct LessonLink {
  std::string lesson_id;  // empty if no lesson covers the subject
  int step = 1;           // where the lesson turns to the subject, from 1
  bool operator==(const LessonLink&) const = default;
};

LessonLink find_lesson_link(FindingKind kind);

// The link of the finding's kind, unless its rule has named another lesson in Finding::lesson.
LessonLink find_lesson_link(const Finding& finding);

LessonLink find_lesson_link(const Diagnostic& diagnostic);

}  // namespace wg
