// Checks many answers to one challenge, on all cores.
#pragma once

#include <filesystem>

#include "lesson/challenge.hpp"

namespace wg {

struct Grade {
  std::string file;
  ChallengeResult result;
};

// Each directory stands for the .cu and .warpglass files below it, in the order of their paths.
// Hidden files and directories are skipped. Throws if there is no answer.
std::vector<std::filesystem::path> list_answer_files(const std::vector<std::string>& paths);

// Returns one grade for each file, in order. An answer that cannot be read, compiled or finished
// within `timeout` fails alone. Throws if the challenge itself is unusable.
std::vector<Grade> grade_answers(const LessonStep& step,
                                 const std::vector<std::filesystem::path>& files,
                                 std::chrono::seconds timeout);

std::string format_grades_csv(const std::vector<Grade>& grades);
std::string format_grades_junit(const std::vector<Grade>& grades, const std::string& suite_name);

}  // namespace wg
