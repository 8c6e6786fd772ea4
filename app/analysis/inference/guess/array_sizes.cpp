// Sizes arrays by running the kernel on oversized ones and measuring the accessed range.
#include <algorithm>

#include "analysis/inference/guess/steps.hpp"
#include "analysis/inference/off_by_one.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

std::string format_volume_spec(const GuessContext& context, Dim3 size) {
  const auto depth = std::ranges::find_if(context.slots, [](const ArgumentSlot& slot) {
    return to_lower(slot.name).contains("depth");
  });
  if (depth != context.slots.end())
    size.z = std::max<i64>(context.get_specified_integer(depth->name)
                               .value_or(guess_small_value("depth", context.rank).value_or(size.z)),
                           1);
  return std::format("{}[{}][{}]:as={}", size.z > 1 ? std::format("[{}]", size.z) : "", size.y,
                     size.x, guess_volume_element(context));
}

// Empty for an array that was not oversized.
std::string format_required_shape(const Launch& launch, int index, const std::vector<Dim3>& ends,
                                  Dim3 size, i64 index_count) {
  const Array& array = launch.arrays[index];
  if (array.row_layout == RowLayout::pitched ||
      std::ranges::contains(array.element.fields, index, &Field::target))
    return "";
  const Dim3 end = ends[index];
  i64 max_row_length = 0;
  for (std::size_t row = 0; row < ends.size(); ++row) {
    if (launch.arrays[row].table == index) max_row_length = std::max(max_row_length, ends[row].x);
  }
  if (max_row_length > 0) return std::format("[{}][{}]", end.x, max_row_length);
  if (array.rank == 1) {
    // Indices may be larger in blocks that were not run, and a stencil skips the border.
    i64 count = end.x;
    for (const i64 full_count : {index_count, size.x * size.y * size.z}) {
      if (end.x > full_count / 2) count = std::max(count, full_count);
    }
    return std::format("[{}]", count);
  }
  const std::string planes = array.rank == 3 ? std::format("[{}]", end.z) : "";
  if (array.table >= 0) return std::format("{}[{}][{}]", planes, end.y, end.x);
  return array.rank == 3 ? planes : std::format("[{}]", end.y);
}

}  // namespace

std::string guess_volume_element(const GuessContext& context) {
  const i64 bytes = context.program.sites.empty()
                        ? 4
                        : std::ranges::max(context.program.sites, {}, &Site::bytes).bytes;
  if (bytes == 8) return context.text.contains("Complex") ? "cuComplex" : "double";
  return bytes == 16 ? "float4" : bytes == 2 ? "short" : bytes == 1 ? "char" : "float";
}

std::string make_oversized_spec(const GuessContext& context, const ArgumentSlot& slot, Dim3 size) {
  const Type& type = context.get_type(slot);
  if (is_pitched_ptr(type)) return format_volume_spec(context, size);
  const Type& inner = context.signature.types[type.inner];
  const int rank = get_min_rank(context.signature, slot.type);
  if (inner.kind == Type::Kind::pointer) return rank == 2 ? "[32768][65536]" : "[256][1024][4096]";
  const Element element =
      make_element(context.signature, get_innermost_type(context.signature, slot.type));
  const bool holds_pointers =
      std::ranges::contains(element.fields, Scalar::pointer, &Field::scalar);
  if (holds_pointers) {
    std::vector<int> pointees;
    make_element(context.signature, type.inner, &pointees);
    return std::ranges::contains(pointees, type.inner) ? std::format("[{}]", size.x)
                                                       : "[32768][65536]";
  }
  if (context.has_unspecified_pitch() && rank == 1)
    return std::format("[{}][{}]:pitched", std::max(size.y, size.x), size.x);
  return std::format("[{}]", (i64{1} << 33) / std::max<i64>(inner.bytes, 1));
}

void shrink_arrays(const GuessContext& context, TrialResult& result,
                   const std::vector<std::string>& unsized, Dim3 size) {
  Experiment& experiment = result.completed.experiment;
  const Launch launch = bind_launch(experiment, context.signature, context.pitch_alignment);
  const Plan plan = make_plan(context.program, launch, ValueMode::needed);
  const ProbeResult probe =
      probe_launch(plan, unsized.empty() && !result.has_guessed_indices ? 0 : 40'000);
  result.outcome = probe.outcome;
  std::vector<std::string> size_names;
  for (const ArgumentSlot& slot : context.slots) {
    if (is_size(context, slot)) size_names.push_back(slot.name);
  }
  const std::vector<Dim3> extents =
      unsized.empty() ? probe.ends : clamp_off_by_one_extents(plan, probe, size_names);
  result.has_off_by_one = extents != probe.ends;
  for (const std::string& name : unsized) {
    std::string& text = experiment.arguments[name];
    const std::string shape =
        format_required_shape(launch, launch.find_array(name), extents, size, result.index_count);
    if (!shape.empty()) text.replace(0, text.find(':'), shape);
  }
  if (!result.completed.sources.guessed.contains("shared_bytes")) return;
  i64 bytes = 0;
  for (std::size_t i = 0; i < context.signature.variables.size(); ++i) {
    if (context.signature.variables[i].bytes == 0)
      bytes = std::max(bytes, probe.ends[i].x * launch.arrays[i].element.bytes);
  }
  experiment.shared_bytes = bytes;
}

}  // namespace wg
