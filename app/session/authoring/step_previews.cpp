#include "session/authoring/step_previews.hpp"

#include "base/text.hpp"
#include "session/authoring/challenge_runner.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;

bool has_same_picture(const LessonStep& first, const LessonStep& second) {
  return first.setup == second.setup && first.view == second.view;
}

bool has_same_challenge(const LessonStep& first, const LessonStep& second) {
  return first.challenge && second.challenge && first.setup == second.setup &&
         first.challenge->condition == second.challenge->condition &&
         first.challenge->solution == second.challenge->solution &&
         first.challenge->cases == second.challenge->cases;
}

template <class Entries, class Predicate>
auto* find_entry_value(const Entries& entries, const LessonStep& step, Predicate is_same) {
  const auto found =
      std::ranges::find_if(entries, [&](const auto& entry) { return is_same(entry.first, step); });
  return found == entries.end() ? nullptr : &found->second;
}

AnalysisSnapshot trace_step(Pipeline& pipeline, const LessonStep& step, const Deadline& deadline) {
  const auto prepared = pipeline.prepare_launch(step.setup.make_experiment());
  const auto get_index = [&](const char* key, i64 count) {
    const auto index = step.view.contains(key) ? parse_integer(step.view.at(key)) : std::nullopt;
    return index.transform(
        [&](i64 value) { return std::clamp<i64>(value, 0, std::max<i64>(count - 1, 0)); });
  };
  const Launch& launch = prepared->launch;
  AnalysisSnapshot snapshot{
      .prepared = prepared,
      .placement = std::make_shared<Placement>(generate_placement(launch)),
      .trace = std::make_shared<BlockTrace>(
          trace_block(prepared->plan, get_index("block", launch.grid.get_count()).value_or(0),
                      {.deadline = deadline.limit_duration(1s)}))};
  snapshot.request_id = select_representative_request(
      *prepared, *snapshot.trace,
      std::optional<int>(get_index("warp", launch.get_warps_per_block())));
  snapshot.request_id.request = get_index("request", std::ssize(snapshot.get_warp().requests))
                                    .value_or(snapshot.request_id.request);
  return snapshot;
}

ChallengeResult test_challenge(Pipeline& pipeline, const LessonStep& step,
                               const Deadline& deadline) {
  const auto checker = make_challenge_checker(pipeline, step, deadline);
  const auto check_setup = [&](const Setup& setup) {
    return checker->check_answer(
        *pipeline.prepare_launch(setup.make_experiment()),
        {.deadline = deadline, .predict_time_us = make_time_predictor(deadline)});
  };
  if (const ChallengeResult result = check_setup(step.challenge->solution); !result.passed)
    return {false, "The solution does not pass. " + result.message};
  if (try_invoke([&] { return check_setup(step.setup).passed; }).value_or(false))
    return {false, "The step's own kernel passes already: tighten the condition."};
  return {true, "The solution passes, and the step's own kernel does not."};
}

}  // namespace

const Result<AnalysisSnapshot>* StepPreviews::find_snapshot(const LessonStep& step) const {
  return find_entry_value(snapshots_, step, has_same_picture);
}

const ChallengeResult* StepPreviews::find_challenge_status(const LessonStep& step) const {
  return find_entry_value(challenge_statuses_, step, has_same_challenge);
}

void StepPreviews::update_previews(const std::vector<LessonStep>& steps) {
  const auto erase_unused = [&](auto& entries, auto is_same) {
    std::erase_if(entries, [&](const auto& entry) {
      return std::ranges::none_of(
          steps, [&](const LessonStep& step) { return is_same(entry.first, step); });
    });
  };
  erase_unused(snapshots_, has_same_picture);
  erase_unused(challenge_statuses_, has_same_challenge);
  if (job_.is_busy()) return;
  const auto untraced = std::ranges::find_if(
      steps, [&](const LessonStep& step) { return find_snapshot(step) == nullptr; });
  const auto untested = std::ranges::find_if(steps, [&](const LessonStep& step) {
    return step.challenge && step.challenge->has_solution && find_challenge_status(step) == nullptr;
  });
  if (untraced != steps.end()) {
    job_.start_work(
        [this, step = *untraced](const Deadline& deadline, const Job::Deliver& deliver) {
          deliver([this, step, snapshot = try_invoke([&] {
                                 return trace_step(pipeline_, step, deadline);
                               })] { snapshots_.emplace_back(step, snapshot); });
        });
  } else if (untested != steps.end()) {
    job_.start_work([this, step = *untested](const Deadline& deadline,
                                             const Job::Deliver& deliver) {
      const auto status =
          try_invoke([&] { return test_challenge(pipeline_, step, deadline.limit_duration(30s)); });
      deliver([this, step, status] {
        challenge_statuses_.emplace_back(
            step, status ? *status : ChallengeResult{false, "Unusable: " + status.error().message});
      });
    });
  }
}

}  // namespace wg
