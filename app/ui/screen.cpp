// The screen layout.
#include <imgui.h>

#include "ui/editor/editor_view.hpp"
#include "ui/panels/notice.hpp"
#include "ui/panels/race_panel.hpp"
#include "ui/presenter/presenter.hpp"
#include "ui/program/program_screen.hpp"

namespace wg {
namespace {

constexpr float kGap = 6;
constexpr float kWideEditorFraction = 0.56F;

// Outlines the panel if the step highlights one of `highlight_targets`.
void draw_screen_panel(Ui& ui, Rect area, void (*draw_content)(Ui&, Rect),
                       std::initializer_list<std::string_view> highlight_targets) {
  const LessonPlayer& player = ui.session.player;
  if (area.w < 40 || area.h < 30) return;
  ui.canvas.push_clip(area);
  draw_content(ui, area);
  ui.canvas.pop_clip();
  const bool shows_trace = draw_content == draw_array_panel || draw_content == draw_warp_panel ||
                           draw_content == draw_requests_panel;
  if (shows_trace) dim_stale_view(ui, area);
  if (player.get_step() != nullptr &&
      std::ranges::contains(highlight_targets, player.get_step()->highlight))
    ui.canvas.draw_outline(area, ui.theme.accent, 7, 2.5F);
}

void draw_maximised_view(Ui& ui, Rect area) {
  const std::string name = ui.view.maximised;
  if (name == "array" || name == "warp") {
    draw_screen_panel(ui, area.cut_top(62, kGap), draw_headline_panel, {"headline"});
    if (!ui.is_export())
      draw_screen_panel(ui, area.cut_bottom(38, kGap), draw_requests_panel, {"requests"});
  }
  draw_screen_panel(ui, area,
                    name == "array"    ? (should_show_race(ui) ? draw_race_panel : draw_array_panel)
                    : name == "warp"   ? draw_warp_panel
                    : name == "kernel" ? draw_kernel_panel
                                       : draw_time_panel,
                    {});
}

void draw_explore_page(Ui& ui, Rect area) {
  ViewState& view = ui.view;
  const LessonStep* step = ui.session.player.get_step();
  if (step != nullptr) {
    const Rect card = area.cut_bottom(view.maximised.empty() ? 124 : 96, kGap);
    draw_lesson_card(ui, card);
    step = ui.session.player.get_step();
  }
  if (ui.experiment.get_program().is_active()) {
    draw_program_screen(ui, area);
    return;
  }
  if (!view.maximised.empty()) {
    draw_maximised_view(ui, area);
    return;
  }
  if (!view.is_editor_wide && !ui.is_export()) {
    view.pickers_width = std::clamp(view.pickers_width, 160.F, 320.F);
    draw_screen_panel(ui, area.cut_left(view.pickers_width), draw_pickers_panel, {"pickers"});
    ui.draw_splitter("split pickers", area.cut_left(kGap), view.pickers_width, 1);
  }
  const bool shows_host = step != nullptr && !step->host.empty();
  const auto draw_headline = [&] {
    draw_screen_panel(ui, area.cut_top(area.h > 560 ? 78 : 66, kGap), draw_headline_panel,
                      {"headline"});
  };
  // Beside a wide editor the headline would be truncated, so there it spans the window.
  const bool is_headline_wide = view.is_editor_wide && !shows_host;
  if (is_headline_wide) draw_headline();
  view.side_width = std::clamp(view.side_width, 300.F, 800.F);
  Rect side = area.cut_right(view.is_editor_wide
                                 ? area.w * kWideEditorFraction
                                 : std::min(view.side_width, std::max(area.w - 480, 300.F)));
  const Rect side_gap = area.cut_right(kGap);
  if (!view.is_editor_wide) ui.draw_splitter("split side", side_gap, view.side_width, -1);

  if (shows_host) {
    draw_screen_panel(ui, area, draw_host_panel, {"host"});
  } else {
    if (!is_headline_wide) draw_headline();
    if (!ui.is_export())
      draw_screen_panel(ui, area.cut_bottom(40, kGap), draw_requests_panel, {"requests"});
    if (should_show_race(ui)) {
      draw_screen_panel(ui, area, draw_race_panel, {});
    } else {
      view.warp_height = std::clamp(view.warp_height, 130.F, 600.F);
      const Rect lower_area =
          area.cut_bottom(std::min(view.warp_height, area.h * (area.h > 480 ? 0.7F : 0.46F)));
      ui.draw_splitter("split warp", area.cut_bottom(kGap), view.warp_height, -1);
      draw_screen_panel(ui, area, draw_array_panel, {"array"});
      draw_screen_panel(ui, lower_area, draw_warp_panel,
                        {"warp", "banks", "threads", "traffic", "caches", "occupancy", "timeline"});
    }
  }

  const float height = side.h;
  const bool is_editing = view.is_editor_wide || (step != nullptr && step->challenge);
  const float editing_fraction = is_headline_wide ? 0.29F : 0.25F;
  float time_height = (is_editing ? editing_fraction : view.time_height_fraction) * height;
  const Rect time_area = side.cut_bottom(time_height);
  const Rect time_gap = side.cut_bottom(kGap);
  if (!is_editing) ui.draw_splitter("split time", time_gap, time_height, -1);
  if (ui.state.dragged_id == "split time")
    view.time_height_fraction = std::clamp(time_height / height, 0.15F, 0.8F);
  draw_screen_panel(ui, side, draw_kernel_panel,
                    {"kernel", step != nullptr && step->host.empty() ? "host" : "kernel"});
  draw_screen_panel(ui, time_area, draw_time_panel, {"time"});
}

// Darkens everything outside a circle around the pointer.
void draw_spotlight(Ui& ui, Rect screen) {
  const ImVec2 mouse = ImGui::GetIO().MousePos;
  if (!screen.contains({mouse.x, mouse.y})) return;
  constexpr float kRadius = 90;
  const float ring_width = screen.w + screen.h;
  ImGui::GetForegroundDrawList()->AddCircle(mouse, kRadius + ring_width / 2, IM_COL32(0, 0, 0, 130),
                                            96, ring_width);
  ui.canvas.draw_outline(Rect{mouse.x, mouse.y, 0, 0}.grow_to(2 * kRadius, 2 * kRadius),
                         ui.theme.accent, kRadius, 2);
}

// Differs whenever the lanes may have new positions, other than by panning, zooming or resizing.
u64 compute_picture_key(const Session& session) {
  const AnalysisSnapshot* snapshot = session.experiment.analysis.get_snapshot();
  if (snapshot == nullptr) return 0;
  const auto [block, warp, request] = snapshot->request_id;
  u64 key = std::hash<const void*>()(snapshot->prepared.get());
  for (const i64 part : {block, i64{warp}, request, i64{session.player.get_step_index()},
                         i64{session.player.is_question_pending()}})
    key = hash_index(key, part);
  return key;
}

void advance_playback(Session& session) {
  ViewState& view = session.view;
  if (!view.playing) session.next_step_s = 0;
  if (!view.playing || ImGui::GetTime() < session.next_step_s) return;
  if (session.next_step_s > 0) session.experiment.analysis.step_request(1);
  session.next_step_s = ImGui::GetTime() + 1.0 / view.speed;
}

}  // namespace

void draw_host_panel(Ui& ui, Rect area) {
  LessonPlayer& player = ui.session.player;
  const int line = draw_host_memory(ui.canvas, ui.theme, ui.draw_panel(area).shrink_by(0, 4),
                                    player.get_step()->host, player.host_line, ui.hover.position);
  if (line >= 0 && ui.consume_click(area)) player.host_line = line;
}

void dim_stale_view(Ui& ui, Rect area) {
  if (ui.experiment.analysis.get_current_snapshot() != nullptr) return;
  ui.canvas.fill_rect(
      area, ui.theme.panel.scale_alpha(ui.experiment.get_diagnostics().empty() ? 0.3F : 0.65F), 7);
}

const Listing& Ui::get_listing(const std::string& pane, const std::string& text) {
  const auto cached = session.listings.find(pane);
  if (cached != session.listings.end() && cached->second.get_text() == text) return cached->second;
  return session.listings.insert_or_assign(pane, Listing(text)).first->second;
}

float compute_ui_scale(const ViewState& view, int width_px, int height_px) {
  const float zoom = uses_presenter_layout(view)                         ? kPresenterZoom
                     : !view.maximised.empty() && view.page == "explore" ? 1.45F
                     : view.presenting                                   ? 1.17F
                                                                         : view.scale;
  return std::min(to_float(width_px) / 1280, to_float(height_px) / 720) * zoom;
}

void draw_screen(Canvas& canvas, Session& session, Point size, bool is_export) {
  advance_playback(session);
  session.update_state();
  session.controls.is_export = is_export;
  canvas.set_min_text_size(uses_presenter_layout(session.view) ? kMinPresenterTextSize : 0);
  Ui ui(canvas, session);
  const Rect screen{0, 0, size.x, size.y};
  canvas.fill_rect(screen, ui.theme.window);
  const bool has_menu = !ui.state.menu.empty();
  const bool has_dialog = session.dialog.kind != Dialog::Kind::none ||
                          !session.experiment.get_gpu_view().prompt.empty();
  ui.set_enabled(!has_menu && !has_dialog);
  handle_keys(ui);
  handle_notice_input(ui, screen);
  update_editor_width(session);
  session.animator.begin_frame(compute_picture_key(session));

  Rect area = screen;
  if (!is_export && !session.view.presenting) draw_top_bar(ui, area.cut_top(40));
  area = area.shrink_by(kGap, kGap);
  const std::string& page = session.view.page;
  (page == "lessons"                      ? draw_lessons_page
   : page == "compare"                    ? draw_compare_page
   : page == "sweep"                      ? draw_sweep_page
   : session.player.is_question_pending() ? draw_question_page
   : session.view.presenting              ? draw_presenter_page
                                          : draw_explore_page)(ui, area);
  draw_notice(ui, screen);

  if (has_dialog) {
    ui.set_enabled(!has_menu);
    draw_dialog(ui, screen);
  }
  if (has_menu) ui.draw_menu(screen);
  ui.draw_tooltip(screen);
  if (session.view.spotlight) draw_spotlight(ui, screen);
  ui.move_focus();
}

}  // namespace wg
