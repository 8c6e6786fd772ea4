#include "ui/editor/line_annotations.hpp"

#include "base/text.hpp"
#include "diagnostics/site_label.hpp"
#include "ui/program/program_screen.hpp"

namespace wg {
namespace {

LineAnnotation make_cost_annotation(const Theme& theme, const Cost& cost, bool exact) {
  const bool uses_wavefronts = cost.sectors == 0 || cost.wavefronts > cost.min_wavefronts;
  const double factor =
      uses_wavefronts
          ? compute_ratio(cost.wavefronts, cost.min_wavefronts)
          : compute_ratio(cost.get_hardware_sectors(),
                          std::max(cost.min_sectors, cost.requested_bytes / kSectorBytes));
  const std::string badge =
      cost.replays > cost.sectors
          ? std::format("{} turns", format_short_number(
                                        compute_ratio(cost.get_hardware_sectors(), cost.sectors)))
      : factor >= 1.1   ? std::format("{}× {}", format_short_number(factor),
                                      uses_wavefronts ? "waves" : "sectors")
      : uses_wavefronts ? "no conflict"
                        : "coalesced";
  std::string detail = format_count(cost.requests, "request");
  if (cost.sectors > 0)
    detail += std::format(", {} (the fewest possible: {})",
                          format_count(cost.get_hardware_sectors(), "sector"),
                          format_integer(cost.min_sectors));
  if (cost.wavefronts > 0)
    detail +=
        std::format(", {} (the fewest possible: {})", format_count(cost.wavefronts, "wavefront"),
                    format_integer(cost.min_wavefronts));
  return {(exact ? "" : "≈ ") + badge, factor >= 1.1 ? theme.warn : theme.good,
          exact ? "In the whole launch, emulated" : "In the whole launch, estimated", detail + "."};
}

}  // namespace

std::map<int, LineAnnotation> collect_line_annotations(const Ui& ui) {
  std::map<int, LineAnnotation> annotations;
  const AnalysisSnapshot* snapshot = ui.experiment.analysis.get_current_snapshot();
  if (snapshot != nullptr && snapshot->totals && !ui.session.player.is_question_pending()) {
    for (const auto& [line, cost] : sum_costs_by_line(*snapshot->prepared, *snapshot->totals))
      annotations[line] = make_cost_annotation(ui.theme, cost, snapshot->totals->exact);
    for (const Finding& finding : snapshot->findings) {
      if (finding.line == 0) continue;
      LineAnnotation& annotation = annotations[finding.line];
      if (finding.severity == Severity::fault)
        annotation = {"fault", ui.theme.fault, finding.headline, finding.cause};
      if (finding.kind == FindingKind::count_may_differ)
        annotation = {annotation.badge + " ±", annotation.color, finding.headline, finding.cause};
      if (finding.kind == FindingKind::pointer_chase && annotation.color == ui.theme.good) {
        const auto& requests = snapshot->trace->warps[0].requests;
        i64 max_hops = 1;
        for (const Request& request : requests)
          max_hops = std::max(
              max_hops, snapshot->prepared->get_program().sites[request.site].line == finding.line
                            ? request.dependency_depth
                            : 0);
        annotation = {max_hops > 3 ? "a chain" : format_count(max_hops, "hop"), ui.theme.pointer,
                      finding.headline, annotation.detail};
      }
    }
  }
  for (const Diagnostic& diagnostic : ui.experiment.get_diagnostics())
    annotations[diagnostic.line] = {"error", ui.theme.fault,
                                    std::format("Line {}", diagnostic.line), diagnostic.message};
  std::erase_if(annotations, [](const auto& entry) { return entry.second.badge.empty(); });
  add_program_annotations(ui, annotations);
  return annotations;
}

void draw_badge(Canvas& canvas, Rect row, const LineAnnotation& annotation, float size,
                const std::function<float(int)>& get_free_width) {
  const TextStyle style{annotation.color, size, Font::bold, Align::right};
  const std::string number = annotation.badge.substr(
      0, annotation.badge.contains("×") ? annotation.badge.find("×") + std::string_view("×").size()
                                        : 0);
  const std::pair<int, std::string> candidates[] = {{0, annotation.badge},
                                                    {-1, annotation.badge + " ↓"},
                                                    {1, annotation.badge + " ↑"},
                                                    {0, number}};
  for (const auto& [line_offset, text] : candidates) {
    if (text.empty() || canvas.measure_text(text, style) > get_free_width(line_offset)) continue;
    canvas.draw_text({row.get_right() - 5, row.get_centre().y + to_float(line_offset) * row.h},
                     text, style);
    return;
  }
  canvas.fill_rect({row.get_right() - 5, row.y + 1, 4, row.h - 2}, annotation.color, 2);
}

}  // namespace wg
