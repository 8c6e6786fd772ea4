// The pinned experiment, A, beside the current one, B.
#include "base/line_diff.hpp"
#include "base/text.hpp"
#include "ui/editor/listing_view.hpp"
#include "ui/panels/time/time_widgets.hpp"

namespace wg {
namespace {

struct ComparisonSide {
  std::string letter;
  std::string title;
  const AnalysisSnapshot* snapshot;
  std::optional<GpuTiming> time;
  std::vector<bool> changed_lines;
};

void draw_side(Ui& ui, Rect area, const ComparisonSide& side) {
  area = ui.draw_panel(area);
  if (side.snapshot == nullptr) {
    ui.canvas.draw_label(area, side.letter + " has no picture yet.",
                         {ui.theme.dim, 14, Font::plain, Align::centre});
    return;
  }
  const AnalysisSnapshot& snapshot = *side.snapshot;
  const Color color = ui.theme.get_finding_color(snapshot.headline);
  Rect top = area.cut_top(44, 2);
  Rect time_area = top.cut_right(250, 6);
  const bool has_time = side.time && !ui.view.times_hidden;
  ui.canvas.draw_label(time_area.cut_top(28), has_time ? format_time_value(*side.time) : "",
                       {ui.theme.text, 24, Font::bold, Align::right});
  ui.canvas.draw_label(time_area, has_time ? describe_timing_source(*side.time) : "no time",
                       {ui.theme.dim, 11.5F, Font::plain, Align::right});
  ui.canvas.draw_label(top.cut_left(26, 6), side.letter, {color, 30, Font::bold});
  ui.canvas.draw_label(top.cut_top(22), side.title, {ui.theme.text, 16, Font::bold});
  ui.canvas.draw_label(top, snapshot.headline.headline, {color, 14});

  const Scene scene = ui.make_scene(snapshot);
  const Listing& listing = ui.get_listing(side.letter, snapshot.prepared->experiment.source);
  const Rect code_area = area.cut_bottom(area.h * 0.28F, 6);
  draw_warp_view(scene, area.cut_bottom(area.h * 0.46F, 6));
  if (find_main_array(scene.snapshot) >= 0)
    draw_array(scene, area, find_main_array(scene.snapshot), {}, Colouring::none);
  draw_listing(ui, "compare " + side.letter, code_area, listing, side.changed_lines, color);
}

std::string describe_ratio(double a_us, double b_us) {
  const double factor = std::max(a_us / b_us, b_us / a_us);
  const bool a_slower = a_us > b_us;
  if (factor < 1.5)
    return std::format("{} takes {}% longer than {}.", a_slower ? "A" : "B",
                       format_short_number(100 * (factor - 1)), a_slower ? "B" : "A");
  return std::format("{} takes {:.1f}× as long as {}.", a_slower ? "A" : "B", factor,
                     a_slower ? "B" : "A");
}

GpuTiming scale_to_gigabyte(GpuTiming time) {
  const double factor = time.get_us_per_gigabyte() / time.median_us;
  for (double* duration_us : {&time.median_us, &time.spread_us, &time.low_us, &time.high_us})
    *duration_us *= factor;
  return time;
}

std::string format_comparison(const Ui& ui, const TimePair& times) {
  if (!times.pinned || !times.current || ui.view.times_hidden ||
      !are_comparable(*times.pinned, *times.current))
    return "A is pinned; B is what Explore shows.";
  const GpuTiming& a = *times.pinned;
  const GpuTiming& b = *times.current;
  const bool is_predicted = a.source == TimeSource::predicted;
  std::string text = has_significant_difference(a, b) ? describe_ratio(a.median_us, b.median_us)
                     : is_predicted ? "The two times differ by no more than their range."
                                    : "The two times differ by no more than their spread.";
  if (has_unequal_work(std::array{a, b}) &&
      has_significant_difference(scale_to_gigabyte(a), scale_to_gigabyte(b)))
    text += " Per byte used, " + describe_ratio(a.get_us_per_gigabyte(), b.get_us_per_gigabyte());
  return is_predicted ? "Predicted: " + text : text;
}

}  // namespace

void draw_compare_page(Ui& ui, Rect area) {
  ExperimentSession& experiment = ui.experiment;
  Rect strip = ui.draw_panel(area.cut_top(42, 6));
  if (ui.draw_button("pin", ui.cut_button_rect(strip, "Pin the current one as A"),
                     "Pin the current one as A",
                     experiment.get_pinned() ? ButtonStyle::plain : ButtonStyle::primary))
    experiment.pin_experiment();
  if (!experiment.get_pinned()) {
    ui.canvas.draw_label(strip,
                         "Pin an experiment, change it under Explore, and come back to see both.",
                         {ui.theme.text, 16});
    return;
  }
  if (ui.draw_button("open a", ui.cut_button_rect(strip, "Explore A"), "Explore A")) {
    experiment.set_setup(experiment.get_pinned()->setup);
    ui.view.page = "explore";
  }
  const TimePair times = request_time_pair(ui);
  ui.canvas.draw_label(strip, format_comparison(ui, times), {ui.theme.text, 19, Font::bold});
  const PinnedExperiment& pinned = *experiment.get_pinned();
  const AnalysisSnapshot* a = experiment.get_pinned_analysis().get_current_snapshot();
  const std::string title = !pinned.setup.custom ? format_selection_title(pinned.setup.selection)
                            : a != nullptr       ? a->prepared->get_kernel().name
                                                 : "";
  const LineDiff diff = a != nullptr
                            ? diff_lines(a->prepared->experiment.source, experiment.get_source())
                            : LineDiff();
  draw_side(ui, area.cut_left(area.w / 2 - 3, 6), {"A", title, a, times.pinned, diff.removed});
  draw_side(ui, area,
            {"B", experiment.get_title(), experiment.analysis.get_current_snapshot(), times.current,
             diff.added});
}

}  // namespace wg
