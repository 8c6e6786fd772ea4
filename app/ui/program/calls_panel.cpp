// The timeline of a program's calls, with its arguments and the controls of its run.
#include <imgui.h>

#include "base/text.hpp"
#include "draw/program/program_views.hpp"
#include "ui/program/program_screen.hpp"

namespace wg {
namespace {

constexpr float kCallsHeaderHeight = 23;
constexpr float kCallsMessageHeight = 42;

// The arguments, the button that cancels or restarts the run, and how the run is going.
void draw_run_controls(Ui& ui, Rect& header) {
  ProgramSession& program = ui.experiment.get_program();
  const std::string arguments = ui.experiment.get_setup().custom->program_arguments;
  const bool is_running = program.get_state() == ProgramSession::State::running;
  if (!ui.is_export() &&
      ui.draw_button(is_running ? "cancel run" : "run again", header.cut_right(80, 6),
                     is_running ? "Cancel" : "Run again", ButtonStyle::plain, 13))
    is_running ? program.cancel_run() : program.restart_run();
  if (!ui.is_export() || !arguments.empty()) {
    const Rect field = header.cut_right(std::min(170.F, header.w * 0.2F), 10);
    ui.show_tooltip(field, "The program's arguments",
                    "They are split at spaces. Double quotes keep a word together.");
    if (const auto input = ui.draw_text_field("program arguments", field, arguments,
                                              {.hint = "program arguments"})) {
      ui.experiment.edit_experiment(
          [&](Experiment& experiment) { experiment.program_arguments = *input; }, "");
    }
  }
  const ProgramRun* run = program.get_current_run();
  const std::string status = program.get_state() == ProgramSession::State::running
                                 ? describe_program_progress(program.get_progress())
                             : run != nullptr ? "The program " + run->describe_end()
                             : program.get_state() == ProgramSession::State::cancelled ? "Cancelled"
                                                                                       : "";
  const Color color = run == nullptr               ? ui.theme.accent
                      : run->result.exit_code == 0 ? ui.theme.dim
                                                   : ui.theme.warn;
  const Rect status_area{header.get_centre().x, header.y, header.w / 2, header.h};
  header.cut_right(
      ui.canvas.draw_label(status_area, status, {color, 13, Font::plain, Align::right}), 16);
}

// Steps through the entries, and through the iterations that the selected one folds.
void draw_call_navigation(Ui& ui, Rect header, const CallTimeline& timeline, i64 call) {
  const bool is_back_pressed = ui.draw_step_button("previous call", header.cut_left(23, 2), false);
  const bool is_next_pressed = ui.draw_step_button("next call", header.cut_left(23, 12), true);
  if (is_back_pressed || is_next_pressed) step_program_call(ui.session, is_next_pressed ? 1 : -1);
  const TimelineEntry& entry = timeline.get_entry(call);
  if (entry.iteration_count > 1 && !ui.is_export()) {
    header.cut_left(ui.canvas.draw_label(header, "iteration", {ui.theme.dim, 13}), 6);
    const auto input =
        ui.draw_slider("iteration", header.cut_left(90, 6),
                       1 + (call - entry.first_call) / entry.period, 1, entry.iteration_count);
    header.cut_left(ui.canvas.draw_label(header, "of " + format_integer(entry.iteration_count),
                                         {ui.theme.dim, 13}),
                    16);
    if (const auto iteration = input ? parse_integer(*input) : std::nullopt) {
      ui.view.call = entry.get_call(std::clamp<i64>(*iteration, 1, entry.iteration_count) - 1);
      synchronize_program_view(ui.session);
    }
  }
  if (timeline.omitted_call_count > 0) {
    ui.canvas.draw_label(header,
                         std::format("{} later calls ran, but were not recorded",
                                     format_integer(timeline.omitted_call_count)),
                         {ui.theme.warn, 12});
  } else if (!ui.is_export()) {
    ui.canvas.draw_label(header, "click a launch to see its warps, or another call to see memory",
                         {ui.theme.dim, 12});
  }
}

void draw_timeline(Ui& ui, Rect area, const CallTimeline& timeline, i64 selected_call) {
  ProgramScreenState& state = get_program_screen_state(ui.view);
  const i64 last_entry = std::ssize(timeline.entries) - 1;
  const i64 selected_entry = timeline.entry_by_call[selected_call];
  const auto find_first_entry = [&](i64 entry) {
    return find_first_timeline_entry(ui.canvas, area.w, timeline, std::min(entry, last_entry));
  };
  if (std::exchange(state.revealed_entry, selected_entry) != selected_entry)
    state.first_entry = std::min(std::max(state.first_entry, find_first_entry(selected_entry + 1)),
                                 std::max(selected_entry - 1, find_first_entry(selected_entry)));
  if (ui.is_hovered(area))
    state.first_entry -= std::lround(ImGui::GetIO().MouseWheel + ImGui::GetIO().MouseWheelH);
  state.first_entry = std::clamp<i64>(state.first_entry, 0, find_first_entry(last_entry));

  const DrawnTimeline drawn =
      draw_call_timeline(ui.canvas, ui.theme, area, timeline, state.first_entry, selected_entry);
  if (drawn.overview.w > 0 && ui.handle_drag("calls overview", drawn.overview.shrink_by(0, -4))) {
    const double fraction = (ImGui::GetIO().MousePos.x - drawn.overview.x) / drawn.overview.w;
    state.first_entry =
        std::llround(fraction * static_cast<double>(last_entry)) - std::ssize(drawn.boxes) / 2;
  }
  for (const auto& [index, box] : drawn.boxes) {
    const TimelineEntry& entry = timeline.entries[index];
    ui.show_tooltip(
        box, entry.line > 0 ? std::format("Line {}: {}", entry.line, entry.label) : entry.label,
        entry.detail);
    if (ui.handle_press(std::format("call {}", index), box))
      open_program_call(ui.session, entry.get_representative_call());
  }
}

std::string explain_missing_calls(const Ui& ui) {
  const ProgramSession& program = ui.experiment.get_program();
  if (program.get_current_run() != nullptr) return "The program made no CUDA call.";
  if (program.get_build_errors().empty()) return "";
  const Diagnostic& error = program.get_build_errors()[0];
  return std::format(
      "The program was not run{}. {}{}",
      ui.experiment.analysis.get_current_snapshot() != nullptr
          ? ", so its kernel is shown alone, with a launch read from the text"
          : "",
      error.line > 0 ? std::format("Line {}: ", error.line) : "The reason: ", error.message);
}

}  // namespace

float get_calls_panel_height(const ProgramSession& program) {
  return 12 + kCallsHeaderHeight + 4 +
         (program.get_run()             ? get_timeline_height(program.get_run()->timeline)
          : program.uses_kernel_alone() ? kCallsMessageHeight
                                        : get_timeline_height({}));
}

void draw_calls_panel(Ui& ui, Rect area) {
  if (!ui.experiment.get_program().is_active()) return;
  area = ui.draw_panel(area);
  Rect header = area.cut_top(kCallsHeaderHeight, 4);
  ui.draw_heading(header.cut_left(66), "CALLS");
  draw_run_controls(ui, header);
  const ProgramSession& program = ui.experiment.get_program();
  const std::shared_ptr<const ProgramRun> run = program.get_run();
  if (program.get_selected_call() < 0 || !program.get_build_errors().empty()) {
    ui.canvas.draw_paragraph(
        area, explain_missing_calls(ui),
        {program.get_build_errors().empty() ? ui.theme.dim : ui.theme.warn, 14});
    return;
  }
  draw_call_navigation(ui, header, run->timeline, program.get_selected_call());
  draw_timeline(ui, area, run->timeline, program.get_selected_call());
  dim_outdated_run(ui, area.shrink_by(-4, -4));
}

}  // namespace wg
