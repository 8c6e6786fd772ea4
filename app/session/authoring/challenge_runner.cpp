#include "session/authoring/challenge_runner.hpp"

#include "base/tokens.hpp"
#include "formats/gpu_profile_file.hpp"
#include "worker/predictor.hpp"

namespace wg {
namespace {

std::string normalize_source(const Setup& setup) {
  return join_tokens(tokenize_source(setup.make_experiment().source));
}

// A step that differs from the solution only in comments and spaces reveals it too.
void check_solution_is_hidden(const Lesson& lesson, const LessonStep& challenge_step) {
  const Setup& solution = challenge_step.challenge->solution;
  const std::string source = normalize_source(solution);
  // Some challenges are solved by the launch alone.
  const bool is_starter_source = source == normalize_source(challenge_step.setup);
  const auto reveals_solution = [&](const Setup& setup) {
    return setup == solution || (!is_starter_source && normalize_source(setup) == source);
  };
  for (const auto& [index, step] : std::views::enumerate(lesson.steps)) {
    if (reveals_solution(step.setup) || (step.baseline && reveals_solution(*step.baseline)))
      throw_invalid_input("step {} shows its solution; remove or change that step", index + 1);
  }
}

void remove_solution(Pipeline& pipeline, const Lesson& lesson, LessonStep& step) {
  check_solution_is_hidden(lesson, step);
  Challenge& challenge = *step.challenge;
  const auto checker = make_challenge_checker(pipeline, step);
  const auto solution = pipeline.prepare_launch(challenge.solution.make_experiment());
  if (const ChallengeResult result =
          checker->check_answer(*solution, {.predict_time_us = make_time_predictor()});
      !result.passed)
    throw_invalid_input("its solution does not pass. {}", result.message);
  challenge.cases = checker->digest_cases();
  // The variations of a launch that only the solution has would reveal it.
  const auto starter =
      try_invoke([&] { return pipeline.prepare_launch(step.setup.make_experiment()); });
  if (!starter) throw_invalid_input("its kernel must compile: {}", starter.error().message);
  if (!has_same_launch((*starter)->experiment, solution->experiment))
    challenge.cases.erase(challenge.cases.begin(), challenge.cases.end() - 1);
  challenge.solution = step.setup;
  challenge.has_solution = false;
}

}  // namespace

std::unique_ptr<ChallengeChecker> make_challenge_checker(Pipeline& pipeline, const LessonStep& step,
                                                         const Deadline& deadline) {
  const auto prepare_setup = [&](const Setup& setup) {
    return try_invoke([&] { return pipeline.prepare_launch(setup.make_experiment()); });
  };
  const auto solution = prepare_setup(step.challenge->solution);
  if (!solution && solution.error().kind != ErrorKind::compile_error) throw Error(solution.error());
  if (!solution)
    throw_invalid_input("the challenge's own solution does not compile: line {}: {}",
                        solution.error().line, solution.error().message);
  return std::make_unique<ChallengeChecker>(
      *step.challenge, **solution, prepare_setup(step.setup).value_or(nullptr).get(), deadline);
}

std::function<double(const PreparedLaunch&)> make_time_predictor(const Deadline& deadline) {
  return [predictor = std::make_shared<Predictor>(load_gpu_profile("h200")),
          deadline](const PreparedLaunch& prepared) {
    return predictor->predict_time(prepared, deadline).cold.time_us;
  };
}

Lesson make_student_copy(Pipeline& pipeline, Lesson lesson) {
  for (const auto& [index, step] : std::views::enumerate(lesson.steps)) {
    if (!step.challenge || !step.challenge->has_solution) continue;
    if (const auto result = try_invoke([&] { remove_solution(pipeline, lesson, step); }); !result)
      throw_error(result.error().kind, "the challenge of step {}: {}", index + 1,
                  result.error().message);
  }
  return lesson;
}

}  // namespace wg
