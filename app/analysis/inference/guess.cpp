// Runs trials of the steps in guess/. If one faults, another block size or index range is tried.
#include "analysis/inference/guess.hpp"

#include <algorithm>

#include "analysis/inference/guess/steps.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;
using Outcome = ProbeResult::Outcome;

constexpr i64 kOversizedSharedBytes = 48 << 10;

TrialResult run_trial(const GuessContext& context, const Trial& trial) {
  TrialResult result{context.specified};
  Experiment& experiment = result.completed.experiment;

  const Dim3 size = guess_extent(context, trial);
  const auto set_if_missing = [&](auto& target, auto value, const char* key) {
    if (target) return;
    target = value;
    result.completed.sources.guessed.insert(key);
  };
  set_if_missing(experiment.block, trial.block, "block");
  check_block(trial.block);
  set_if_missing(experiment.grid, guess_grid(context, size, trial.block), "grid");
  const bool has_dynamic_shared =
      std::ranges::contains(context.signature.variables, 0, &Variable::bytes);
  if (has_dynamic_shared)
    set_if_missing(experiment.shared_bytes, kOversizedSharedBytes, "shared_bytes");
  std::vector<std::string> unsized;
  const auto first_array = std::ranges::find_if(
      context.slots, [&](const ArgumentSlot& slot) { return context.is_array(slot); });
  const ArgumentSlot* last_array =
      first_array == context.slots.end() ? context.slots.data() : &*first_array;
  for (const ArgumentSlot& slot : context.slots) {
    if (context.is_array(slot)) last_array = &slot;
    if (context.is_specified(slot)) continue;
    result.completed.sources.guessed.insert(slot.name);
    experiment.arguments[slot.name] = context.is_array(slot)
                                          ? make_oversized_spec(context, slot, size)
                                          : guess_scalar(context, slot, size, trial, *last_array);
    if (context.is_array(slot)) unsized.push_back(slot.name);
    // A host array would fault immediately, before its size is measured.
    if (context.options.contains(slot.name))
      experiment.arguments[slot.name] += replace_all(context.options.at(slot.name), ":host", "");
  }
  guess_constants(context, result.completed, size, trial);
  result.has_guessed_sizes = std::ranges::any_of(context.slots, [&](const ArgumentSlot& slot) {
    return is_size(context, slot) && !context.is_specified(slot);
  });

  guess_contents(context, result, trial, size);
  if (result.completed.sources.guessed.contains("grid")) fit_grid(context, experiment, size);
  if (!result.completed.sources.guessed.empty() || result.has_guessed_indices)
    shrink_arrays(context, result, unsized, size);
  for (const auto& [name, options] : context.options)
    experiment.arguments[name] += options.contains(":host") ? ":host" : "";
  return result;
}

// With exactly n threads along x, none has the index n that a guard `i <= n` lets through.
CompletedExperiment expose_off_by_one(const GuessContext& context, const TrialResult& result,
                                      Trial trial) {
  const bool is_grid_fixed = context.specified.experiment.grid ||
                             !context.program.has_special_register(SpecialRegister::Kind::block, 0);
  if (!result.has_guessed_sizes || !is_grid_fixed || result.has_off_by_one) return result.completed;
  trial.has_spare_thread = true;
  const auto smaller = try_invoke([&] { return run_trial(context, trial); });
  return smaller && smaller->has_off_by_one ? smaller->completed : result.completed;
}

}  // namespace

CompletedExperiment complete_experiment(const Experiment& requested, const Kernel& kernel,
                                        const Program& program, i64 pitch_alignment) {
  const GuessContext context = make_guess_context(requested, kernel, program, pitch_alignment);
  const Deadline deadline = Deadline{}.limit_duration(3s);
  std::optional<CompletedExperiment> first;
  for (const Dim3 block : list_candidate_blocks(context)) {
    Trial trial{block};
    for (const i64 limit : {0, 256, 32, 2}) {
      trial.index_limit = limit;
      TrialResult result = run_trial(context, trial);
      if (result.outcome == Outcome::slow && result.has_guessed_sizes &&
          !std::exchange(trial.use_small_sizes, true))
        result = run_trial(context, trial);
      if (result.outcome == Outcome::faulted && context.has_unspecified_pitch()) {
        const TrialResult other = run_trial(context, {block, trial.use_small_sizes, true, limit});
        if (other.outcome != Outcome::faulted) return other.completed;
      }
      if (result.outcome == Outcome::clean) return expose_off_by_one(context, result, trial);
      const bool can_reduce_counts = result.has_guessed_counts && limit == 0;
      if (result.outcome == Outcome::slow && !can_reduce_counts) return result.completed;
      if (!first) first = result.completed;
      if (deadline.is_expired()) return *first;
      if (!result.has_guessed_indices && !can_reduce_counts) break;
    }
  }
  return first.value_or(context.specified);
}

}  // namespace wg
