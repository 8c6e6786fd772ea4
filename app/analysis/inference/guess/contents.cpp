// Guesses array contents that keep indices in bounds and loops short.
#include <algorithm>

#include "analysis/inference/guess/steps.hpp"
#include "analysis/inference/off_by_one.hpp"

namespace wg {

void guess_contents(const GuessContext& context, TrialResult& result, const Trial& trial,
                    Dim3 size) {
  Experiment& experiment = result.completed.experiment;
  const Launch launch = bind_launch(experiment, context.signature, context.pitch_alignment);
  const Plan plan = make_plan(context.program, launch, ValueMode::needed);
  for (const ArgumentSlot& slot : context.slots) {
    const auto spec = context.find_array_spec(experiment.arguments, slot);
    const int index = launch.find_array(slot.name);
    if (!spec || spec->has_explicit_contents || index < 0) continue;
    const Element& element = launch.arrays[index].element;
    result.completed.sources.guessed_contents.insert(slot.name);
    std::string& argument = experiment.arguments[slot.name];
    const bool is_integer_array = std::ranges::all_of(
        element.fields, [](const Field& field) { return is_integer(field.scalar); });
    const bool holds_indices = is_integer_array && plan.address_dependencies.has_array(index);
    const bool holds_offsets = is_offset_array_name(slot.name);
    if (plan.atomically_updated.has_array(index) && !plan.atomically_updated.all() &&
        !argument.contains(":random")) {
      argument += ":zeros";
    } else if (holds_indices && holds_offsets && trial.index_limit != 2) {
      argument += trial.index_limit == 0 ? ":iota=4" : ":iota";
      result.has_guessed_indices = true;
    } else if (holds_indices && !element.fields.empty()) {
      const Field& field = element.fields[0];
      result.index_count = std::min(
          trial.index_limit > 0 ? trial.index_limit : size.x,
          i64{1} << (std::min<i64>(8 * field.bytes, 31) - (field.scalar == Scalar::sint ? 1 : 0)));
      argument += std::format(":random=0..{}", result.index_count);
      result.has_guessed_indices = true;
    } else if (is_integer_array && plan.control_dependencies.has_array(index)) {
      // It may be a loop's trip count, or a recursion depth.
      if (trial.index_limit > 0) argument += ":random=0..8";
      result.has_guessed_counts = true;
    }
  }
  for (const Variable& variable : context.signature.variables) {
    if (variable.space != Space::constant || variable.internal || !variable.initialiser.empty())
      continue;
    if (experiment.arguments.try_emplace(variable.name, ":random").second)
      result.completed.sources.guessed_contents.insert(variable.name);
  }
}

}  // namespace wg
