// The screen's panels. Each draws into a rectangle and acts on the session.
#pragma once

#include "ui/file_operations.hpp"
#include "ui/session.hpp"

namespace wg {

struct Ui : Controls {
  Ui(Canvas& target_canvas, Session& owner)
      : Controls(target_canvas, find_theme(owner.view.theme), owner.controls, owner.hover),
        session(owner),
        experiment(owner.experiment),
        view(owner.view) {}

  [[nodiscard]] Scene make_scene(const AnalysisSnapshot& snapshot) {
    return {canvas, theme, snapshot, hover, &session.animator};
  }

  // Returns the cached listing of `pane`, rebuilt only when `text` changes.
  const Listing& get_listing(const std::string& pane, const std::string& text);

  Session& session;
  ExperimentSession& experiment;
  ViewState& view;
};

// Returns the pixels per canvas unit for a framebuffer of this size.
float compute_ui_scale(const ViewState& view, int width_px, int height_px);

// Draws one frame. For `is_export`, see Controls::is_export.
void draw_screen(Canvas& canvas, Session& session, Point size, bool is_export = false);

void draw_top_bar(Ui& ui, Rect area);
void draw_pickers_panel(Ui& ui, Rect area);
void draw_headline_panel(Ui& ui, Rect area);
void draw_array_panel(Ui& ui, Rect area);
void draw_warp_panel(Ui& ui, Rect area);
void draw_requests_panel(Ui& ui, Rect area);
void draw_kernel_panel(Ui& ui, Rect area);
void draw_host_panel(Ui& ui, Rect area);
void draw_launch_form(Ui& ui, Rect area);
void draw_time_panel(Ui& ui, Rect area);
void draw_lesson_card(Ui& ui, Rect area);
void draw_lessons_page(Ui& ui, Rect area);
void draw_compare_page(Ui& ui, Rect area);
void draw_sweep_page(Ui& ui, Rect area);
void draw_dialog(Ui& ui, Rect screen);
void handle_keys(Ui& ui);
void draw_key_help(Ui& ui, Rect area);

// Shared between panels.
void draw_warp_view(const Scene& scene, Rect area);
void dim_stale_view(Ui& ui, Rect area);  // if the snapshot is not that of the current experiment
// Draws the picker called `name` in one row: a group, a catalogue parameter, `block` or `width`.
void draw_picker_row(Ui& ui, Rect row, const std::string& name);
std::string describe_timing_source(const GpuTiming& time);
void apply_suggested_fix(Session& session);
void toggle_freeze(Session& session);

}  // namespace wg
