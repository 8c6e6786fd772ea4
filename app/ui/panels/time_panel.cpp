// The time panel: the measured, recorded or predicted time, what sets it, and other selections at
// the same shape.
#include "analysis/performance/hierarchy.hpp"
#include "base/text.hpp"
#include "draw/performance/performance_views.hpp"
#include "formats/gpu_profile_file.hpp"
#include "session/prediction_session.hpp"
#include "ui/panels/time/time_widgets.hpp"
#include "worker/predictor.hpp"

namespace wg {
namespace {

void draw_profile_menu(Ui& ui, Rect area) {
  const Prediction* prediction = find_current_prediction(ui);
  if (prediction == nullptr) return;
  const auto list_items = [&session = ui.experiment.get_predictions(),
                           current = prediction->profile] {
    std::vector<MenuItem> items{{.label = "Predict times for"}};
    for (const std::string& name : list_builtin_gpu_profiles()) {
      const GpuProfile profile = load_gpu_profile(name);
      items.push_back({profile.name, [&session, profile] { session.select_profile(profile); },
                       profile == current, profile.provenance});
    }
    return items;
  };
  ui.draw_dropdown("gpu profile", area, "Predict: " + prediction->profile.name, list_items, 12);
}

void draw_time_header(Ui& ui, Rect area, const GpuView& gpu) {
  ViewState& view = ui.view;
  ExperimentSession& experiment = ui.experiment;
  ui.draw_heading(area.cut_left(40), "TIME");
  const auto draw_toggle = [&](const char* id, std::string_view label, bool is_on,
                               const char* description) {
    const Rect box = ui.cut_button_rect(area, label, true, 12);
    ui.show_tooltip(box, std::string(label), description);
    return ui.draw_button(id, box, label, is_on ? ButtonStyle::selected : ButtonStyle::flat, 12);
  };
  if (draw_toggle("warm", "Warm", experiment.cache == CacheMode::warm,
                  "Launches back to back, so what fits in the L2 cache stays there."))
    experiment.cache = CacheMode::warm;
  area.w += 5;
  if (draw_toggle("cold", "Cold", experiment.cache == CacheMode::cold,
                  "The L2 cache is emptied before each launch."))
    experiment.cache = CacheMode::cold;
  if (draw_toggle("hide", "Hide", view.times_hidden,
                  "Keeps the times from the class until you reveal them (H)."))
    view.times_hidden = !view.times_hidden;
  if (gpu.state != GpuView::State::ready) {
    draw_profile_menu(ui, area.cut_left(std::min(area.w, 130.F)));
    return;
  }
  if (draw_toggle("freeze", "Freeze", view.frozen_gpu_view != nullptr,
                  "Holds these figures still for a retake (R)."))
    toggle_freeze(ui.session);
  if (draw_toggle("pause", "Pause", experiment.paused, "Leaves the GPU alone."))
    experiment.paused = !experiment.paused;
}

// Plots the last 10 s with the y axis starting at zero, so that noise is not exaggerated.
void draw_sample_plot(Ui& ui, Rect area, const GpuView& gpu, const GpuTiming& time) {
  ui.canvas.fill_rect(area, ui.theme.recessed, 5);
  area = area.shrink_by(6, 4);
  const auto time_to_y = [&](double duration_us) {
    return area.get_bottom() -
           to_float(std::min(duration_us / (1.5 * time.median_us), 1.0)) * area.h;
  };
  std::vector<Point> points;
  for (const GpuView::Sample& sample : gpu.samples) {
    const float x =
        area.get_right() - to_float((gpu.samples.back().time_s - sample.time_s) / 10) * area.w;
    if (x >= area.x && (points.empty() || x - points.back().x >= 0.5F))
      points.push_back({x, time_to_y(sample.duration_us)});
  }
  ui.canvas.draw_polyline(points, ui.theme.accent, 1.3F);
  ui.canvas.draw_text({area.x, area.get_bottom() - 6}, "the last 10 s of samples, from zero up",
                      {ui.theme.faint, 11});
}

// Draws `text` wrapped to at most `max_height`; if it does not fit, the tooltip shows all of it.
void draw_note(Ui& ui, Rect& area, const std::string& text, Color color, float max_height) {
  if (text.empty()) return;
  const TextStyle style{color, 13};
  const float height = ui.canvas.measure_wrapped_height(area.w, text, style);
  const Rect box = area.cut_top(std::min(height, max_height), 4);
  if (ui.canvas.measure_wrapped_height(area.w, text, {color, 11}) <= box.h) {
    ui.draw_prose(box, text, style);
    return;
  }
  ui.canvas.draw_label({box.x, box.y, box.w, 17}, text, style);
  ui.show_tooltip(box, "", text);
}

void draw_bottleneck(Ui& ui, Rect& area, const Prediction& prediction, float max_height) {
  const BottleneckText text =
      describe_bottleneck(prediction, get_predicted_time(prediction, ui.experiment.cache));
  const TextStyle style{ui.theme.text, 14, Font::bold};
  const Rect box = area.cut_top(
      std::min(ui.canvas.measure_wrapped_height(area.w, text.headline, style), max_height), 4);
  ui.canvas.draw_paragraph(box, text.headline, style);
  ui.show_tooltip(box, "Predicted bottleneck", text.cause + " Click to see the caches.");
  if (ui.handle_press("bottleneck", box)) {
    ui.view.lower_view = "caches";
    if (!ui.view.maximised.empty()) ui.view.maximised = "warp";
  }
  if (area.h > 250) draw_note(ui, area, text.cause, ui.theme.dim, 40);
}

// Why there is no live time, and the button that allows one.
void draw_gpu_status(Ui& ui, Rect& area, const GpuView& gpu, const std::optional<GpuTiming>& time) {
  ExperimentSession& experiment = ui.experiment;
  const bool is_live = gpu.state == GpuView::State::ready;
  if (const auto block_reason = is_live ? experiment.get_gpu_block_reason() : std::nullopt) {
    draw_note(ui, area, *block_reason, ui.theme.text, 40);
    if (!experiment.can_allow_gpu()) return;
    Rect strip = area.cut_top(27, 6);
    if (ui.draw_button("allow", ui.cut_button_rect(strip, "Run it on the GPU", false),
                       "Run it on the GPU"))
      experiment.allow_gpu();
    return;
  }
  const bool is_pending = is_live && (!time || time->source != TimeSource::measured);
  // The dynamic loader's message, in parentheses, appears only in the top bar's tooltip.
  const std::string message = gpu.state == GpuView::State::absent
                                  ? "No live time: " + gpu.absence_reason
                              : !gpu.message.empty() || !is_pending ? gpu.message
                              : experiment.paused                   ? "Timing is paused."
                                                                    : "Timing…";
  draw_note(ui, area, message, ui.theme.dim, time ? 35.F : 90.F);
}

std::string explain_missing_time(Ui& ui) {
  const AnalysisSnapshot* snapshot = ui.experiment.analysis.get_current_snapshot();
  const std::string& error_message = ui.experiment.get_predictions().get_error_message();
  if (!ui.experiment.get_diagnostics().empty()) return "There is no time until the kernel can run.";
  if (!error_message.empty()) return "No time can be predicted: " + error_message + ".";
  return snapshot != nullptr && snapshot->prediction
             ? "There is no time to predict, since the kernel faults."
             : "Predicting…";
}

// The notes on a time from a GPU, as far as they leave `reserved_height`.
void draw_gpu_notes(Ui& ui, Rect& area, const GpuView& gpu, float reserved_height) {
  if (gpu.check_failed) draw_note(ui, area, gpu.check_message, ui.theme.fault, 35);
  if (!gpu.check_failed && area.h > 190)
    draw_note(ui, area, gpu.check_message, gpu.check_passed ? ui.theme.good : ui.theme.dim, 18);
  const bool has_button = gpu.suggestion && !ui.is_export();
  reserved_height += has_button ? 30 : 0;
  for (const std::string& note : gpu.notes) {
    if (area.h - reserved_height > 17 && !(ui.is_export() && note.contains("`warpglass")))
      draw_note(ui, area, note, ui.theme.text, std::min(area.h - reserved_height, 70.F));
  }
  if (!has_button) return;
  Rect strip = area.cut_top(25, 5);
  if (ui.draw_button("offer", ui.cut_button_rect(strip, gpu.suggestion_label, false, 13),
                     gpu.suggestion_label, ButtonStyle::plain, 13))
    ui.experiment.set_catalogue_selection(*gpu.suggestion);
}

void draw_time_content(Ui& ui, Rect area, const GpuView& gpu, bool is_gpu_current,
                       const std::optional<GpuTiming>& time) {
  const Prediction* prediction = find_current_prediction(ui);
  const bool is_predicted = time && time->source == TimeSource::predicted;
  TimeBars bars = is_predicted     ? request_predicted_bars(ui, *time)
                  : is_gpu_current ? TimeBars{gpu.bars, gpu.shows_time_per_byte}
                                   : TimeBars{};
  // cudaMemcpy is no ceiling for a kernel that computes.
  if (prediction != nullptr &&
      is_arithmetic_bound(*prediction, get_predicted_time(*prediction, ui.experiment.cache)))
    std::erase_if(bars.bars,
                  [](const ComparisonBar& bar) { return !bar.selection && !bar.is_current; });
  // A wide panel has the hierarchy above, if it is tall too, and the bars on the left.
  const bool is_wide = area.w > 640;
  const AnalysisSnapshot* snapshot = ui.experiment.analysis.get_current_snapshot();
  if (is_wide && area.h > 380 && prediction != nullptr) {
    draw_hierarchy(ui.make_scene(*snapshot), area.cut_top(area.h * 0.44F, 8), *prediction,
                   get_predicted_time(*prediction, ui.experiment.cache));
  }
  Rect chart_area = is_wide ? area.cut_left(area.w * 0.52F, 18) : Rect{};
  if (time) {
    draw_timing_summary(ui, area, *time, prediction);
  } else if (const Prediction* latest = ui.experiment.get_predictions().get_latest_prediction();
             latest != nullptr && ui.experiment.get_diagnostics().empty() &&
             (snapshot == nullptr || !snapshot->prediction)) {
    // An earlier launch's, dimmed as the other panels' stale results are.
    const Rect box = area;
    draw_timing_summary(ui, area, to_timing(*latest, ui.experiment.cache), latest);
    ui.canvas.fill_rect({box.x, box.y, box.w, area.y - box.y}, ui.theme.panel.scale_alpha(0.5F));
  } else {
    draw_note(ui, area, explain_missing_time(ui), ui.theme.text, 60);
  }
  if (prediction != nullptr) draw_bottleneck(ui, area, *prediction, 38);
  if (!ui.is_export() && !ui.view.presenting) draw_gpu_status(ui, area, gpu, time);
  if (is_gpu_current && time && gpu.samples.size() > 1 && area.h > 190)
    draw_sample_plot(ui, area.cut_top(std::min(area.h * 0.17F, 90.F), 5), gpu, *time);
  const float bars_height = bars.get_min_height();
  const float reserved_height = !is_wide && bars_height < area.h ? bars_height : 0;
  for (const Caveat& caveat :
       is_predicted ? std::span(prediction->caveats) : std::span<const Caveat>())
    draw_note(ui, area, "The range is wide. " + caveat.text, ui.theme.warn, 36);
  if (is_gpu_current) draw_gpu_notes(ui, area, gpu, reserved_height);
  if (!is_wide) chart_area = area;
  if (bars_height > 0 && bars_height <= chart_area.h && snapshot != nullptr) {
    draw_comparison_bars(ui, chart_area.cut_top(std::min(chart_area.h, 2.2F * bars_height), 4),
                         bars, ui.theme.get_finding_color(snapshot->headline));
  }
  if (prediction != nullptr && chart_area.h > 70)
    draw_limits(ui.make_scene(*snapshot), chart_area,
                get_predicted_time(*prediction, ui.experiment.cache));
}

}  // namespace

void toggle_freeze(Session& session) {
  session.view.frozen_gpu_view =
      session.view.frozen_gpu_view || !session.experiment.is_gpu_view_current()
          ? nullptr
          : std::make_shared<GpuView>(session.experiment.get_gpu_view());
}

void draw_time_panel(Ui& ui, Rect area) {
  area = ui.draw_panel(area);
  ExperimentSession& experiment = ui.experiment;
  const AnalysisSnapshot* snapshot = experiment.analysis.get_current_snapshot();
  if (ui.view.frozen_gpu_view &&
      (snapshot == nullptr || ui.view.frozen_gpu_view->prepared != snapshot->prepared))
    ui.view.frozen_gpu_view = nullptr;
  const std::shared_ptr<const GpuView> frozen = ui.view.frozen_gpu_view;
  const GpuView& gpu = frozen ? *frozen : experiment.get_gpu_view();
  if (!ui.view.presenting) draw_time_header(ui, area.cut_top(23, 2), gpu);
  if (!ui.view.times_hidden) {
    draw_time_content(ui, area, gpu, frozen || experiment.is_gpu_view_current(),
                      frozen && gpu.time ? gpu.time : get_displayed_timing(ui));
  } else if (ui.draw_button("reveal",
                            Rect{area.get_centre().x, area.get_centre().y, 0, 0}.grow_to(150, 32),
                            "Reveal the time", ButtonStyle::primary)) {
    ui.view.times_hidden = false;
  }
}

}  // namespace wg
