// Guesses scalar arguments, and the extent of the data, from parameter names.
#include <algorithm>
#include <cmath>

#include "analysis/inference/guess/steps.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

bool is_width_name(const std::string& name) {
  return contains_any(name, {"width", "col"}) || is_one_of(name, {"w", "nx"});
}

bool is_height_name(const std::string& name) {
  return contains_any(name, {"height", "row"}) || is_one_of(name, {"h", "ny"});
}

// Some names denote data sizes only if the kernel has no more specific size parameter.
std::optional<i64> guess_non_size_value(const GuessContext& context, const std::string& name) {
  const auto has_scalar = [&](std::string_view other) {
    return std::ranges::any_of(context.slots, [&](const ArgumentSlot& slot) {
      return to_lower(slot.name) == other && !context.is_array(slot);
    });
  };
  if (is_one_of(name, {"n", "k"}) && has_scalar("total")) return 4;
  if (is_one_of(name, {"k", "c"}) && has_scalar("h") && has_scalar("w")) return 3;
  return guess_small_value(name, context.rank);
}

}  // namespace

std::optional<i64> guess_small_value(const std::string& name, int rank) {
  if (contains_any(name, {"offset", "shift", "start", "skip", "first", "begin", "seed", "pad"}))
    return 0;
  if (contains_any(name, {"bins", "buckets"})) return 256;
  if (contains_any(name, {"current", "level", "target", "value", "thresh", "key"}) &&
      !name.starts_with('n'))
    return 1;
  if (contains_any(name, {"stride", "step"}) && rank == 1) return 2;
  if (contains_any(name, {"mask", "filter", "kernel", "ksize", "channel"})) return 3;
  if (contains_any(name,
                   {"radius", "iter", "repeat", "steps", "per", "batch", "planes", "images"}) ||
      name == "r")
    return 4;
  if ((name.contains("depth") && rank < 3) || name == "j") return 4;
  return std::nullopt;
}

bool is_size(const GuessContext& context, const ArgumentSlot& slot) {
  return context.get_type(slot).kind == Type::Kind::scalar &&
         is_integer(context.get_type(slot).scalar) && context.get_type(slot).bytes > 2 &&
         !guess_non_size_value(context, to_lower(slot.name)) &&
         !to_lower(slot.name).contains("pitch");
}

Dim3 guess_extent(const GuessContext& context, const Trial& trial) {
  const Experiment& specified = context.specified.experiment;
  const int data_rank = std::max(
      context.rank,
      std::ranges::count_if(context.slots,
                            [&](const ArgumentSlot& slot) { return is_size(context, slot); }) > 1 ||
              context.has_unspecified_pitch()
          ? 2
          : 1);
  const i64 default_size = data_rank == 3   ? 32
                           : data_rank == 2 ? (trial.use_small_sizes             ? 64
                                               : context.has_unspecified_pitch() ? 288
                                                                                 : 256)
                                            : (trial.use_small_sizes ? 1024 : 16384);
  Dim3 size{default_size, data_rank > 1 ? default_size : 1, data_rank > 2 ? default_size : 1};
  if (data_rank == 1 && !context.program.has_special_register(SpecialRegister::Kind::block, 0))
    size.x = std::max<i64>(trial.block.x, kWarpSize);
  for (int axis = 0; specified.grid && axis < context.rank; ++axis)
    size[axis] = std::min<i64>((*specified.grid)[axis] * trial.block[axis], 1 << 30);
  for (int axis = 0; trial.has_spare_thread && axis < data_rank; ++axis)
    size[axis] = std::max<i64>(size[axis] - 1, 1);
  std::optional<double> min_count;
  for (const ArgumentSlot& slot : context.slots) {
    const auto spec = context.find_array_spec(specified.arguments, slot);
    if (!spec) continue;
    double count = 1;
    for (const i64 length : spec->dimensions) count *= static_cast<double>(length);
    if (count < 1024 && min_count) continue;
    if (min_count >= 1024 && count >= min_count) continue;
    min_count = count;
    const auto side = static_cast<i64>(std::min(std::pow(count, 1.0 / data_rank) + 1e-6, 1e9));
    const bool has_same_rank = std::ssize(spec->dimensions) == data_rank;
    for (int axis = 0; axis < data_rank; ++axis)
      size[axis] = has_same_rank ? spec->dimensions[data_rank - 1 - axis] : side;
  }
  for (const ArgumentSlot& slot : context.slots) {
    const auto value =
        is_size(context, slot) ? context.get_specified_integer(slot.name) : std::nullopt;
    if (!value || *value < 1 || *value > limits::kMaxGridWidth) continue;
    const std::string name = to_lower(slot.name);
    if (!is_height_name(name) || data_rank == 1) size.x = *value;
    if (!is_width_name(name) && data_rank > 1) size.y = *value;
  }
  return size;
}

std::string guess_scalar(const GuessContext& context, const ArgumentSlot& slot, Dim3 size,
                         const Trial& trial, const ArgumentSlot& array) {
  const Type& type = context.get_type(slot);
  const std::string name = to_lower(slot.name);
  if (!is_integer(type.scalar)) return type.scalar == Scalar::boolean ? "1" : "0.5";
  if (name.contains("pitch") && context.is_array(array)) {
    const i64 element_bytes = context.signature.types[context.get_type(array).inner].bytes;
    return std::format("pitch({}){}", array.name,
                       trial.pitch_in_elements ? std::format("/{}", element_bytes) : "");
  }
  if (name.contains("count") && get_min_rank(context.signature, array.type) > 1) return "16";
  if (type.bytes <= 2) return "4";
  const i64 scale =
      name.ends_with(".width") &&
              context.signature.types[context.signature.parameters[slot.parameter].type].name ==
                  "cudaExtent"
          ? make_builtin_element(guess_volume_element(context)).value_or(Element{}).bytes
          : 1;
  return std::to_string(guess_non_size_value(context, name)
                            .value_or(is_height_name(name) && size.y > 1 ? size.y
                                      : name.contains("depth")           ? size.z
                                                                         : size.x * scale));
}

// A `__constant__ int` is a size like any other.
void guess_constants(const GuessContext& context, CompletedExperiment& result, Dim3 size,
                     const Trial& trial) {
  for (const Variable& variable : context.signature.variables) {
    const ArgumentSlot slot{.name = variable.name, .type = variable.type};
    if (variable.space != Space::constant || !variable.initialiser.empty() ||
        !is_size(context, slot) || context.is_specified(slot))
      continue;
    result.experiment.arguments[slot.name] = guess_scalar(context, slot, size, trial, slot);
    result.sources.guessed.insert(slot.name);
  }
}

}  // namespace wg
