// Lessons: each step loads an experiment, highlights a part of the screen and shows a short text.
// docs/teaching.md describes the file format.
#pragma once

#include <filesystem>

#include "catalogue/catalogue.hpp"
#include "lesson/memory_diagram.hpp"

namespace wg {

// The parts of the screen that a step can highlight.
constexpr std::string_view kHighlightTargets[] = {"headline", "pickers", "array", "warp",
                                                  "requests", "kernel",  "time",  "traffic",
                                                  "threads",  "banks",   "host"};

// A question asked first. The step's text, and any panel that reveals the answer, are hidden until
// it is answered.
struct Question {
  std::string question;
  std::vector<std::string> choices;
  int answer = 0;  // zero-based index into `choices`
  bool operator==(const Question&) const = default;
};

// A summary of one output array; see lesson/grading/output_digest.hpp.
using OutputDigest = std::vector<double>;

// One launch on which an answer is checked: the answer's own, with these values replaced.
struct ChallengeCase {
  std::string name;  // completes "With ...": `n = 1000`; empty for the step's own launch
  std::optional<Dim3> grid;
  Settings arguments;
  std::map<std::string, OutputDigest> expected;  // by array name; only in a student's copy
  bool operator==(const ChallengeCase&) const = default;
};

// The learner starts from the step's setup. See lesson/challenge.hpp.
struct Challenge {
  std::string goal;       // in prose
  std::string condition;  // the goal as an expression: `load.sectors <= 4 * load.requests`
  std::vector<std::string> hints;
  Setup solution;            // produces the expected output
  bool has_solution = true;  // false in a student's copy, where `solution` is the step's setup
  std::vector<ChallengeCase> cases;  // with a solution: in addition to the generated ones
  bool operator==(const Challenge&) const = default;
};

struct LessonStep {
  std::string title;
  Setup setup;
  Settings view;          // as in a saved file
  std::string highlight;  // one of kHighlightTargets, or empty
  std::string
      text;  // with {placeholders}, and code between backticks; see lesson/text_template.hpp
  std::string fault;              // the fault kind that the step demonstrates, if any
  std::optional<Setup> baseline;  // what {time} compares with: an earlier step's setup
  std::string baseline_name;      // "the flat copy"
  std::optional<Question> prediction;
  std::vector<HostLine> host;  // if not empty, a memory diagram replaces the array view
  std::optional<Challenge> challenge;
  bool operator==(const LessonStep&) const = default;
};

struct Lesson {
  std::string id;  // the file's name, without its number and extension
  std::string title;
  std::string description;
  std::vector<LessonStep> steps;
  bool operator==(const Lesson&) const = default;
};

const std::vector<Lesson>& get_course_lessons();  // the built-in lessons, in order
const Lesson& get_class_lesson();                 // 50 minutes on coalescing; its id is `class`

// Returns a built-in lesson by id, or loads a lesson file by path. Otherwise throws an error that
// lists the ids.
Lesson find_lesson(const std::string& id_or_path);

// Returns the distinct setups of built-in steps that may run on a GPU; `record` times these.
std::vector<Setup> collect_lesson_setups();

// `.lesson` files. Parsing a malformed or newer file throws an error with the line and the cause.
std::string serialize_lesson(const Lesson& lesson);
Lesson parse_lesson(std::string_view text, const std::filesystem::path& name);
Lesson load_lesson(const std::filesystem::path& path);
void save_lesson(const Lesson& lesson, const std::filesystem::path& path);  // atomically

}  // namespace wg
