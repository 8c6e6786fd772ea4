#include "session/authoring/grader.hpp"

#include <atomic>

#include "base/expression.hpp"
#include "base/text.hpp"
#include "base/threads.hpp"
#include "compiler/source/input/notebook.hpp"
#include "formats/escaping.hpp"
#include "formats/saved_experiment.hpp"
#include "lesson/placeholder_check.hpp"
#include "session/authoring/challenge_runner.hpp"
#include "session/editing/launch_tracker.hpp"

namespace wg {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMaxReasonLength = 2000;
constexpr i64 kMaxGradingThreads = 16;  // each has a compiler process

bool is_saved_experiment(const fs::path& path) {
  return to_lower(path.extension().string()) == ".warpglass";
}

std::vector<fs::path> list_directory_answers(const fs::path& directory) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator
           entry(directory, fs::directory_options::skip_permission_denied),
       end;
       entry != end; ++entry) {
    const fs::path& path = entry->path();
    if (path.filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (to_lower(path.extension().string()) == ".cu" || is_saved_experiment(path)) {
      if (!fs::is_directory(entry->symlink_status())) files.push_back(path);
    }
  }
  std::ranges::sort(files);
  return files;
}

// An answer gets no header from its directory, where other answers and the solution may lie. It is
// launched as the solution is; a saved experiment keeps its own launch if the challenge is about
// it.
Experiment load_answer(const fs::path& path, const Experiment& reference, bool may_change_launch) {
  std::error_code error;
  if (const fs::file_status status = fs::symlink_status(path, error);
      fs::exists(status) && !fs::is_regular_file(status))
    throw_invalid_input("it is a link or a special file; submit the source itself");
  Experiment answer = is_saved_experiment(path)
                          ? load_saved_experiment(path).setup.make_experiment()
                          : Experiment{.source = read_source_file(path)};
  if (is_saved_experiment(path) && may_change_launch) return answer;
  return LaunchTracker(reference).apply_source(answer.source, LaunchPolicy::always);
}

std::string format_error(const Diagnostic& diagnostic) {
  const std::string subject =
      diagnostic.line > 0 ? std::format("Line {}", diagnostic.line) : "The file";
  return std::format("{} {}: {}", subject,
                     diagnostic.kind == ErrorKind::compile_error ? "does not compile"
                     : diagnostic.kind == ErrorKind::unsupported ? "cannot be emulated"
                                                                 : "cannot be checked",
                     diagnostic.message);
}

}  // namespace

std::vector<fs::path> list_answer_files(const std::vector<std::string>& paths) {
  std::vector<fs::path> files;
  bool has_existing_file = false;
  for (const std::string& path : paths) {
    std::error_code error;
    const std::vector<fs::path> found =
        fs::is_directory(path, error) ? list_directory_answers(path) : std::vector<fs::path>{path};
    has_existing_file = has_existing_file || (!found.empty() && fs::exists(path, error));
    files.append_range(found);
  }
  if (!has_existing_file)
    throw_invalid_input(
        "there is no answer to grade: name .cu files, or a directory that holds some");
  return files;
}

std::vector<Grade> grade_answers(const LessonStep& step, const std::vector<fs::path>& files,
                                 std::chrono::seconds timeout) {
  Pipeline first_pipeline;
  const auto checker =
      make_challenge_checker(first_pipeline, step, Deadline{}.limit_duration(10 * timeout));
  const auto solution = first_pipeline.prepare_launch(step.challenge->solution.make_experiment());
  const std::string& condition = step.challenge->condition;
  // A student's copy has only the step's own kernel, whose names an answer may add to.
  if (const auto unknown_names = find_unknown_names(condition, *solution);
      !unknown_names.empty() && step.challenge->has_solution)
    throw_invalid_input("the challenge's condition is unusable. {}",
                        unknown_names[0].format_message());
  if (list_expression_names(condition).empty() && !evaluate_expression(condition))
    throw_invalid_input("the challenge's condition `{}` is not an expression", condition);
  const bool may_change_launch =
      !step.challenge->has_solution ||
      !has_same_launch(step.setup.make_experiment(), step.challenge->solution.make_experiment());

  const auto predict_time_us = make_time_predictor();
  const i64 thread_count = std::min({get_core_count(), std::ssize(files), kMaxGradingThreads});
  std::vector<Grade> grades(files.size());
  std::atomic<std::size_t> next_index = 0;
  std::atomic_flag is_first_pipeline_taken;
  run_on_threads(thread_count, [&] {
    std::optional<Pipeline> own_pipeline;
    Pipeline& pipeline =
        is_first_pipeline_taken.test_and_set() ? own_pipeline.emplace() : first_pipeline;
    for (std::size_t index = next_index++; index < files.size(); index = next_index++) {
      const auto result = try_invoke([&] {
        const auto answer = pipeline.prepare_launch(
            load_answer(files[index], solution->experiment, may_change_launch));
        return checker->check_answer(*answer, {.deadline = Deadline{}.limit_duration(timeout),
                                               .thread_count = thread_count > 1 ? 1 : 0,
                                               .predict_time_us = predict_time_us,
                                               .always_predicts = true});
      });
      grades[index] = {files[index],
                       result ? *result : ChallengeResult{false, format_error(result.error())}};
      std::string& reason = grades[index].result.message;
      reason = std::format("{:.{}}", reason, kMaxReasonLength);
    }
  });
  return grades;
}

std::string format_grades_csv(const std::vector<Grade>& grades) {
  std::string text = format_csv_line({"file", "passed", "reason", "time_us"});
  for (const auto& [file, result] : grades)
    text += format_csv_line({file, result.passed ? "true" : "false", result.message,
                             result.time_us ? std::format("{:.2f}", *result.time_us) : ""});
  return text;
}

std::string format_grades_junit(const std::vector<Grade>& grades, const std::string& suite_name) {
  std::string text = std::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\">\n",
      escape_xml(suite_name), grades.size(),
      std::ranges::count_if(grades, [](const Grade& grade) { return !grade.result.passed; }));
  for (const auto& [file, result] : grades) {
    const std::string reason = escape_xml(result.message);
    text +=
        std::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n",
                    escape_xml(suite_name), escape_xml(file),
                    result.passed ? std::format("<system-out>{}</system-out>", reason)
                                  : std::format("<failure message=\"{0}\">{0}</failure>", reason));
  }
  return text + "  </testsuite>\n</testsuites>\n";
}

}  // namespace wg
