#include "lesson/text_template.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launch/contents.hpp"

namespace wg {
namespace {

using MetricMap = std::map<std::string, double>;

void add_cost(MetricMap& metrics, const std::string& kind, const Cost& cost) {
  const std::pair<const char*, i64> counts[] = {{"requests", cost.requests},
                                                {"lanes", cost.lanes},
                                                {"sectors", cost.get_hardware_sectors()},
                                                {"fewest_sectors", cost.min_sectors},
                                                {"lines", cost.lines},
                                                {"used_bytes", cost.used_bytes},
                                                {"fetched_bytes", cost.get_fetched_bytes()},
                                                {"wavefronts", cost.wavefronts},
                                                {"fewest_wavefronts", cost.min_wavefronts}};
  for (const auto& [name, count] : counts) {
    metrics[std::format("{}.{}", kind, name)] = static_cast<double>(count);
    metrics[std::format("{}.each.{}", kind, name)] = compute_ratio(count, cost.requests);
  }
}

void add_costs(MetricMap& metrics, const Program& program, const Totals& totals) {
  Cost global;
  Cost shared;
  for (const auto& [name, kind] :
       {std::pair{"load", AccessKind::load}, std::pair{"store", AccessKind::store},
        std::pair{"atomic", AccessKind::atomic}}) {
    const Cost global_cost = totals.sum_cost(program, Space::global, kind);
    const Cost shared_cost = totals.sum_cost(program, Space::shared, kind);
    add_cost(metrics, name, global_cost);
    add_cost(metrics, std::format("shared_{}", name), shared_cost);
    global += global_cost;
    shared += shared_cost;
  }
  add_cost(metrics, "global", global);
  add_cost(metrics, "shared", shared);
}

void add_launch(MetricMap& metrics, const Launch& launch) {
  const auto add_metric = [&](const std::string& name, i64 value) {
    metrics[name] = static_cast<double>(value);
  };
  for (const Argument& argument : launch.arguments) {
    if (argument.scalar == Scalar::pointer) continue;
    metrics[argument.name] =
        decode_scalar(argument.scalar, argument.bytes, reinterpret_cast<const u8*>(&argument.bits));
  }
  for (int axis = 0; axis < 3; ++axis) {
    add_metric(std::format("block.{}", "xyz"[axis]), launch.block[axis]);
    add_metric(std::format("grid.{}", "xyz"[axis]), launch.grid[axis]);
  }
  add_metric("block.threads", launch.block.get_count());
  add_metric("block.warps", launch.get_warps_per_block());
  add_metric("grid.blocks", launch.grid.get_count());
  add_metric("grid.threads", launch.grid.get_count() * launch.block.get_count());
  add_metric("grid.warps", launch.grid.get_count() * launch.get_warps_per_block());
  // A data array follows its pointer table and has the same name, so it overwrites the table's
  // metrics.
  for (const Array& array : launch.arrays) {
    const std::pair<const char*, i64> sizes[] = {
        {"columns", array.shape.x},
        {"rows", array.shape.y},
        {"planes", array.shape.z},
        {"element_bytes", array.element.bytes},
        {"row_bytes", array.get_row_bytes()},
        {"pitch", array.pitch_bytes},
        {"padding", array.get_padding_bytes()},
        {"bytes", array.get_row_count() * array.get_row_bytes()}};
    for (const auto& [name, size] : sizes)
      add_metric(std::format("{}({})", name, array.name), size);
  }
}

// Reports a difference only if it exceeds both the sum of the spreads and 2%, so the text holds on
// any GPU.
std::string format_time_comparison(const Measurement& time, const Measurement& baseline,
                                   const std::string& name) {
  const double difference_us = std::abs(time.median_us - baseline.median_us);
  const double min_us = std::min(time.median_us, baseline.median_us);
  const std::string baseline_label =
      std::format("{} ({})", name, format_duration(baseline.median_us));
  if (difference_us <= time.spread_us + baseline.spread_us || difference_us < 0.02 * min_us)
    return "about the same as " + baseline_label;
  if (difference_us >= min_us) {
    const std::string factor = format_short_number(1 + difference_us / min_us);
    return std::format("{}× as {} as {}", factor, time.median_us > min_us ? "long" : "fast",
                       baseline_label);
  }
  return std::format("{:.0f}% {} than {}", 100 * difference_us / baseline.median_us,
                     time.median_us > min_us ? "more" : "less", baseline_label);
}

std::string format_time_sentence(const LessonStep& step, const StepContext& context) {
  if (!context.time || context.time->median_us <= 0) return "";
  const Measurement& time = *context.time;
  std::string sentence = std::format("On the {} it takes {}", time.gpu.empty() ? "GPU" : time.gpu,
                                     format_duration(time.median_us));
  if (time.cache == CacheMode::warm) sentence += " with a warm cache";
  const auto& baseline = context.baseline_time;
  if (step.baseline && baseline && baseline->median_us > 0 && baseline->gpu == time.gpu &&
      baseline->cache == time.cache && baseline->has_dirty_flush == time.has_dirty_flush) {
    sentence +=
        ", " + format_time_comparison(time, *baseline,
                                      step.baseline_name.empty() ? "before" : step.baseline_name);
  }
  return sentence + ".";
}

MetricMap collect_metrics(const PreparedLaunch& prepared, const Totals& totals) {
  MetricMap metrics;
  add_launch(metrics, prepared.launch);
  add_costs(metrics, prepared.get_program(), totals);
  const Traffic traffic = totals.sum_traffic();
  metrics["traffic.asked_bytes"] = static_cast<double>(traffic.requested_bytes);
  metrics["traffic.requested_bytes"] =
      static_cast<double>(traffic.requested_sectors * kSectorBytes);
  metrics["traffic.block_bytes"] = static_cast<double>(traffic.block_sectors * kSectorBytes);
  if (totals.exact)
    metrics["traffic.launch_bytes"] = static_cast<double>(traffic.launch_sectors * kSectorBytes);
  return metrics;
}

}  // namespace

std::vector<std::string> list_metric_names(const PreparedLaunch& prepared) {
  Totals no_requests;
  no_requests.sites.resize(prepared.get_program().sites.size());
  std::vector<std::string> names(std::from_range,
                                 collect_metrics(prepared, no_requests) | std::views::keys);
  names.emplace_back(kPredictedTimeName);
  return names;
}

Lookup make_metric_lookup(const PreparedLaunch& prepared, const Totals& totals,
                          std::optional<double> predicted_time_us) {
  MetricMap metrics = collect_metrics(prepared, totals);
  if (predicted_time_us) metrics[std::string(kPredictedTimeName)] = *predicted_time_us;
  return [metrics = std::move(metrics)](const std::string& name) -> std::optional<Number> {
    const auto found = metrics.find(name);
    return found == metrics.end() ? std::nullopt : std::optional(Number::from_float(found->second));
  };
}

std::string expand_placeholders(std::string_view text, const LessonStep& step,
                                const StepContext& context) {
  const Lookup metrics = context.prepared != nullptr && context.totals != nullptr
                             ? make_metric_lookup(*context.prepared, *context.totals)
                             : Lookup();
  const auto expand_placeholder = [&](std::string_view placeholder) -> std::string {
    if (to_lower(trim_whitespace(placeholder)) == "time")
      return format_time_sentence(step, context);
    const bool is_byte_size = placeholder.ends_with(":bytes");
    const std::string_view expression =
        is_byte_size ? placeholder.substr(0, placeholder.rfind(':')) : placeholder;
    // Braced text that is not an expression, such as {1, 2, 3}, is kept verbatim.
    i64 dummy_value = 0;
    if (!evaluate_expression(
            expression, [&](const std::string&) { return Number::from_integer(++dummy_value); }))
      return std::format("{{{}}}", placeholder);
    const auto value = evaluate_expression(expression, metrics);
    if (!value) return metrics && context.totals->exact ? std::format("{{{}}}", placeholder) : "…";
    return is_byte_size ? format_bytes(value->integer) : format_short_number(value->floating);
  };
  return replace_placeholders(text, expand_placeholder);
}

std::string replace_placeholders(std::string_view text,
                                 std::function_ref<std::string(std::string_view)> replace) {
  std::string result;
  bool in_code = false;
  for (std::size_t index = 0; index < text.size(); ++index) {
    in_code = in_code != (text[index] == '`');
    const std::size_t closing_index = text[index] == '{' && !in_code
                                          ? text.find_first_of("{}", index + 1)
                                          : std::string_view::npos;
    if (closing_index == std::string_view::npos || text[closing_index] == '{') {
      result += text[index];
      continue;
    }
    const std::string replacement = replace(text.substr(index + 1, closing_index - index - 1));
    if (replacement.empty() && result.ends_with(' ')) result.pop_back();
    result += replacement;
    index = closing_index;
  }
  return std::string(trim_whitespace(result));
}

}  // namespace wg
