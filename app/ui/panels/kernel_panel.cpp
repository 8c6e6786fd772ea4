// The kernel panel's tabs: the editor, the launch form, the host code and the findings.
#include "analysis/inference/assumptions.hpp"
#include "base/text.hpp"
#include "compiler/program/program_source.hpp"
#include "diagnostics/hazard_findings.hpp"
#include "exporter/export.hpp"
#include "ui/editor/editor_view.hpp"
#include "ui/editor/listing_view.hpp"
#include "ui/panels/finding_widgets.hpp"

namespace wg {
namespace {

void draw_findings_list(Ui& ui, Rect area, const AnalysisSnapshot& snapshot) {
  std::optional<RequestId> selected_request;
  ui.draw_scroll_area("findings", area, [&](Rect& list) {
    for (const Finding& finding : snapshot.findings) {
      const auto index = static_cast<int>(&finding - snapshot.findings.data());
      if (!draw_finding_card(ui, list, finding, index, finding.request_id || is_hazard(finding)))
        continue;
      selected_request = finding.request_id;
      if (is_hazard(finding)) ui.experiment.analysis.select_hazard(index);
    }
    if (!snapshot.totals || snapshot.totals->printf_output.empty()) return;
    ui.draw_heading(list.cut_top(22), list_generated_print_inputs(*snapshot.prepared).empty()
                                          ? "THE KERNEL PRINTED"
                                          : "PRINTED FROM GENERATED CONTENTS");
    for (const std::string& line : split_string(snapshot.totals->printf_output, '\n')) {
      if (const Rect row = list.cut_top(16); row.get_bottom() > area.y && row.y < area.get_bottom())
        ui.canvas.draw_label(row, line, {ui.theme.text, 12, Font::mono});
    }
  });
  if (selected_request)
    ui.experiment.analysis.select_request(selected_request->block, selected_request->warp,
                                          selected_request->request);
}

// A program with a stated launch is not run. This offers to drop that launch.
void draw_program_offer(Ui& ui, Rect& area) {
  if (!ui.experiment.has_user_kernel() || ui.is_export() || !is_program(ui.experiment.get_source()))
    return;
  Rect strip = area.cut_top(25, 6);
  if (ui.draw_button("run program", ui.cut_button_rect(strip, "Run the whole program", true, 13),
                     "Run the whole program", ButtonStyle::plain, 13)) {
    ui.experiment.edit_experiment(
        [](Experiment& experiment) {
          experiment.grid = experiment.block = std::nullopt;
          experiment.shared_bytes.reset();
          experiment.arguments.clear();
        },
        "");
  }
  ui.canvas.draw_label(strip, "With this launch, main is not run.", {ui.theme.dim, 13});
}

}  // namespace

void draw_kernel_panel(Ui& ui, Rect area) {
  area = ui.draw_panel(area);
  if (ui.view.presenting && ui.view.side_view == "kernel") {
    draw_editor(ui, area);
    return;
  }
  Rect header = area.cut_top(23, 6);
  AnalysisSession& analysis = ui.experiment.analysis;
  const AnalysisSnapshot* snapshot = analysis.get_current_snapshot();
  const i64 finding_count =
      snapshot == nullptr ? 0
                          : std::ranges::count_if(snapshot->findings, [](const Finding& finding) {
                              return finding.severity != Severity::fine;
                            });
  const std::string findings =
      finding_count > 0 ? std::format("Findings {}", finding_count) : "Findings";
  ui.draw_tabs(header, kSideViews,
               std::array<std::string_view, 4>{"Kernel", "Launch", "Host code", findings},
               ui.view.side_view);
  if (ui.experiment.has_user_kernel() && ui.view.maximised.empty() && !ui.view.presenting) {
    const char* label = ui.view.is_editor_wide ? "Show pickers" : "Widen";
    if (ui.draw_button("editor width", ui.cut_button_rect(header, label, true, 12), label,
                       ButtonStyle::flat, 12))
      ui.view.is_editor_wide = !ui.view.is_editor_wide;
  }
  if (const auto fraction = analysis.get_progress();
      fraction && snapshot != nullptr && snapshot->totals && !snapshot->totals->exact) {
    if (ui.draw_button("stop counting", header.cut_right(126),
                       std::format("counting {:.0f}%: stop", 100 * *fraction), ButtonStyle::flat,
                       12))
      analysis.stop_counting();
  } else if (header.w > 70) {
    const bool guessed = snapshot != nullptr && !snapshot->prepared->sources.guessed.empty();
    ui.canvas.draw_label(header,
                         guessed                                            ? "launch guessed"
                         : ui.view.side_view == "kernel" && !ui.is_export() ? "type to edit"
                                                                            : "",
                         {guessed ? ui.theme.warn : ui.theme.dim, 12, Font::plain, Align::right});
  }

  if (ui.view.side_view == "kernel") draw_editor(ui, area);
  if (ui.view.side_view == "launch") {
    draw_program_offer(ui, area);
    draw_launch_form(ui, area);
  }
  if (snapshot == nullptr) return;
  if (ui.view.side_view == "findings") draw_findings_list(ui, area, *snapshot);
  if (ui.view.side_view != "host") return;
  if (std::exchange(ui.session.host_code_launch, snapshot->prepared) != snapshot->prepared) {
    const auto code = try_invoke([&] { return generate_host_code(*snapshot->prepared); });
    ui.get_listing("host", code ? *code : "// " + code.error().message);
  }
  draw_listing(ui, "host code", area, ui.session.listings.at("host"), {}, {});
}

}  // namespace wg
