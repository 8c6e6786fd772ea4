#include "lesson/challenge.hpp"

#include <algorithm>
#include <mutex>

#include "analysis/inference/assumptions.hpp"
#include "base/text.hpp"
#include "diagnostics/hazard_findings.hpp"
#include "diagnostics/verdict.hpp"
#include "lesson/grading/cases.hpp"
#include "lesson/grading/output_digest.hpp"
#include "lesson/grading/step_budget.hpp"
#include "lesson/placeholder_check.hpp"
#include "lesson/text_template.hpp"

namespace wg {
namespace {

constexpr const char* kTimeoutMessage =
    "The kernel did not finish in time to be checked. Look for a loop that does not end.";

std::string format_finding(const Finding& finding) {
  return (finding.line > 0 ? std::format("Line {}: ", finding.line) : "") +
         finding.format_message();
}

// Formats "load.sectors is 8,192" for each metric that `condition` references.
std::string format_condition_values(const std::string& condition, const Lookup& metrics) {
  std::vector<std::string> parts;
  for (const std::string& name : list_expression_names(condition))
    parts.push_back(std::format("{} is {}", name,
                                format_short_number(metrics(name).value_or(Number()).floating)));
  return join_strings(parts, ", ");
}

ChallengeResult evaluate_condition(const std::string& condition, const PreparedLaunch& answer,
                                   const Totals& totals, const ChallengeOptions& options) {
  ChallengeResult result;
  const bool names_time =
      std::ranges::contains(list_expression_names(condition), kPredictedTimeName);
  if (options.predict_time_us && (names_time || options.always_predicts)) {
    const auto time_us = try_invoke([&] { return options.predict_time_us(answer); });
    if (!time_us && names_time)
      return {false, std::format("The output is right, but the time cannot be predicted: {}.",
                                 time_us.error().message)};
    if (time_us) result.time_us = *time_us;
  }
  const Lookup metrics = make_metric_lookup(answer, totals, result.time_us);
  const auto value = evaluate_expression(condition, metrics);
  if (!value) {
    result.message =
        std::format("The lesson's condition `{}` cannot be evaluated for this kernel.", condition);
    for (const UnknownName& unknown : find_unknown_names(condition, answer))
      result.message += " " + unknown.format_message();
    return result;
  }
  result.passed = value->floating != 0;
  result.message = result.passed
                       ? "The goal is met, and the output is right."
                       : std::format("The output is right, but the goal is `{}`, and {}.",
                                     condition, format_condition_values(condition, metrics));
  return result;
}

}  // namespace

struct ChallengeChecker::Reference {
  ChallengeCase definition;
  std::unique_ptr<CaseRun> run;  // the solution's; in a student's copy it has no outputs
  i64 block_step_count = 0;
  mutable std::mutex mutex;  // reading the outputs generates their untouched pages
};

bool has_same_launch(const Experiment& first, const Experiment& second) {
  return first.grid == second.grid && first.block == second.block &&
         std::ranges::all_of(first.arguments, [&](const auto& argument) {
           const auto other = second.arguments.find(argument.first);
           return other == second.arguments.end() || other->second == argument.second;
         });
}

ChallengeChecker::ChallengeChecker(Challenge challenge, const PreparedLaunch& solution,
                                   const PreparedLaunch* starter, const Deadline& deadline)
    : challenge_(std::move(challenge)), experiment_(solution.experiment) {
  std::vector<ChallengeCase> cases = challenge_.cases;
  if (challenge_.has_solution) {
    cases.insert_range(cases.begin(), generate_cases(solution, starter, deadline));
    cases.emplace_back();
  }
  for (ChallengeCase& definition : cases) {
    for (const std::string& name : definition.arguments | std::views::keys) {
      if (challenge_.has_solution && !experiment_.arguments.contains(name))
        throw_invalid_input("a case of the challenge sets '{}', which the solution does not take",
                            name);
    }
    auto run = std::make_unique<CaseRun>(solution, definition);
    if (challenge_.has_solution && !run->compute_outputs(deadline))
      throw_invalid_input("the challenge's own solution has a fault or does not finish{}",
                          definition.name.empty() ? "" : " with " + definition.name);
    const i64 step_count =
        count_block_steps(run->prepared.plan, kMaxReferenceSteps, deadline).step_count;
    references_.push_back(
        std::make_unique<Reference>(std::move(definition), std::move(run), step_count));
  }
}

ChallengeChecker::~ChallengeChecker() = default;

std::optional<std::string> ChallengeChecker::find_failure(const Reference& reference,
                                                          const PreparedLaunch& answer,
                                                          const ChallengeOptions& options,
                                                          Totals& totals) const {
  const Deadline& deadline = options.deadline;
  const i64 step_budget = compute_step_budget(reference.block_step_count);
  if (const BlockSteps steps = count_block_steps(answer.plan, step_budget, deadline);
      steps.step_count >= step_budget)
    return std::format(
        "The kernel does not finish: block {} is still running after {} instructions. Check that "
        "every loop's variable reaches its bound.",
        steps.block, format_integer(step_budget));
  auto counted = count_launch(answer.plan, {.deadline = deadline, .threads = options.thread_count});
  if (!counted) return kTimeoutMessage;
  totals = *std::move(counted);
  if (!totals.faults.empty())
    return format_finding(collect_findings(answer, totals, deadline).front());

  if (auto hazard = describe_first_hazard(answer, deadline)) return hazard;

  const Outputs outputs(answer.get_program(), answer.launch, deadline);
  if (!outputs.is_complete()) return kTimeoutMessage;
  const std::scoped_lock lock(reference.mutex);
  const auto difference =
      challenge_.has_solution
          ? compare_outputs(answer.launch, outputs, reference.run->prepared.launch,
                            *reference.run->outputs)
          : compare_digests(answer.launch, outputs, reference.definition.expected);
  if (!difference) return std::nullopt;
  return std::format("The output is not right yet: {}.{}", *difference,
                     list_generated_inputs(answer).empty() ? "" : " The inputs are generated.");
}

ChallengeResult ChallengeChecker::check_answer(const PreparedLaunch& answer,
                                               const ChallengeOptions& options) const {
  for (const std::string& name : answer.sources.guessed) {
    if (answer.experiment.arguments.contains(name) && !experiment_.arguments.contains(name))
      return {false, std::format("The challenge gives no value for the parameter '{}'. Keep the "
                                 "parameters and their names: {}.",
                                 name,
                                 join_strings(experiment_.arguments | std::views::keys |
                                                  std::ranges::to<std::vector>(),
                                              ", "))};
  }
  // The step's own launch comes first, since the learner can see a failure of that in the window.
  Totals totals;
  if (const auto failure = find_failure(*references_.back(), answer, options, totals))
    return {false, *failure};
  const bool checks_variations = has_same_launch(answer.experiment, experiment_);
  for (const auto& reference :
       std::span(references_).first(checks_variations ? references_.size() - 1 : 0)) {
    Totals variation_totals;
    if (const auto failure = find_failure(
            *reference, CaseRun(answer, reference->definition).prepared, options, variation_totals))
      return {false, std::format("With {}: {}", reference->definition.name, *failure)};
  }

  ChallengeResult result = evaluate_condition(challenge_.condition, answer, totals, options);
  if (!result.passed) return result;
  std::vector<std::string> unchecked = list_unchecked(answer, totals);
  if (!checks_variations)
    unchecked.emplace_back("other sizes and inputs, since the launch was changed");
  if (!unchecked.empty()) result.message += " " + format_unchecked(unchecked);
  return result;
}

std::vector<ChallengeCase> ChallengeChecker::digest_cases() const {
  std::vector<ChallengeCase> cases;
  for (const auto& reference : references_) {
    const std::scoped_lock lock(reference->mutex);
    cases.emplace_back(reference->definition);
    if (challenge_.has_solution)
      cases.back().expected =
          digest_outputs(reference->run->prepared.launch, *reference->run->outputs);
  }
  return cases;
}

}  // namespace wg
