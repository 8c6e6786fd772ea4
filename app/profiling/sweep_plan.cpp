// The axes that a sweep can vary, and their default values.
#include <algorithm>
#include <numeric>
#include <set>

#include "base/text.hpp"
#include "launch/contents.hpp"
#include "profiling/sweep.hpp"

namespace wg {
namespace {

constexpr std::size_t kMaxAxisValues = 20;

std::vector<std::string> format_values(const std::set<i64>& values) {
  std::vector<std::string> texts(values.size());
  std::ranges::transform(values, texts.begin(), [](i64 value) { return std::to_string(value); });
  return texts;
}

// Consecutive small values, then powers of two: the values at which sector and cache line counts
// change.
std::vector<std::string> make_value_range(i64 low, i64 high, i64 current) {
  std::set<i64> values{low, current, 0, 1, 2, 3, 4, 6, 12, 24};
  const int step = high > 1 << 12 ? 8 : 2;
  for (i64 value = 8; value <= high; value *= step) values.insert(value);
  std::erase_if(values, [&](i64 value) {
    return value < low || value > high || (step > 2 && value % 3 == 0 && value != current);
  });
  return format_values(values);
}

SweepAxis make_width_axis(const CatalogueSelection& selection) {
  const i64 width = get_array_shape(selection).x;
  std::set<i64> values{width};
  if (get_shape_rank(selection) == 1) {
    for (const i64 divisor : {2, 4, 8, 16, 32, 64})
      values.insert(std::max<i64>(width / divisor, 1));
    return {"width", "Size", format_values(values)};
  }
  for (const i64 increment : {0, 1, 2, 4, 8, 16, 24, 32, 64, 96, 128})
    values.insert(std::max<i64>(width / 128 * 128 + increment, 1));
  return {"width", "Width", format_values(values)};
}

SweepAxis make_block_axis(Dim3 block, bool is_one_dimensional) {
  SweepAxis axis{"block", "Block shape"};
  if (is_one_dimensional) axis.values = format_values({32, 64, 128, 256, 512, 1024, block.x});
  const i64 thread_count = block.x * block.y;
  for (i64 x = 1; !is_one_dimensional && x <= thread_count; ++x) {
    if (thread_count % x == 0 && (std::has_single_bit(static_cast<u64>(x)) || x == block.x))
      axis.values.push_back(format_dim3({x, thread_count / x, block.z}));
  }
  return axis;
}

bool is_pitched(const Settings::value_type& argument) {
  return argument.second.contains(":pitched");
}

SweepAxis make_pitch_axis(const Launch& launch) {
  i64 row_bytes = 1;
  i64 element_bytes = 1;
  std::set<i64> values;
  for (const Array& array : launch.arrays) {
    if (array.row_layout != RowLayout::pitched || array.get_row_bytes() < row_bytes) continue;
    row_bytes = array.get_row_bytes();
    element_bytes = array.element.bytes;
    values = {array.pitch_bytes};
  }
  for (i64 multiple = 1; multiple <= 4096; multiple *= 2)
    values.insert(round_up(row_bytes, std::lcm(multiple, element_bytes & -element_bytes)));
  return {"pitch", "Pitch in bytes", format_values(values)};
}

void add_scalar_axes(const PreparedLaunch& prepared, std::vector<SweepAxis>& axes) {
  for (const Argument& argument : prepared.launch.arguments) {
    const auto text = prepared.experiment.arguments.find(argument.name);
    if (argument.scalar == Scalar::pointer || text == prepared.experiment.arguments.end()) continue;
    SweepAxis axis{"arg." + argument.name, argument.name};
    const double value =
        decode_scalar(argument.scalar, argument.bytes, reinterpret_cast<const u8*>(&argument.bits));
    if (argument.scalar == Scalar::boolean) {
      axis.values = {"0", "1"};
    } else if (argument.scalar == Scalar::floating || argument.scalar == Scalar::bfloat) {
      for (const double factor : {0.25, 0.5, 1.0, 2.0, 4.0})
        axis.values.push_back(std::format("{:g}", factor * (value == 0 ? 1 : value)));
    } else if (const auto integer_value = static_cast<i64>(std::clamp(value, -1e15, 1e15));
               integer_value <= 64) {
      axis.values = make_value_range(std::min<i64>(integer_value, 1), 64, integer_value);
    } else {
      // Never larger, since a size argument must not exceed its array.
      axis.values = format_values({integer_value / 32, integer_value / 16, integer_value / 8,
                                   integer_value / 4, integer_value / 2, integer_value});
    }
    axes.push_back(axis);
  }
}

}  // namespace

std::vector<SweepAxis> list_sweep_axes(const Setup& setup, const PreparedLaunch& prepared) {
  std::vector<SweepAxis> axes;
  if (setup.custom) {
    add_scalar_axes(prepared, axes);
    axes.push_back(make_block_axis(prepared.launch.block, prepared.launch.block.get_rank() == 1));
  } else {
    for (const CatalogueParameter& parameter : get_catalogue_parameters(setup.selection))
      axes.push_back({parameter.name, parameter.title,
                      make_value_range(parameter.min_value, parameter.max_value, parameter.value)});
    axes.push_back(make_width_axis(setup.selection));
    if (const auto block = get_block_size(setup.selection))
      axes.push_back(make_block_axis(*block, get_block_rank(setup.selection) == 1));
  }
  if (std::ranges::any_of(setup.make_experiment().arguments, is_pitched))
    axes.push_back(make_pitch_axis(prepared.launch));
  for (SweepAxis& axis : axes) axis.values.resize(std::min(axis.values.size(), kMaxAxisValues));
  return axes;
}

SweepPlan make_heat_map_plan(const CatalogueSelection& selection, CacheMode cache) {
  const CatalogueSelection base = apply_selection_changes(selection, {{"classic", ""}});
  SweepAxis layouts{"layout", "Layout"};
  for (const Entry& layout : get_entries(Group::layout)) {
    if (get_shape_rank(apply_selection_changes(base, {{"layout", layout.id}})) ==
        get_shape_rank(base))
      layouts.values.push_back(layout.id);
  }
  SweepAxis mappings{"mapping", "Mapping"};
  for (const Entry& mapping : get_entries(Group::mapping)) {
    const auto is_compatible = [&](const std::string& layout) {
      return !find_incompatibility(
          apply_selection_changes(base, {{"layout", layout}, {"mapping", mapping.id}}));
    };
    if (std::ranges::any_of(layouts.values, is_compatible)) mappings.values.push_back(mapping.id);
  }
  return {{.selection = base}, mappings, layouts, cache};
}

Setup apply_sweep_value(Setup setup, const std::string& axis, const std::string& value) {
  if (axis == "pitch" || axis.starts_with("arg.")) {
    if (!setup.custom) setup.custom = compose_experiment(setup.selection);
    if (axis != "pitch") setup.custom->arguments[axis.substr(axis.find('.') + 1)] = value;
    for (auto& argument : setup.custom->arguments) {
      if (axis == "pitch" && is_pitched(argument)) argument.second += ":pitch=" + value;
    }
  } else if (setup.custom) {
    if (axis != "block") throw_invalid_input("only a built-in kernel has a {} to sweep", axis);
    // Rescales the grid to keep the thread count along each dimension.
    const Dim3 block = parse_dim3(value, "block");
    for (int dimension = 0; dimension < 3 && setup.custom->grid && setup.custom->block;
         ++dimension) {
      (*setup.custom->grid)[dimension] = ceil_div(
          (*setup.custom->grid)[dimension] * (*setup.custom->block)[dimension], block[dimension]);
    }
    setup.custom->block = block;
  } else if (axis == "width") {
    Dim3 shape = get_array_shape(setup.selection);
    shape.x = parse_dim3(value, "width").x;
    setup.selection.shape = shape;
  } else {
    setup.selection = apply_selection_changes(setup.selection, {{axis, value}});
  }
  return setup;
}

std::vector<SweepPoint> make_sweep_points(const SweepPlan& plan) {
  const Result<Experiment> base = try_invoke([&] { return plan.base.make_experiment(); });
  std::vector<SweepPoint> points;
  for (int y = 0; y < (plan.y ? std::ssize(plan.y->values) : 1); ++y) {
    for (int x = 0; x < std::ssize(plan.x.values); ++x) {
      SweepPoint& point = points.emplace_back(x, y, plan.base);
      const Result<void> result = try_invoke([&] {
        if (plan.y) point.setup = apply_sweep_value(point.setup, plan.y->name, plan.y->values[y]);
        point.setup = apply_sweep_value(point.setup, plan.x.name, plan.x.values[x]);
        point.is_current = base == point.setup.make_experiment();
      });
      if (!result) point.error_message = result.error().message;
    }
  }
  return points;
}

}  // namespace wg
