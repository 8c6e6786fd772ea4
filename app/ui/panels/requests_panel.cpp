// The selected warp's requests: one button each or, for a loop, a scrubber.
#include <imgui.h>

#include <cmath>

#include "base/text.hpp"
#include "diagnostics/site_label.hpp"
#include "ui/panels/race_panel.hpp"

namespace wg {
namespace {

std::string make_request_label(const AnalysisSnapshot& snapshot, const Request& request) {
  return format_request_label(snapshot.prepared->get_kernel().code.full_source,
                              snapshot.prepared->get_program(), snapshot.get_launch(), request);
}

// Returns the index of the selected request, or -1.
i64 draw_scrubber(Ui& ui, Rect area, const AnalysisSnapshot& snapshot) {
  const i64 request_count = snapshot.get_warp().count;
  const Request* request = snapshot.get_request();
  Rect label_area = area.cut_right(std::min(250.F, area.w * 0.55F), 8);
  const std::string position_label =
      std::format("{} of {}{}", format_integer(snapshot.request_id.request + 1),
                  format_integer(request_count), snapshot.trace->finished ? "" : "+");
  label_area.cut_right(ui.canvas.draw_label(label_area, position_label,
                                            {ui.theme.dim, 13, Font::plain, Align::right}),
                       8);
  if (request != nullptr)
    ui.canvas.draw_label(label_area, make_request_label(snapshot, *request),
                         {ui.theme.accent, 14, Font::bold});
  const Rect track = area.shrink_by(6, area.h / 2 - 3);
  const float x =
      track.x + track.w * to_float(compute_ratio(snapshot.request_id.request, request_count - 1));
  ui.canvas.fill_rect(track, ui.theme.control_hovered, 3);
  ui.canvas.fill_rect({track.x, track.y, x - track.x, track.h}, ui.theme.accent, 3);
  ui.canvas.fill_rect(Rect{x, track.get_centre().y, 0, 0}.grow_to(14, 14), ui.theme.text, 7);
  if (!ui.handle_drag("scrubber", area)) return -1;
  return std::llround(
      std::clamp((ImGui::GetIO().MousePos.x - track.x) / std::max(track.w, 1.F), 0.F, 1.F) *
      static_cast<double>(request_count - 1));
}

i64 draw_request_buttons(Ui& ui, Rect area, const AnalysisSnapshot& snapshot) {
  const auto& requests = snapshot.get_warp().requests;
  const std::vector<const Request*> chain = get_dependency_chain(snapshot);
  const float width = std::min((area.w + 4) / to_float(requests.size()), 170.F) - 4;
  i64 selected_index = -1;
  for (i64 index = 0; index < std::ssize(requests); ++index) {
    const Rect box = area.cut_left(width, 4);
    const ButtonStyle button_style =
        std::ranges::contains(chain, &requests[index]) ? ButtonStyle::selected : ButtonStyle::plain;
    if (ui.draw_button(std::format("request {}", index), box,
                       make_request_label(snapshot, requests[index]), button_style, 13))
      selected_index = index;
    if (index == snapshot.request_id.request && chain.size() > 1)
      ui.canvas.draw_outline(box, ui.theme.accent, 5, 1.2F);
  }
  return selected_index;
}

}  // namespace

void draw_requests_panel(Ui& ui, Rect area) {
  area = ui.draw_panel(area).shrink_by(-4, 0);
  AnalysisSession& analysis = ui.experiment.analysis;
  const AnalysisSnapshot* snapshot = analysis.get_snapshot();
  if (snapshot == nullptr) return;
  ViewState& view = ui.view;
  draw_race_switch(ui, area);
  if (ui.draw_button("play", area.cut_left(50, 2), view.playing ? "Pause" : "Play",
                     view.playing ? ButtonStyle::selected : ButtonStyle::plain))
    view.playing = !view.playing;
  const Rect speed = area.cut_left(38, 4);
  if (ui.draw_button("speed", speed, std::format("{}/s", view.speed), ButtonStyle::flat, 13))
    view.speed = view.speed == 1 ? 3 : view.speed == 3 ? 10 : view.speed == 10 ? 30 : 1;
  ui.show_tooltip(speed, "Requests a second",
                  "Play goes through this warp's requests, then the block's other warps.");
  const bool is_back_pressed = ui.draw_step_button("previous request", area.cut_left(22, 2), false);
  const bool is_next_pressed = ui.draw_step_button("next request", area.cut_left(22, 8), true);

  const i64 request_count = snapshot->get_warp().count;
  if (request_count <= 2 && area.w > 440)
    ui.canvas.draw_label(area.cut_left(134, 4), "This warp's requests", {ui.theme.dim, 14});
  const i64 selected_index =
      request_count == 0 ? -1
      : to_float(request_count) * 84 <= area.w && snapshot->get_warp().first == 0
          ? draw_request_buttons(ui, area, *snapshot)
          : draw_scrubber(ui, area, *snapshot);
  if (selected_index >= 0 && selected_index != snapshot->request_id.request)
    analysis.select_request(snapshot->request_id.block, snapshot->request_id.warp, selected_index);
  if (is_back_pressed || is_next_pressed) analysis.step_request(is_next_pressed ? 1 : -1);
}

}  // namespace wg
