#include "ui/program/program_screen.hpp"

#include "base/text.hpp"
#include "draw/program/program_views.hpp"
#include "session/program/captured_launches.hpp"
#include "ui/panels/race_panel.hpp"

namespace wg {
namespace {

constexpr float kPanelGap = 6;

using PanelFunction = void (*)(Ui&, Rect);

void draw_clipped_panel(Ui& ui, Rect area, PanelFunction draw_content) {
  if (area.w < 40 || area.h < 24) return;
  ui.canvas.push_clip(area);
  draw_content(ui, area);
  ui.canvas.pop_clip();
}

void draw_launch_panel(Ui& ui, Rect area, PanelFunction draw_content) {
  draw_clipped_panel(ui, area, draw_content);
  dim_stale_view(ui, area);
}

void draw_placeholder(Ui& ui, Rect area, const std::string& text) {
  const TextStyle style{ui.theme.dim, 14};
  const float width = std::min({area.w, 460.F, ui.canvas.measure_text(text, style) + 8});
  const Rect centre{area.get_centre().x, area.get_centre().y, 0, 0};
  ui.canvas.draw_paragraph(
      centre.grow_to(width, std::min(area.h, ui.canvas.measure_wrapped_height(width, text, style))),
      text, style);
}

// Why there is no launch to draw; empty if there is one.
std::string explain_missing_launch(const Ui& ui) {
  const ProgramSession& program = ui.experiment.get_program();
  const AnalysisSession& analysis = ui.experiment.analysis;
  if (analysis.get_current_snapshot() != nullptr) return "";
  if (program.uses_kernel_alone())
    return analysis.get_snapshot() != nullptr && (program.get_run() || analysis.is_busy())
               ? ""
               : "No kernel can be shown.";
  if (!program.get_run()) return describe_program_progress(program.get_progress());
  if (program.get_launch_call() < 0) return "The program launched no kernel.";
  if (!program.get_launch_source()) return "This launch did not run, so it has no warps to show.";
  if (const auto diagnostics = ui.experiment.get_diagnostics(); !diagnostics.empty())
    return "This launch cannot be shown: " + diagnostics[0].message;
  return analysis.get_snapshot() != nullptr ? "" : "Tracing the launch…";
}

// What the tabs' views show, and how far it can be trusted.
std::pair<std::string, bool> describe_shown_state(const Ui& ui, bool shows_memory) {
  const ProgramSession& program = ui.experiment.get_program();
  if (!shows_memory && program.uses_kernel_alone()) return {"the kernel alone: nothing ran", true};
  if (!program.get_run() || program.get_selected_call() < 0) return {};
  if (program.get_current_run() == nullptr) {
    const bool is_redrawn =
        !shows_memory && ui.experiment.analysis.get_current_snapshot() != nullptr;
    return {
        is_redrawn ? "provisional: on the last run's arguments and memory" : "from the last run",
        true};
  }
  const ProgramRun& run = *program.get_run();
  const i64 call = shows_memory ? program.get_selected_call() : program.get_launch_call();
  if (call < 0) return {};
  const TimelineEntry& entry = run.timeline.get_entry(call);
  const std::string line = entry.line > 0 ? std::format(", line {}", entry.line) : "";
  if (shows_memory)
    return {std::format("{} {}{}",
                        entry.is_launch || entry.severity == Severity::fault ? "at" : "after",
                        entry.label, line),
            false};
  const bool is_substitute = find_captured_call(run, call) != call;
  return {entry.label + line + (is_substitute ? ", as an earlier launch found its memory" : ""),
          is_substitute};
}

void draw_view_tabs(Ui& ui, Rect header, std::string_view current) {
  std::string selected(current);
  ui.draw_tabs(header,
               std::array<std::string_view, 4>{"program memory", "program array", "program warp",
                                               "program time"},
               std::array<std::string_view, 4>{"Memory", "Array", "Warp", "Time"},
               selected.insert(0, "program "));
  if (selected.erase(0, selected.find(' ') + 1) != current) ui.view.program_view = selected;
  const auto [text, is_warning] = describe_shown_state(ui, current == "memory");
  ui.canvas.draw_label(header, text,
                       {is_warning ? ui.theme.warn : ui.theme.dim, 13, Font::plain, Align::right});
}

void draw_memory_content(Ui& ui, Rect area) {
  ProgramSession& program = ui.experiment.get_program();
  if (!program.get_run()) {
    draw_placeholder(ui, area,
                     program.get_state() == ProgramSession::State::running
                         ? describe_program_progress(program.get_progress())
                         : "Host and device memory appear here once the program has run.");
    return;
  }
  draw_memory_map(ui.canvas, ui.theme, area, program.get_memory_map(), ui.hover);
  dim_outdated_run(ui, area.shrink_by(-6, -2));
}

void draw_launch_views(Ui& ui, Rect area, std::string_view name) {
  if (const std::string reason = explain_missing_launch(ui); !reason.empty()) {
    draw_placeholder(ui, ui.draw_panel(area), reason);
    return;
  }
  if (name == "time") {
    draw_clipped_panel(ui, area, draw_time_panel);
    return;
  }
  if (!ui.is_export()) draw_launch_panel(ui, area.cut_bottom(36, kPanelGap), draw_requests_panel);
  if (name == "array" && should_show_race(ui)) {
    draw_launch_panel(ui, area, draw_race_panel);
    return;
  }
  if (name == "array" && area.h > 380 && ui.view.maximised.empty())
    draw_launch_panel(ui, area.cut_bottom(area.h * 0.43F, kPanelGap), draw_warp_panel);
  draw_launch_panel(ui, area, name == "array" ? draw_array_panel : draw_warp_panel);
}

void draw_view_pane(Ui& ui, Rect area) {
  const std::string name(get_program_view(ui.session));
  if (name == "memory") {
    draw_clipped_panel(ui, area, draw_memory_panel);
    return;
  }
  draw_view_tabs(ui, ui.draw_panel(area.cut_top(35, kPanelGap)), name);
  draw_launch_views(ui, area, name);
}

void draw_maximised_program_view(Ui& ui, Rect area) {
  const std::string name = ui.view.maximised;
  if (name == "kernel") {
    draw_clipped_panel(ui, area, draw_source_panel);
    return;
  }
  if (name != "time") draw_clipped_panel(ui, area.cut_top(62, kPanelGap), draw_program_headline);
  if (name == "memory" || name == "calls") {
    draw_clipped_panel(ui, area, name == "memory" ? draw_memory_panel : draw_calls_panel);
  } else {
    draw_launch_views(ui, area, name);
  }
}

}  // namespace

void dim_outdated_run(Ui& ui, Rect area) {
  if (ui.experiment.get_program().get_current_run() == nullptr)
    ui.canvas.fill_rect(area, ui.theme.panel.scale_alpha(0.6F));
}

void draw_memory_panel(Ui& ui, Rect area) {
  area = ui.draw_panel(area);
  if (!ui.view.presenting) draw_view_tabs(ui, area.cut_top(23, 4), "memory");
  draw_memory_content(ui, area);
}

void draw_presented_memory(Ui& ui, Rect area) {
  if (ui.session.player.get_step() != nullptr)
    draw_clipped_panel(ui, area.cut_top(58, kPanelGap), draw_program_headline);
  draw_clipped_panel(ui, area, draw_memory_panel);
}

void draw_program_screen(Ui& ui, Rect area) {
  if (!ui.view.maximised.empty()) {
    draw_maximised_program_view(ui, area);
    return;
  }
  const Rect headline_area = area.cut_top(area.h > 560 ? 70 : 62, kPanelGap);
  const Rect calls_area =
      area.cut_bottom(get_calls_panel_height(ui.experiment.get_program()), kPanelGap);
  const float width = area.w;
  float editor_width = ui.view.program_editor_fraction * width;
  const Rect source_area = area.cut_left(editor_width);
  ui.draw_splitter("split program", area.cut_left(kPanelGap), editor_width, 1);
  ui.view.program_editor_fraction = std::clamp(editor_width / width, 0.25F, 0.7F);
  // A button may replace the program, and then the next frame has another layout.
  for (const auto& [panel_area, draw_content] :
       {std::pair<Rect, PanelFunction>{headline_area, draw_program_headline},
        {source_area, draw_source_panel},
        {area, draw_view_pane},
        {calls_area, draw_calls_panel}}) {
    if (ui.experiment.get_program().is_active()) draw_clipped_panel(ui, panel_area, draw_content);
  }
}

}  // namespace wg
