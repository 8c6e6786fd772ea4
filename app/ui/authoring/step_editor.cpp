// One step of the draft: its thumbnail, its text, and the buttons that reopen, replace and extend
// it.
#include "draw/canvas/thumbnail_canvas.hpp"
#include "lesson/placeholder_check.hpp"
#include "session/authoring/step_previews.hpp"
#include "ui/authoring/draft_editor.hpp"

namespace wg {
namespace {

constexpr float kThumbnailScale = 0.3F;

void draw_thumbnail(Ui& ui, Rect area, const LessonStep& step) {
  ui.canvas.fill_rect(area, ui.theme.recessed, 5);
  const Result<AnalysisSnapshot>* snapshot = ui.session.step_previews->find_snapshot(step);
  if (snapshot == nullptr || !*snapshot) {
    ui.canvas.draw_label(area, snapshot == nullptr ? "…" : "no picture",
                         {ui.theme.dim, 13, Font::plain, Align::centre});
    return;
  }
  area = area.shrink_by(4, 4);
  ThumbnailCanvas canvas(ui.canvas, {area.x, area.y}, kThumbnailScale);
  HoverState no_hover{.position = {-1e6F, -1e6F}};
  const Scene scene{canvas, ui.theme, **snapshot, no_hover};
  const Rect view_area{0, 0, area.w / kThumbnailScale, area.h / kThumbnailScale};
  canvas.push_clip(view_area);
  if (step.highlight == "threads") {
    draw_threads(scene, view_area);
  } else if (step.highlight == "warp" || step.highlight == "banks") {
    draw_warp_view(scene, view_area);
  } else if (const int array = find_main_array(scene.snapshot); array >= 0) {
    draw_array(scene, view_area, array, {}, Colouring::none);
  }
  canvas.pop_clip();
}

void draw_highlight_dropdown(Ui& ui, Rect area, std::size_t index) {
  Session& session = ui.session;
  const std::string& highlight = session.draft.lesson.steps[index].highlight;
  const auto list_items = [&] {
    std::vector<MenuItem> items{
        {"nothing", [&session, index] { session.draft.lesson.steps[index].highlight.clear(); }}};
    for (const std::string_view target : kHighlightTargets)
      items.push_back(
          {std::string(target),
           [&session, index, target] { session.draft.lesson.steps[index].highlight = target; },
           highlight == target});
    return items;
  };
  ui.draw_dropdown(make_step_control_id(index, "part"), area,
                   highlight.empty() ? "Point at" : highlight, list_items, 13);
}

void reopen_step(Session& session, const LessonStep& step) {
  session.player.close_lesson();
  session.open_saved({.setup = step.setup, .view = step.view});
}

void draw_step_actions(Ui& ui, Rect strip, std::size_t index) {
  Session& session = ui.session;
  LessonStep& step = session.draft.lesson.steps[index];
  const auto draw_action = [&](const char* id, const char* label, const char* description) {
    const Rect box = ui.cut_button_rect(strip, label, false, 12);
    ui.show_tooltip(box, label, description);
    return ui.draw_button(make_step_control_id(index, id), box, label, ButtonStyle::plain, 12);
  };
  if (draw_action("open", "Reopen", "Shows this step's screen under Explore."))
    reopen_step(session, step);
  if (draw_action("replace", "Replace", "Gives this step the screen that Explore shows now.")) {
    session.draft.back_up_step(index);
    step.setup = session.experiment.get_setup();
    step.view = session.make_saved_state().view;
  }
  if (!step.prediction &&
      draw_action("add question", "+ Prediction", "A question that is asked before this step."))
    step.prediction = Question{.choices = {"", ""}};
  if (!step.challenge &&
      draw_action("add challenge", "+ Challenge",
                  "Students edit this step's kernel. The kernel that Explore shows now becomes the "
                  "solution, so reopen the step and solve it first."))
    step.challenge = Challenge{.condition = "global.sectors <= global.fewest_sectors",
                               .solution = session.experiment.get_setup()};
}

void draw_step_warnings(Ui& ui, Rect& list, const LessonStep& step) {
  const Result<AnalysisSnapshot>* snapshot = ui.session.step_previews->find_snapshot(step);
  if (snapshot == nullptr) return;
  if (!*snapshot) {
    draw_form_message(ui, list, snapshot->error().message, ui.theme.warn);
    return;
  }
  for (const UnknownName& unknown : find_unknown_placeholders(step, *(*snapshot)->prepared))
    draw_form_message(ui, list, unknown.format_message(), ui.theme.warn);
}

}  // namespace

bool draw_step_editor(Ui& ui, Rect& list, Rect viewport, std::size_t index) {
  std::vector<LessonStep>& steps = ui.session.draft.lesson.steps;
  LessonStep& step = steps[index];
  const auto make_id = [&](std::string_view control) {
    return make_step_control_id(index, control);
  };
  Rect row = list.cut_top(25, 3);
  ui.canvas.draw_label(row.cut_left(20), std::to_string(index + 1),
                       {ui.theme.accent, 14, Font::bold});
  const bool should_remove = ui.draw_button(make_id("remove"), row.cut_right(25, 3), "×");
  const bool should_move_down =
      ui.draw_button(make_id("down"), row.cut_right(25, 3), "↓") && index + 1 < steps.size();
  const bool should_move_up = ui.draw_button(make_id("up"), row.cut_right(25, 3), "↑") && index > 0;
  draw_highlight_dropdown(ui, row.cut_right(92, 3), index);
  if (const auto input =
          ui.draw_text_field(make_id("title"), row, step.title, {.hint = "Title", .is_live = true}))
    step.title = *input;

  Rect body = list.cut_top(96, 4);
  const Rect thumbnail = body.cut_left(160, 4);
  if (thumbnail.get_bottom() > viewport.y && thumbnail.y < viewport.get_bottom())
    draw_thumbnail(ui, thumbnail, step);
  if (ui.consume_click(thumbnail)) reopen_step(ui.session, step);
  draw_step_actions(ui, body.cut_bottom(23, 3), index);
  const FieldOptions text_options{
      .hint = "Two or three sentences. {load.sectors} and {time} are filled in.",
      .is_live = true,
      .is_multiline = true};
  if (const auto input = ui.draw_text_field(make_id("words"), body, step.text, text_options))
    step.text = *input;
  if (step.prediction) draw_question_form(ui, list, index);
  if (step.challenge) draw_challenge_form(ui, list, index);
  draw_step_warnings(ui, list, step);
  ui.canvas.fill_rect(list.cut_top(15).shrink_by(0, 7), ui.theme.control);

  if (should_move_up || should_move_down)
    std::swap(step, steps[should_move_up ? index - 1 : index + 1]);
  if (should_remove) ui.session.draft.remove_step(index);
  return !should_move_up && !should_move_down && !should_remove;
}

}  // namespace wg
