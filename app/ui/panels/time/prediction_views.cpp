// The warp panel's views of the prediction.
#include "draw/performance/performance_views.hpp"
#include "session/prediction_session.hpp"
#include "ui/panels/time/time_widgets.hpp"
#include "worker/predictor.hpp"

namespace wg {

void draw_prediction_view(Ui& ui, Rect area, const AnalysisSnapshot& snapshot) {
  PredictionSession& predictions = ui.experiment.get_predictions();
  if (!snapshot.prediction) {
    const std::string& message = predictions.get_error_message();
    ui.canvas.draw_label(area, message.empty() ? "Predicting…" : message,
                         {ui.theme.dim, 14, Font::plain, Align::centre});
    return;
  }
  const Scene scene = ui.make_scene(snapshot);
  const Prediction& prediction = *snapshot.prediction;
  if (ui.view.lower_view == "occupancy") {
    draw_occupancy(scene, area, prediction);
  } else if (ui.view.lower_view == "timeline") {
    draw_warp_timeline(scene, area, prediction);
  } else {
    const PredictedTime& time = get_predicted_time(prediction, ui.experiment.cache);
    if (area.h > 270 && !ui.view.times_hidden)
      draw_limits(scene, area.cut_bottom(area.h * 0.32F, 4), time);
    if (ui.experiment.cache == CacheMode::cold)
      draw_sector_sources(scene, area.cut_bottom(32, 2),
                          predictions.request_sector_sources(snapshot));
    draw_hierarchy(scene, area, prediction, time);
  }
}

}  // namespace wg
