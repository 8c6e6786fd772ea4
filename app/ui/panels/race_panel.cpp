#include "ui/panels/race_panel.hpp"

#include "diagnostics/hazard_findings.hpp"
#include "draw/race_view.hpp"

namespace wg {

const Race* find_headline_race(const Ui& ui) {
  const AnalysisSnapshot* snapshot = ui.experiment.analysis.get_snapshot();
  if (snapshot == nullptr || !snapshot->hazards) return nullptr;
  return find_reported_race(*snapshot->prepared, *snapshot->hazards, snapshot->headline);
}

bool should_show_race(const Ui& ui) {
  return !ui.experiment.analysis.has_selection() && find_headline_race(ui) != nullptr;
}

void draw_race_panel(Ui& ui, Rect area) {
  constexpr float kGap = 6;
  const Race* race = find_headline_race(ui);
  if (race == nullptr) return;
  const Scene scene = ui.make_scene(*ui.experiment.analysis.get_snapshot());
  const Rect whole = area;
  draw_race_source(scene, ui.draw_panel(area.cut_top(std::clamp(area.h * 0.3F, 62.F, 172.F), kGap)),
                   *race);
  draw_race_order(scene, ui.draw_panel(area.cut_left((area.w - kGap) / 2, kGap)), *race, 0);
  draw_race_order(scene, ui.draw_panel(area), *race, 1);
  if (ui.experiment.analysis.get_current_snapshot() == nullptr)
    ui.canvas.fill_rect(whole, ui.theme.panel.scale_alpha(0.5F), 7);
}

void draw_race_switch(Ui& ui, Rect& area) {
  AnalysisSession& analysis = ui.experiment.analysis;
  const AnalysisSnapshot* snapshot = analysis.get_current_snapshot();
  if (snapshot == nullptr || !snapshot->hazards || snapshot->findings.empty()) return;
  const Race* shown = should_show_race(ui) ? find_headline_race(ui) : nullptr;
  if (shown == nullptr &&
      find_reported_race(*snapshot->prepared, *snapshot->hazards, snapshot->findings[0]) == nullptr)
    return;
  const std::string_view label = shown != nullptr ? "Show the warp" : "Show the race";
  if (!ui.draw_button("race switch", ui.cut_button_rect(area, label), label)) return;
  if (shown != nullptr) {
    analysis.select_request(shown->second.block, shown->second.get_warp());
  } else {
    analysis.select_hazard(0);
  }
}

}  // namespace wg
