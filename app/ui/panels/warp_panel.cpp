// The warp panel: the selected request, the warp's position in the block, the launch's traffic, or
// a view of its predicted time.
#include "base/text.hpp"
#include "ui/panels/time/time_widgets.hpp"

namespace wg {
namespace {

// Returns the number of warps to step by.
int draw_header(Ui& ui, Rect header, const AnalysisSnapshot& snapshot) {
  const Launch& launch = snapshot.get_launch();
  ui.draw_tabs(header, kLowerViews,
               std::array<std::string_view, 6>{"Warp", "Threads", "Traffic", "Caches", "Occupancy",
                                               "Timeline"},
               ui.view.lower_view);

  const bool is_next_pressed = ui.draw_step_button("next warp", header.cut_right(23, 2), true);
  const bool is_previous_pressed =
      ui.draw_step_button("previous warp", header.cut_right(23, 8), false);
  const std::string caption = std::format(
      "warp {} of block {} in a grid of {}, {}", snapshot.request_id.warp,
      format_position(launch.grid.get_position(snapshot.request_id.block), launch.grid.get_rank()),
      format_dim3(launch.grid, " × "), snapshot.trace->from_gpu ? "traced on the GPU" : "emulated");
  const TextStyle style{ui.theme.dim, 13, Font::plain, Align::right};
  const bool has_room = ui.canvas.measure_text(caption, style) < header.w;
  ui.canvas.draw_label(header, has_room ? caption : caption.substr(0, caption.find(" in a grid")),
                       style);
  ui.show_tooltip(header, caption,
                  "A warp is 32 threads that run each instruction together. Each thread's place in "
                  "it is a lane. One memory instruction of one warp is a request.");
  return is_next_pressed ? 1 : is_previous_pressed ? -1 : 0;
}

}  // namespace

void draw_warp_view(const Scene& scene, Rect area) {
  const Request* request = scene.snapshot.get_request();
  (request != nullptr && request->space == Space::shared ? draw_banks : draw_sectors)(scene, area);
}

void draw_warp_panel(Ui& ui, Rect area) {
  area = ui.draw_panel(area);
  AnalysisSession& analysis = ui.experiment.analysis;
  const AnalysisSnapshot* snapshot = analysis.get_snapshot();
  if (snapshot == nullptr) return;
  const int warp_delta = ui.view.presenting ? 0 : draw_header(ui, area.cut_top(23, 6), *snapshot);
  const Scene scene = ui.make_scene(*snapshot);
  if (ui.view.lower_view == "traffic") {
    draw_traffic(
        scene, area,
        ui.experiment.is_gpu_view_current() ? ui.experiment.get_gpu_view().counters : std::nullopt);
  } else if (ui.view.lower_view == "warp") {
    draw_warp_view(scene, area);
  } else if (ui.view.lower_view != "threads") {
    draw_prediction_view(ui, area, *snapshot);
  } else if (const int warp = draw_threads(scene, area); warp >= 0 && ui.consume_click(area)) {
    analysis.select_request(snapshot->request_id.block, warp, snapshot->request_id.request);
  }
  if (warp_delta != 0) analysis.step_warp(warp_delta);
}

}  // namespace wg
