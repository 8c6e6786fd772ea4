// `warpglass grade` and `warpglass student-copy`: homework.
#include <print>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/json_output.hpp"
#include "platform/output_file.hpp"
#include "session/authoring/challenge_runner.hpp"
#include "session/authoring/grader.hpp"

namespace wg {
namespace {

struct GradeOptions {
  std::string lesson;
  std::vector<std::string> answers;
  std::vector<std::string> outputs;
  int step = 0;
  int timeout_s = 20;
  bool json = false;
};

// `step_number` counts from 1; 0 selects the lesson's only challenge.
const LessonStep& find_challenge_step(const Lesson& lesson, int step_number) {
  std::vector<std::string> numbers;
  const LessonStep* last = nullptr;
  for (const auto& [index, step] : std::views::enumerate(lesson.steps)) {
    if (!step.challenge) continue;
    if (index + 1 == step_number) return step;
    numbers.push_back(std::to_string(index + 1));
    last = &step;
  }
  if (last == nullptr) throw_invalid_input("the lesson '{}' has no challenge", lesson.title);
  if (numbers.size() > 1 || step_number != 0)
    throw_invalid_input("give --step the number of a step with a challenge: {}",
                        join_strings(numbers, ", "));
  return *last;
}

Json make_grades_json(const std::vector<Grade>& grades) {
  Json list = Json::array();
  for (const auto& [file, result] : grades) {
    list.push_back({{"file", file},
                    {"passed", result.passed},
                    {"reason", result.message},
                    {"time_us", result.time_us ? Json(*result.time_us) : Json()},
                    {"time_source", result.time_us ? Json("predicted") : Json()}});
  }
  return list;
}

std::string get_extension(const OutputFile& file) {
  return to_lower(file.get_path().extension().string());
}

int run_grade(const GradeOptions& options) {
  if (options.lesson.empty())
    throw_invalid_input("name a lesson and the answers: grade LESSON FILE...");
  if (options.timeout_s < 1 || options.timeout_s > 3600)
    throw_invalid_input("--timeout must be from 1 to 3600 seconds, not {}", options.timeout_s);
  const Lesson lesson = find_lesson(options.lesson);
  const LessonStep& step = find_challenge_step(lesson, options.step);
  const std::vector<std::filesystem::path> files = list_answer_files(options.answers);
  std::vector<OutputFile> outputs(options.outputs.begin(), options.outputs.end());
  for (const OutputFile& output : outputs) {
    if (!is_one_of(get_extension(output), {".csv", ".json", ".xml"}))
      throw_invalid_input("give -o a file that ends in .csv, .json or .xml, not {}",
                          output.get_path().string());
  }
  const std::vector<Grade> grades =
      grade_answers(step, files, std::chrono::seconds(options.timeout_s));

  // The results are printed first, so that they survive a file that cannot be written.
  const i64 passed_count =
      std::ranges::count_if(grades, [](const Grade& grade) { return grade.result.passed; });
  if (options.json) {
    print_json(make_grades_json(grades));
  } else {
    for (const auto& [file, result] : grades) {
      std::println("{}  {}: {}{}", result.passed ? "pass" : "FAIL", replace_all(file, "\n", " "),
                   replace_all(result.message, "\n", " "),
                   result.time_us ? std::format(" Predicted for an H200: {}.",
                                                format_duration(*result.time_us))
                                  : "");
    }
    std::println("{} of {} passed.", passed_count, grades.size());
  }
  for (OutputFile& output : outputs) {
    const std::string extension = get_extension(output);
    output.write(extension == ".csv"   ? format_grades_csv(grades)
                 : extension == ".xml" ? format_grades_junit(grades, step.title)
                                       : format_json(make_grades_json(grades)) + "\n");
  }
  return passed_count == std::ssize(grades) ? kExitSuccess : kExitKernelFault;
}

}  // namespace

void add_grade_command(Command root) {
  const auto options = std::make_shared<GradeOptions>();
  Command command = root.add_subcommand("grade", "Check answers to a lesson's challenge");
  command.add_option("lesson", options->lesson, "a lesson's id or file");
  command.add_files(options->answers, ".cu or .warpglass files, or directories that hold them");
  command.add_option("--step", options->step, "the challenge's step, from 1, if there are several");
  command.add_option("-o,--output", options->outputs,
                     "a file to write: .csv, .json, or .xml for JUnit; may be repeated");
  command.add_option("--timeout", options->timeout_s, "seconds for each answer (20)");
  command.add_flag("--json", options->json, "print JSON");
  command.set_action([options] { return run_grade(*options); });
}

void add_student_copy_command(Command root) {
  struct Options {
    std::string lesson;
    std::string output;
  };
  const auto options = std::make_shared<Options>();
  Command command = root.add_subcommand(
      "student-copy", "Write a lesson without its solutions, which can still check answers");
  command.add_option("lesson", options->lesson, "a lesson's id or file");
  command.add_option("-o,--output", options->output, "the .lesson file to write");
  command.set_action([options]() -> int {
    if (!to_lower(options->output).ends_with(".lesson"))
      throw_invalid_input("give -o a file that ends in .lesson");
    const Lesson lesson = find_lesson(options->lesson);
    OutputFile output(options->output);
    Pipeline pipeline;
    const Lesson copy = make_student_copy(pipeline, lesson);
    output.write_with([&](const std::filesystem::path& path) { save_lesson(copy, path); });
    return kExitSuccess;
  });
}

}  // namespace wg
