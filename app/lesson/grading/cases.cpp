#include "lesson/grading/cases.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "launch/bind.hpp"

#include "lesson/challenge.hpp"

namespace wg {
namespace {

constexpr i64 kMinVariedSize =
    64;  // a smaller extent is usually fixed in the kernel, like a tile's

constexpr std::size_t kMinCaseCount = 2;

using SizeMap = std::map<i64, i64>;  // the new value of each size

enum class SizeVariant : u8 { aligned, ragged, below_block };

Experiment apply_case(Experiment experiment, const ChallengeCase& definition) {
  if (definition.grid) experiment.grid = definition.grid;
  for (const auto& [name, value] : definition.arguments) {
    if (experiment.arguments.contains(name)) experiment.arguments[name] = value;
  }
  return experiment;
}

// The integer arguments that are an extent of an array, or a factor of one, by name.
std::map<std::string, i64> find_size_arguments(const PreparedLaunch& prepared) {
  std::map<std::string, i64> integers;
  for (const Argument& argument : prepared.launch.arguments) {
    const auto text = prepared.experiment.arguments.find(argument.name);
    if (!is_one_of(argument.scalar, {Scalar::sint, Scalar::uint}) ||
        text == prepared.experiment.arguments.end())
      continue;
    if (const i64 value = parse_integer(text->second).value_or(0);
        value >= kMinVariedSize && value <= INT32_MAX)
      integers[argument.name] = value;
  }
  const auto is_extent = [&](i64 size) {
    return std::ranges::any_of(prepared.launch.arrays, [&](const Array& array) {
      return array.space == Space::global &&
             (array.shape.x == size || array.shape.y == size || array.shape.z == size);
    });
  };
  std::map<std::string, i64> sizes;
  for (const auto& [name, value] : integers) {
    if (is_extent(value) || std::ranges::any_of(integers | std::views::values, [&](i64 other) {
          return is_extent(value * other);
        }))
      sizes[name] = value;
  }
  return sizes;
}

// With `only_size`, the other sizes are aligned.
SizeMap map_sizes(const std::map<std::string, i64>& arguments, SizeVariant variant,
                  std::optional<i64> only_size = {}) {
  const std::set<i64> values(std::from_range, arguments | std::views::values);
  SizeMap sizes;
  i64 offset = 0;  // keeps different sizes different
  for (const i64 value : values) {
    if (sizes.contains(value)) continue;  // a product of smaller ones
    const i64 aligned =
        value > 8192 ? round_up(value * 3 / 64, 4096) : round_up(value * 3 / 16, 32);
    sizes[value] =
        offset + (variant == SizeVariant::aligned || value != only_size.value_or(value) ? aligned
                  : variant == SizeVariant::ragged ? aligned - 3
                                                   : 19);
    offset += 32;
    for (const i64 other : values) {
      if (other <= value && sizes.contains(other))
        sizes.try_emplace(value * other, sizes[value] * sizes[other]);
    }
  }
  return sizes;
}

// An axis that covers a size with one thread for each element still does; one that divides a size
// keeps its number of elements for each block.
Dim3 map_grid(const Launch& launch, const SizeMap& sizes) {
  Dim3 grid = launch.grid;
  for (int axis = 0; axis < 3; ++axis) {
    const i64 block_count = grid[axis];
    if (block_count == 1) continue;
    const auto covered = std::ranges::find_if(sizes, [&](const auto& size) {
      return ceil_div(size.first, launch.block[axis]) == block_count;
    });
    const auto divided = std::ranges::find_if(
        sizes, [&](const auto& size) { return size.first % block_count == 0; });
    if (covered != sizes.end()) {
      grid[axis] = ceil_div(covered->second, launch.block[axis]);
    } else if (divided != sizes.end()) {
      grid[axis] = ceil_div(divided->second, divided->first / block_count);
    }
  }
  return grid;
}

// Replaces each extent of `[768][1025]:pitched` that `sizes` maps.
std::string map_extents(const std::string& array_spec, const SizeMap& sizes) {
  std::vector<std::string> parts = split_string(array_spec, '[');
  for (std::string& part : parts) {
    const std::size_t length = part.find(']');
    if (const auto size = sizes.find(parse_integer(part.substr(0, length)).value_or(0));
        size != sizes.end())
      part.replace(0, length, std::to_string(size->second));
  }
  return join_strings(parts, "[");
}

ChallengeCase make_case(const PreparedLaunch& solution, const std::map<std::string, i64>& arguments,
                        const SizeMap& sizes, i64 case_index) {
  ChallengeCase definition{.grid = map_grid(solution.launch, sizes)};
  std::vector<std::string> assignments;
  for (const auto& [name, value] : arguments) {
    definition.arguments[name] = std::to_string(sizes.at(value));
    assignments.push_back(std::format("{} = {}", name, sizes.at(value)));
  }
  for (const auto& [name, text] : solution.experiment.arguments) {
    if (trim_whitespace(text).starts_with('['))
      definition.arguments[name] =
          std::format("{}:seed={}", map_extents(text, sizes),
                      1000 * case_index + std::ssize(definition.arguments));
  }
  definition.name = assignments.empty()
                        ? "other random inputs"
                        : std::format("{} and a grid of {}", join_strings(assignments, ", "),
                                      format_dim3(*definition.grid, " × "));
  return definition;
}

std::set<std::string> list_whole_outputs(const CaseRun& run) {
  std::map<int, i64> written_bytes;
  for (const Outputs::Span& span : run.outputs->get_written_spans())
    written_bytes[span.array] += span.bytes;
  std::set<std::string> names;
  for (const auto& [index, bytes] : written_bytes) {
    const Array& array = run.prepared.launch.arrays[index];
    if (bytes >= array.get_row_count() * array.get_row_bytes()) names.insert(array.name);
  }
  return names;
}

// Returns nullopt if `starter` has a fault in this case, or misses elements.
std::optional<bool> compare_with_starter(const CaseRun& solution, const PreparedLaunch& starter,
                                         const ChallengeCase& definition,
                                         const Deadline& deadline) {
  CaseRun run(starter, definition);
  if (!run.compute_outputs(deadline) ||
      !std::ranges::includes(list_whole_outputs(run), list_whole_outputs(solution)))
    return std::nullopt;
  return !compare_outputs(run.prepared.launch, *run.outputs, solution.prepared.launch,
                          *solution.outputs);
}

}  // namespace

CaseRun::CaseRun(const PreparedLaunch& original, const ChallengeCase& definition)
    : prepared(original.compiled, apply_case(original.experiment, definition),
               kDefaultPitchAlignment) {}

bool CaseRun::compute_outputs(const Deadline& deadline) {
  // Outputs finishes each block that it starts, so a launch that does not end is found first.
  const auto totals = count_launch(prepared.plan, {.deadline = deadline});
  if (!totals || !totals->faults.empty()) return false;
  return outputs.emplace(prepared.get_program(), prepared.launch, deadline).is_complete();
}

std::vector<ChallengeCase> generate_cases(const PreparedLaunch& solution,
                                          const PreparedLaunch* starter, const Deadline& deadline) {
  std::vector<ChallengeCase> cases;
  const std::map<std::string, i64> arguments = find_size_arguments(solution);
  CaseRun original(solution, {});
  if (!arguments.empty() && original.compute_outputs(deadline)) {
    const bool is_starter_correct = starter != nullptr &&
                                    has_same_launch(starter->experiment, solution.experiment) &&
                                    compare_with_starter(original, *starter, {}, deadline) == true;
    const auto try_add_case = [&](const SizeMap& sizes) {
      const ChallengeCase definition = make_case(solution, arguments, sizes, std::ssize(cases) + 1);
      const auto is_supported = try_invoke([&] {
        CaseRun run(solution, definition);
        return run.compute_outputs(deadline) &&
               std::ranges::includes(list_whole_outputs(run), list_whole_outputs(original)) &&
               (!is_starter_correct ||
                compare_with_starter(run, *starter, definition, deadline).value_or(true));
      });
      if (is_supported.value_or(false)) cases.push_back(definition);
      return is_supported.value_or(false);
    };
    const SizeMap aligned = map_sizes(arguments, SizeVariant::aligned);
    const bool supports_aligned = try_add_case(aligned);
    const std::set<i64> values(std::from_range, arguments | std::views::values);
    for (const SizeVariant variant : {SizeVariant::ragged, SizeVariant::below_block}) {
      if (try_add_case(map_sizes(arguments, variant)) || values.size() == 1) continue;
      // The solution may check the bounds of one axis only.
      for (const i64 value : values) try_add_case(map_sizes(arguments, variant, value));
    }
    if (supports_aligned && cases.size() < kMinCaseCount) try_add_case(aligned);
  }
  while (cases.size() < kMinCaseCount)
    cases.push_back(make_case(solution, {}, {}, std::ssize(cases) + 1));
  return cases;
}

}  // namespace wg
