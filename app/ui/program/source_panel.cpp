// A program's source, its output and its findings.
#include <imgui.h>

#include "base/text.hpp"
#include "diagnostics/verdict.hpp"
#include "ui/editor/editor_view.hpp"
#include "ui/panels/finding_widgets.hpp"
#include "ui/program/program_screen.hpp"

namespace wg {
namespace {

// Those of the run, or else the build's errors and what the kernel alone has.
std::vector<ProgramFinding> list_shown_findings(const Ui& ui) {
  const ProgramSession& program = ui.experiment.get_program();
  if (!program.uses_kernel_alone())
    return program.get_run() ? program.get_run()->result.findings : std::vector<ProgramFinding>();
  std::vector<ProgramFinding> findings;
  for (const Diagnostic& error : program.get_build_errors())
    findings.push_back({to_finding(error)});
  if (const AnalysisSnapshot* snapshot = ui.experiment.analysis.get_current_snapshot()) {
    for (const Finding& finding : snapshot->findings) findings.push_back({finding});
  }
  return findings;
}

void open_finding(Ui& ui, const ProgramFinding& finding) {
  const ProgramSession& program = ui.experiment.get_program();
  const ProgramRun* run = program.get_current_run();
  if (const i64 call = run != nullptr ? run->find_finding_call(finding) : -1; call >= 0)
    open_program_call(ui.session, call);
  if (const auto request_id = finding.request_id)
    ui.experiment.analysis.select_request(request_id->block, request_id->warp, request_id->request);
}

void draw_program_findings(Ui& ui, Rect area, const std::vector<ProgramFinding>& findings) {
  const ProgramSession& program = ui.experiment.get_program();
  const std::shared_ptr<const ProgramRun> run =
      program.uses_kernel_alone() ? nullptr : program.get_run();
  const ProgramFinding* pressed = nullptr;
  ui.draw_scroll_area("findings", area, [&](Rect& list) {
    for (const auto [index, finding] : findings | std::views::enumerate) {
      const bool is_pressable = finding.request_id || (run && run->find_finding_call(finding) >= 0);
      if (draw_finding_card(ui, list, finding, index, is_pressable)) pressed = &finding;
    }
    if (!run || (!findings.empty() && is_verdict(findings.back()))) return;
    const std::string unchecked = format_unchecked(run->result.unchecked);
    const TextStyle style{ui.theme.dim, 13};
    ui.canvas.draw_paragraph(
        list.cut_top(ui.canvas.measure_wrapped_height(list.w, unchecked, style)), unchecked, style);
  });
  if (run) dim_outdated_run(ui, area.shrink_by(-4, 0));
  if (pressed != nullptr) open_finding(ui, *pressed);
}

void draw_source_header(Ui& ui, Rect header, const std::vector<ProgramFinding>& findings) {
  const ProgramSession& program = ui.experiment.get_program();
  const ProgramRun* run = program.get_current_run();
  const i64 finding_count =
      std::ranges::count_if(findings, [](const Finding& finding) { return !is_verdict(finding); });
  const bool is_count_current = run != nullptr || program.uses_kernel_alone();
  const std::string findings_label = finding_count > 0 && is_count_current
                                         ? std::format("Findings {}", finding_count)
                                         : "Findings";
  const std::string output_label = run != nullptr && !run->output_lines.empty()
                                       ? "Output " + format_integer(std::ssize(run->output_lines))
                                       : "Output";
  ui.draw_tabs(header, std::span(kProgramSideViews).first(program.uses_kernel_alone() ? 4 : 3),
               std::array<std::string_view, 4>{"Source", output_label, findings_label, "Launch"},
               ui.view.side_view);
  if (ui.view.side_view == "output" && run != nullptr) {
    if (ui.draw_button("copy output", ui.cut_button_rect(header, "Copy", true, 12), "Copy",
                       ButtonStyle::flat, 12))
      ImGui::SetClipboardText(run->result.output.c_str());
    return;
  }
  if (ui.session.player.get_step() != nullptr) return;
  const bool can_restore =
      !ui.experiment.has_user_kernel() && ui.experiment.has_user_kernel_in_history();
  const char* label = can_restore ? "Back to your kernel" : "Built-in kernels";
  if (!ui.draw_button("leave program", ui.cut_button_rect(header, label, true, 12), label,
                      ButtonStyle::flat, 12))
    return;
  can_restore ? ui.experiment.restore_user_kernel()
              : ui.experiment.set_catalogue_selection(ui.experiment.get_setup().selection);
}

// The output's last line, such as PASS or FAIL, stays in sight under the source.
void draw_last_output_line(Ui& ui, Rect strip, const ProgramRun& run) {
  ui.canvas.fill_rect(strip, ui.theme.recessed, 4);
  if (ui.handle_press("last output", strip)) ui.view.side_view = "output";
  strip = strip.shrink_by(8, 0);
  ui.draw_heading(strip.cut_left(58), "OUTPUT");
  const auto last = std::ranges::find_last_if(
      run.output_lines, [](std::string_view line) { return !trim_whitespace(line).empty(); });
  if (!last.empty())
    ui.canvas.draw_label(strip, format_output_line(last.front()), {ui.theme.text, 13, Font::mono});
}

}  // namespace

void draw_source_panel(Ui& ui, Rect area) {
  area = ui.draw_panel(area);
  const std::vector<ProgramFinding> findings = list_shown_findings(ui);
  draw_source_header(ui, area.cut_top(23, 6), findings);
  const std::shared_ptr<const ProgramRun> run = ui.experiment.get_program().get_run();
  const std::string& tab = ui.view.side_view;
  if (tab == "findings") {
    draw_program_findings(ui, area, findings);
  } else if (tab == "launch") {
    draw_launch_form(ui, area);
  } else if (tab != "output") {
    if (run && !run->output_lines.empty()) {
      const Rect strip = area.cut_bottom(22, 2);
      draw_last_output_line(ui, strip, *run);
      dim_outdated_run(ui, strip);
    }
    draw_editor(ui, area);
  } else if (run) {
    draw_program_output(ui, area, *run);
    dim_outdated_run(ui, area);
  } else {
    ui.canvas.draw_label(area.cut_top(20), "The program has not run.", {ui.theme.dim, 13});
  }
}

}  // namespace wg
