// Chooses the time to show, and labels it with its source.
#include "analysis/performance/hierarchy.hpp"
#include "base/text.hpp"
#include "session/prediction_session.hpp"
#include "ui/panels/time/time_widgets.hpp"
#include "worker/predictor.hpp"

namespace wg {
namespace {

// Some classics also report the time per step, such as per pointer hop.
std::string format_time_per_step(const Ui& ui, const GpuTiming& time) {
  const Setup& setup = ui.experiment.get_setup();
  if (setup.custom || setup.selection.classic.empty()) return "";
  const Entry& classic = find_entry(Group::classic, setup.selection.classic);
  for (const CatalogueParameter& parameter : get_catalogue_parameters(setup.selection)) {
    if (parameter.name == classic.get_text("per_count"))
      return std::format("{} per {}",
                         format_duration(time.median_us / static_cast<double>(parameter.value)),
                         classic.get_text("per"));
  }
  return "";
}

// A filled badge for a time from a GPU, and an outlined one for a prediction.
void draw_source_badge(Ui& ui, Rect& strip, TimeSource source) {
  const bool is_predicted = source == TimeSource::predicted;
  const Color color = is_predicted                     ? ui.theme.pointer
                      : source == TimeSource::measured ? ui.theme.good
                                                       : ui.theme.accent;
  const char* label = is_predicted                     ? "PREDICTED"
                      : source == TimeSource::measured ? "MEASURED"
                                                       : "RECORDED";
  const TextStyle style{is_predicted ? color : ui.theme.on_accent, 11, Font::bold, Align::centre};
  const Rect box = strip.cut_left(ui.canvas.measure_text(label, style) + 18, 6);
  if (is_predicted) {
    ui.canvas.draw_outline(box, color, 3, 1.2F);
  } else {
    ui.canvas.fill_rect(box, color, 3);
  }
  ui.canvas.draw_label(box, label, style);
}

void draw_source_line(Ui& ui, Rect strip, TimeSource source, const std::string& text) {
  draw_source_badge(ui, strip, source);
  ui.canvas.draw_label(strip, text, {ui.theme.dim, 12});
}

// FLOP/s for a kernel that computes, the time of a step for one that has steps, else GB/s.
void draw_rate(Ui& ui, Rect area, const GpuTiming& time, const Prediction* prediction) {
  std::string rate = format_time_per_step(ui, time);
  std::string detail;
  if (prediction != nullptr &&
      is_arithmetic_bound(*prediction, get_predicted_time(*prediction, ui.experiment.cache))) {
    rate = format_flop_rate(prediction->workload.flop_count / time.median_us / 1000);
  } else if (rate.empty() && time.moved_bytes > 0) {
    rate = format_short_number(time.get_gigabytes_per_second()) + " GB/s";
    if (time.memcpy_us > 0)
      detail = std::format("{:.0f}% of cudaMemcpy's speed", 100 * time.get_fraction_of_memcpy());
  }
  if (time.source == TimeSource::predicted && !rate.empty()) rate.insert(0, "≈ ");
  ui.canvas.draw_label(area.cut_top(area.h * 0.55F), rate,
                       {ui.theme.text, 16, Font::bold, Align::right});
  ui.canvas.draw_label(area, detail, {ui.theme.dim, 13, Font::plain, Align::right});
}

}  // namespace

const Prediction* find_current_prediction(const Ui& ui) {
  const AnalysisSnapshot* snapshot = ui.experiment.analysis.get_current_snapshot();
  if (snapshot == nullptr ||
      (snapshot->totals && std::ranges::any_of(snapshot->totals->faults, &Fault::is_certain)))
    return nullptr;
  return snapshot->prediction.get();
}

std::optional<GpuTiming> get_displayed_timing(const Ui& ui) {
  if (auto time = ui.experiment.get_timing()) return time;
  const Prediction* prediction = find_current_prediction(ui);
  return prediction != nullptr ? std::optional(to_timing(*prediction, ui.experiment.cache))
                               : std::nullopt;
}

TimePair request_time_pair(Ui& ui) {
  const PinnedExperiment& pinned = *ui.experiment.get_pinned();
  const CacheMode cache = ui.experiment.cache;
  const std::optional<GpuTiming> time = ui.experiment.get_timing();
  if (pinned.time && time && pinned.cache == cache && are_comparable(*pinned.time, *time))
    return {pinned.time, time};
  const Prediction* current = find_current_prediction(ui);
  const AnalysisSnapshot* snapshot = ui.experiment.get_pinned_analysis().get_current_snapshot();
  if (current == nullptr || snapshot == nullptr ||
      (pinned.totals && !pinned.totals->faults.empty()))
    return {pinned.cache == cache ? pinned.time : std::nullopt, get_displayed_timing(ui)};
  const auto before = ui.experiment.get_predictions().request_prediction(snapshot->prepared);
  return {before ? std::optional(to_timing(*before, cache)) : std::nullopt,
          to_timing(*current, cache)};
}

std::string format_time_value(const GpuTiming& time, double duration_us) {
  return time.source == TimeSource::predicted ? format_predicted_duration(duration_us)
                                              : format_duration(duration_us);
}

std::string describe_timing_source(const GpuTiming& time) {
  if (time.source == TimeSource::predicted) return "predicted for the " + time.gpu;
  return time.source == TimeSource::measured
             ? "measured now on " + time.gpu
             : std::format("recorded on {}, {}{}", time.gpu, time.recorded_on,
                           time.has_dirty_flush ? ", dirty L2" : "");
}

void draw_timing_summary(Ui& ui, Rect& area, const GpuTiming& time, const Prediction* prediction) {
  Rect row = area.cut_top(42);
  row.cut_left(ui.canvas.draw_label(row, format_time_value(time), {ui.theme.text, 34, Font::bold}),
               10);
  draw_rate(ui, row, time, prediction);
  const bool is_predicted = time.source == TimeSource::predicted;
  if (!is_predicted) {
    // The badge is the first word of the source's description.
    const std::string source = describe_timing_source(time);
    draw_source_line(ui, area.cut_top(17, 3), time.source,
                     std::format("{}; ± {}", source.substr(source.find(' ') + 1),
                                 format_duration(time.spread_us)));
  }
  if (prediction == nullptr) return;
  const PredictedTime& predicted = get_predicted_time(*prediction, ui.experiment.cache);
  const Rect strip = area.cut_top(17, 5);
  draw_source_line(
      ui, strip, TimeSource::predicted,
      std::format("for the {}: {}{}", prediction->profile.name,
                  is_predicted ? "" : format_predicted_duration(predicted.time_us) + ", ",
                  format_time_range(predicted)));
  ui.show_tooltip(
      strip, "From a model, not from a GPU",
      "The range should hold the real time nine times in ten. " + prediction->profile.provenance);
}

}  // namespace wg
