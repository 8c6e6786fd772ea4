// The times of related selections, as bars.
#include "profiling/live/comparison_bars.hpp"
#include "session/prediction_session.hpp"
#include "ui/panels/time/time_widgets.hpp"
#include "worker/predictor.hpp"

namespace wg {

TimeBars request_predicted_bars(Ui& ui, const GpuTiming& current_time) {
  const Setup& setup = ui.experiment.get_setup();
  if (setup.custom) return {};
  TimeBars result{make_comparison_bars(setup.selection)};
  for (ComparisonBar& bar : result.bars) {
    if (bar.is_current) {
      bar.time = current_time;
    } else if (const auto prediction = ui.experiment.get_predictions().request_prediction(
                   Setup{*bar.selection, std::nullopt, setup.arch})) {
      bar.time = to_timing(*prediction, ui.experiment.cache);
    }
  }
  result.shows_time_per_byte = should_compare_per_byte(setup.selection, result.bars);
  return result;
}

void draw_comparison_bars(Ui& ui, Rect area, const TimeBars& bars, const Color& highlight) {
  const auto get_length = [&](const GpuTiming& time) {
    return bars.shows_time_per_byte ? time.get_us_per_gigabyte() : time.median_us;
  };
  std::vector<const ComparisonBar*> sorted;
  double max_us = 0;
  for (const ComparisonBar& bar : bars.bars) {
    sorted.push_back(&bar);
    if (bar.time) max_us = std::max(max_us, get_length(*bar.time));
  }
  std::ranges::stable_sort(sorted, {}, [&](const ComparisonBar* bar) {
    return bar->time ? get_length(*bar->time) : 1e18;
  });
  const bool is_predicted = sorted[0]->time && sorted[0]->time->source == TimeSource::predicted;
  ui.draw_heading(area.cut_top(20),
                  std::format("OTHER CHOICES{}{}", is_predicted ? ", PREDICTED" : "",
                              bars.shows_time_per_byte ? ": TIME PER GB USED" : ""));
  const float height = std::min(area.h / to_float(sorted.size()), 40.F);
  const bool stacked = height >= 26;
  for (const ComparisonBar* bar : sorted) {
    Rect row = area.cut_top(height);
    if (bar->selection && ui.handle_press("bar " + bar->title, row))
      ui.experiment.set_catalogue_selection(*bar->selection);
    const TextStyle style{bar->is_current || ui.is_hovered(row) ? ui.theme.text : ui.theme.dim, 13,
                          bar->is_current ? Font::bold : Font::plain};
    Rect label_area = stacked ? row.cut_top(17) : row;
    ui.canvas.draw_label(label_area.cut_right(66),
                         bar->time ? format_time_value(*bar->time, get_length(*bar->time)) : "…",
                         {style.color, 13, style.font, Align::right});
    ui.canvas.draw_label(stacked ? label_area : label_area.cut_left(label_area.w * 0.56F, 4),
                         bar->title, style);
    const Rect track =
        stacked ? row.cut_top(row.h * 0.72F) : label_area.shrink_by(0, label_area.h * 0.22F);
    if (bar->time)
      ui.canvas.fill_rect(
          {track.x, track.y, std::max(track.w * to_float(get_length(*bar->time) / max_us), 2.F),
           track.h},
          bar->is_current ? highlight : ui.theme.bar, 2);
  }
}

}  // namespace wg
