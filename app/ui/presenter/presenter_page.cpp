#include "base/text.hpp"
#include "ui/panels/challenge_controls.hpp"
#include "ui/presenter/presenter.hpp"
#include "ui/program/program_screen.hpp"

namespace wg {
namespace {

constexpr float kGap = 6;
constexpr float kControlHeight = 21;
constexpr float kControlsWidth = 236;
constexpr std::size_t kMaxControlCount = 3;

// The pickers that the step is about: its parameters, and what differs from the previous step.
std::vector<std::string> list_step_pickers(const Session& session) {
  const Setup& setup = session.experiment.get_setup();
  if (setup.custom) return {};
  std::vector<std::string> names;
  for (const CatalogueParameter& parameter : get_catalogue_parameters(setup.selection))
    names.push_back(parameter.name);
  if (!setup.selection.classic.empty()) {
    names.emplace_back("classic");
  } else if (const LessonStep* step = session.player.get_step(); step == nullptr) {
    names.insert(names.end(), {"mapping", "layout"});
  } else {
    const CatalogueSelection& selection = step->setup.selection;
    const CatalogueSelection& previous =
        session.player.get_lesson()
            ->steps[std::max(session.player.get_step_index() - 1, 0)]
            .setup.selection;
    for (const Group group : {Group::mapping, Group::layout, Group::element, Group::operation}) {
      if (selection[group] != previous[group] || (group == Group::mapping && names.empty()))
        names.emplace_back(get_group_name(group));
    }
    if (selection.shape != previous.shape) names.emplace_back("width");
    if (selection.block && (selection.block != previous.block || step->highlight == "threads"))
      names.emplace_back("block");
  }
  names.resize(std::min(names.size(), kMaxControlCount));
  return names;
}

// The code excerpt, and the controls beside it. A view with no excerpt gets one row of controls.
void draw_footer(Ui& ui, Rect& area, bool has_code_excerpt) {
  const std::vector<std::string> pickers = list_step_pickers(ui.session);
  if (!has_code_excerpt) {
    if (pickers.empty() || ui.is_export()) return;
    Rect row = ui.draw_panel(area.cut_bottom(kControlHeight + 12, kGap));
    const float width = row.w / kMaxControlCount - 12;
    for (const std::string& name : pickers) draw_picker_row(ui, row.cut_left(width, 12), name);
    return;
  }
  const CodeExcerpt excerpt(ui, 13);
  Rect footer = area.cut_bottom(kMaxControlCount * (kControlHeight + 2) + 10, kGap);
  if (!pickers.empty()) {
    Rect list = ui.draw_panel(footer.cut_right(kControlsWidth, kGap)).shrink_by(-6, 0);
    list.cut_top((list.h + 2 - to_float(pickers.size()) * (kControlHeight + 2)) / 2);
    for (const std::string& name : pickers)
      draw_picker_row(ui, list.cut_top(kControlHeight, 2), name);
  }
  excerpt.draw_lines(ui.draw_panel(footer));
}

// Returns the number of steps to advance by.
int draw_step_header(Ui& ui, Rect& area) {
  LessonPlayer& player = ui.session.player;
  const LessonStep& step = *player.get_step();
  // The text describes the step's own experiment; after a change, the live finding replaces it.
  const bool is_modified = !step.challenge && ui.experiment.get_setup() != step.setup;
  const AnalysisSnapshot* snapshot = ui.experiment.analysis.get_snapshot();
  const std::vector<Diagnostic> diagnostics = ui.experiment.get_diagnostics();
  const std::string step_text =
      player.expand_text(step.text + (step.challenge ? " " + step.challenge->goal : ""));
  const std::string text = !is_modified           ? step_text
                           : !diagnostics.empty() ? diagnostics[0].message
                           : snapshot != nullptr  ? snapshot->headline.format_message()
                                                  : "";
  // Two or three lines at size 14, in which longer text shrinks; only what is longer still adds
  // lines. A time arrives late, so its line is reserved.
  const bool is_short = !step.text.contains("{time}") && step_text.size() < 160;
  const float text_height = std::clamp(
      ui.canvas.measure_wrapped_height(area.w - 29, step_text, {{}, kMinPresenterTextSize}),
      is_short ? 38.F : 56.F, area.h * 0.4F);
  Rect header = area.cut_top(text_height + 35, kGap);
  ui.canvas.fill_rect(header.cut_left(4, 1), ui.theme.accent, 2);
  header = ui.draw_panel(header).shrink_by(0, -1);
  Rect title = header.cut_top(23, 1);
  const int step_delta = draw_step_navigation(ui, title);
  if (is_modified && ui.draw_button("back to step", ui.cut_button_rect(title, "Reset the step"),
                                    "Reset the step", ButtonStyle::plain, 13)) {
    const std::optional<int> answer = player.answer;  // the question is not asked again
    player.go_to_step(player.get_step_index());
    player.answer = answer;
  }
  ui.canvas.draw_label(title, step.title, {ui.theme.text, 19, Font::bold});
  ui.draw_prose(header, text, {ui.theme.text.blend_with(ui.theme.dim, 0.3F), 14});
  return step_delta;
}

void draw_challenge_strip(Ui& ui, Rect area) {
  area = ui.draw_panel(area).shrink_by(0, -3);
  if (!ui.is_export()) {
    Rect buttons = area.cut_left(164).shrink_by(0, (area.h - 28) / 2);
    draw_challenge_buttons(ui, buttons);
  }
  const ChallengeFeedback feedback = get_challenge_feedback(ui);
  const AnalysisSnapshot* snapshot = ui.experiment.analysis.get_current_snapshot();
  const std::vector<Diagnostic> diagnostics = ui.experiment.get_diagnostics();
  if (!diagnostics.empty()) {
    ui.draw_prose(area, diagnostics[0].message, {ui.theme.fault, 14});
  } else if (!feedback.text.empty()) {
    ui.draw_prose(area, feedback.text, {feedback.color, 14});
  } else if (snapshot != nullptr) {
    ui.canvas.draw_label(area, snapshot->headline.headline,
                         {ui.theme.get_finding_color(snapshot->headline), 17, Font::bold});
  }
}

}  // namespace

int draw_step_navigation(Ui& ui, Rect& strip) {
  const LessonPlayer& player = ui.session.player;
  int step_delta = 0;
  if (!ui.is_export()) {
    if (ui.draw_step_button("next step", strip.cut_right(24, 2), true)) step_delta = 1;
    if (ui.draw_step_button("previous step", strip.cut_right(24, 6), false)) step_delta = -1;
  }
  ui.canvas.draw_label(
      strip.cut_right(48, 6),
      std::format("{} / {}", player.get_step_index() + 1, player.get_lesson()->steps.size()),
      {ui.theme.dim, 13, Font::plain, Align::right});
  return step_delta;
}

void draw_presenter_page(Ui& ui, Rect area) {
  LessonPlayer& player = ui.session.player;
  int step_delta = 0;
  if (player.get_step() == nullptr) {
    (ui.experiment.get_program().is_active() ? draw_program_headline : draw_headline_panel)(
        ui, area.cut_top(72, kGap));
  } else {
    step_delta = draw_step_header(ui, area);
  }
  const LessonStep* step = player.get_step();
  if (step != nullptr && step->prediction) draw_choices(ui, area.cut_top(25, kGap), 13);
  const PresenterView& view = select_presenter_view(ui.session);
  if (step != nullptr && step->challenge) {
    draw_challenge_strip(ui, area.cut_bottom(56, kGap));
  } else if (view.name != "host") {
    draw_footer(ui, area, view.has_code_excerpt);
  }
  ui.canvas.push_clip(area);
  view.draw(ui, area);
  ui.canvas.pop_clip();
  if (view.has_code_excerpt) dim_stale_view(ui, area);
  if (step_delta != 0) player.advance_step(step_delta);
}

}  // namespace wg
