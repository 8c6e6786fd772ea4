// The headline panel: the main finding, its cause, and the button that applies its fix.
#include "base/text.hpp"
#include "ui/panels/finding_widgets.hpp"
#include "ui/panels/time/time_widgets.hpp"

namespace wg {
namespace {

std::string format_improvement(Ui& ui) {
  const PinnedExperiment& before = *ui.experiment.get_pinned();
  const auto& after = ui.experiment.analysis.get_current_snapshot()->totals;
  if (!before.totals || !after) return "";
  const auto sum_counter = [](const Totals& totals, i64 Cost::* counter) {
    i64 total = 0;
    for (const auto& site : totals.sites) {
      for (const Cost& cost : site) total += cost.*counter;
    }
    return total;
  };
  const auto [time_before, time] = request_time_pair(ui);
  if (time && time_before && !ui.view.times_hidden && are_comparable(*time_before, *time))
    return std::format("{} → {}", format_time_value(*time_before), format_time_value(*time));
  const bool compares_wavefronts =
      sum_counter(*before.totals, &Cost::sectors) == sum_counter(*after, &Cost::sectors);
  const auto counter = compares_wavefronts ? &Cost::wavefronts : &Cost::sectors;
  const double factor =
      compute_ratio(sum_counter(*before.totals, counter), sum_counter(*after, counter));
  return factor <= 1.05 ? ""
                        : std::format("{}× fewer {}", format_short_number(factor),
                                      compares_wavefronts ? "wavefronts" : "sectors");
}

}  // namespace

void apply_suggested_fix(Session& session) {
  const auto fix = session.get_available_fix();
  if (fix && fix->setup.custom) session.dialog = {.kind = Dialog::Kind::fix};
  if (fix && !fix->setup.custom) session.experiment.apply_fix(*fix);
}

void draw_headline_panel(Ui& ui, Rect area) {
  const std::vector<Diagnostic> diagnostics = ui.experiment.get_diagnostics();
  const AnalysisSnapshot* snapshot = ui.experiment.analysis.get_snapshot();
  Finding finding{.severity = Severity::note, .headline = "Compiling…"};
  if (snapshot != nullptr) finding = snapshot->headline;
  if (!diagnostics.empty()) finding = to_finding(diagnostics[0]);
  area = draw_headline_frame(ui, area, finding);

  const auto cut_action_rect = [&](std::string_view label) {
    const Rect column = ui.cut_button_rect(area, label);
    return column.shrink_by(0, (column.h - 28) / 2);
  };
  if (const std::string constant = diagnostics.empty() ? "" : diagnostics[0].missing_constant;
      !constant.empty()) {
    finding.headline = std::format("What is {}?", constant);
    finding.cause =
        std::format("Line {} uses it, but the text does not define it.", diagnostics[0].line);
    if (const auto input = ui.draw_text_field("missing constant", cut_action_rect("type its value"),
                                              "", {.hint = "type its value"})) {
      ui.experiment.edit_experiment(
          [&](Experiment& experiment) { experiment.defines[constant] = *input; }, "");
    }
  } else if (const auto fix = ui.session.get_available_fix()) {
    const bool has_lesson = !get_lesson_button_label(ui, finding).empty();
    Rect column = cut_action_rect(fix->label).shrink_by(0, has_lesson ? -12 : 0);
    if (ui.draw_button("fix", column.cut_top(28, 3), fix->label, ButtonStyle::primary))
      apply_suggested_fix(ui.session);
    draw_lesson_button(ui, "headline lesson", column, finding, ButtonStyle::plain, 12);
  } else if (ui.experiment.is_fix_applied() &&
             ui.experiment.analysis.get_current_snapshot() != nullptr) {
    const std::string improvement = format_improvement(ui);
    Rect column =
        ui.cut_button_rect(area, improvement.size() > 14 ? improvement : "Before and after");
    column = column.shrink_by(0, (column.h - (improvement.empty() ? 26.F : 48.F)) / 2);
    if (ui.draw_button("before and after", column.cut_bottom(26), "Before and after"))
      ui.view.page = "compare";
    ui.canvas.draw_label(column, improvement, {ui.theme.good, 14, Font::bold, Align::centre});
  } else if (const std::string label = get_lesson_button_label(ui, finding); !label.empty()) {
    draw_lesson_button(
        ui, "headline lesson", cut_action_rect(area.w > 900 ? label : "Lesson"), finding,
        finding.severity == Severity::fault ? ButtonStyle::primary : ButtonStyle::plain);
  }
  draw_headline_text(ui, area, finding);
  if (diagnostics.empty() && snapshot != nullptr &&
      ui.experiment.analysis.get_current_snapshot() == nullptr)
    ui.canvas.fill_rect(area, ui.theme.panel.scale_alpha(0.4F));
}

}  // namespace wg
