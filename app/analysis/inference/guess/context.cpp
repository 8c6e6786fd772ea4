#include "analysis/inference/guess/context.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace wg {
namespace {

void merge_host_launch(GuessContext& context, const Experiment& host) {
  Experiment& experiment = context.specified.experiment;
  const auto merge_value = [&](auto& target, const auto& from, const char* key) {
    if (target || !from) return;
    target = from;
    context.specified.sources.from_host.insert(key);
  };
  // The host's grid is valid only with the host's block.
  if (!experiment.block || experiment.block == host.block)
    merge_value(experiment.grid, host.grid, "grid");
  merge_value(experiment.block, host.block, "block");
  merge_value(experiment.shared_bytes, host.shared_bytes, "shared_bytes");
  for (const auto& [name, text] : host.arguments) {
    if (experiment.arguments.try_emplace(name, text).second)
      context.specified.sources.from_host.insert(name);
  }
}

}  // namespace

bool GuessContext::has_unspecified_pitch() const {
  return std::ranges::any_of(slots, [&](const ArgumentSlot& slot) {
    return !is_specified(slot) && to_lower(slot.name).contains("pitch") && !is_array(slot);
  });
}

std::optional<i64> GuessContext::get_specified_integer(const std::string& name) const {
  const auto found = specified.experiment.arguments.find(name);
  const auto value = found == specified.experiment.arguments.end()
                         ? std::nullopt
                         : evaluate_expression(found->second);
  return value ? std::optional(value->integer) : std::nullopt;
}

std::optional<ArraySpec> GuessContext::find_array_spec(const Settings& arguments,
                                                       const ArgumentSlot& slot) const {
  const auto found = arguments.find(slot.name);
  if (!is_array(slot) || found == arguments.end() ||
      !trim_whitespace(found->second).starts_with('['))
    return std::nullopt;
  const auto parsed = try_invoke([&] { return parse_array_spec(found->second, slot.name, {}); });
  return parsed ? std::optional(*parsed) : std::nullopt;
}

GuessContext make_guess_context(const Experiment& requested, const Kernel& kernel,
                                const Program& program, i64 pitch_alignment) {
  GuessContext context{.signature = kernel.signature,
                       .text = kernel.code.text,
                       .program = program,
                       .pitch_alignment = pitch_alignment,
                       .slots = get_argument_slots(kernel.signature),
                       .specified = {requested, {}}};
  context.specified.experiment.kernel = kernel.name;
  merge_host_launch(context, kernel.from_host);
  if (!requested.kernel.contains('<') && kernel.name.contains('<') &&
      !kernel.name.ends_with("<>") && !kernel.name_guessed)
    context.specified.sources.from_host.insert("kernel");
  // `in=:zeros` specifies an array's contents, and leaves its size to be guessed.
  for (const ArgumentSlot& slot : context.slots) {
    if (!context.is_array(slot) || !context.is_specified(slot) ||
        !context.specified.experiment.arguments[slot.name].starts_with(':'))
      continue;
    context.options.insert(context.specified.experiment.arguments.extract(slot.name));
  }
  for (const int axis : {1, 2}) {
    // Cooperative groups read every axis, whatever the kernel is written for.
    const bool is_axis_used = !context.text.contains("cooperative_groups") ||
                              context.text.contains(axis == 1 ? "Idx.y" : "Idx.z") ||
                              context.text.contains(axis == 1 ? "().y" : "().z");
    if (is_axis_used && (program.has_special_register(SpecialRegister::Kind::thread, axis) ||
                         program.has_special_register(SpecialRegister::Kind::block, axis)))
      context.rank = axis + 1;
  }
  return context;
}

}  // namespace wg
