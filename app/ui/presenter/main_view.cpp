// The views that a step can be composed around.
#include "ui/panels/race_panel.hpp"
#include "ui/presenter/presenter.hpp"
#include "ui/program/program_screen.hpp"

namespace wg {
namespace {

void draw_warp_with_requests(Ui& ui, Rect area) {
  if (!ui.is_export()) draw_requests_panel(ui, area.cut_bottom(32, 6));
  draw_warp_panel(ui, area);
}

void draw_array_or_race(Ui& ui, Rect area) {
  (should_show_race(ui) ? draw_race_panel : draw_array_panel)(ui, area);
}

void draw_array_with_headline(Ui& ui, Rect area) {
  draw_headline_panel(ui, area.cut_top(36, 6));  // the step's text gives the cause
  draw_array_or_race(ui, area);
}

// The first is the default. Every tab of the warp panel is shown through `warp`.
constexpr PresenterView kPresenterViews[] = {
    {"array", draw_array_or_race},         {"warp", draw_warp_panel},
    {"requests", draw_warp_with_requests}, {"headline", draw_array_with_headline, false},
    {"kernel", draw_kernel_panel, false},  {"host", draw_host_panel, false},
    {"time", draw_time_panel, false},      {"memory", draw_presented_memory, false},
    {"calls", draw_calls_panel, false},
};

std::string get_view_name(const Session& session) {
  const LessonStep* step = session.player.get_step();
  if (const std::string_view name = get_program_view(session);
      !name.empty() && session.view.maximised.empty() &&
      (step == nullptr || step->highlight == "host"))
    return std::string(name);
  if (!session.view.maximised.empty() || step == nullptr) return session.view.maximised;
  if (!step->host.empty()) return "host";
  if (step->challenge || step->highlight == "host") return "kernel";
  return step->highlight == "banks" || std::ranges::contains(kLowerViews, step->highlight)
             ? "warp"
             : step->highlight;
}

}  // namespace

const PresenterView& select_presenter_view(const Session& session) {
  const auto* view =
      std::ranges::find(kPresenterViews, get_view_name(session), &PresenterView::name);
  return view != std::end(kPresenterViews) ? *view : kPresenterViews[0];
}

}  // namespace wg
