#include "ui/authoring/draft_editor.hpp"

#include "session/authoring/step_previews.hpp"

namespace wg {
namespace {

void draw_file_buttons(Ui& ui, Rect strip) {
  Session& session = ui.session;
  const auto draw_file_button = [&](const char* id, const char* label) {
    return ui.draw_button(id, ui.cut_button_rect(strip, label), label);
  };
  if (ui.draw_button("add step", ui.cut_button_rect(strip, "Add this screen", false),
                     "Add this screen", ButtonStyle::primary))
    session.add_step_to_draft();
  if (draw_file_button("edit lesson", "Open…")) {
    show_file_dialog(
        session, "Add a lesson file's steps to yours", "", false,
        [&session](const auto& path) { session.draft.append_lesson(load_lesson(path)); });
  }
  const Lesson& draft = session.draft.lesson;
  if (draft.steps.empty()) return;
  if (std::ranges::any_of(draft.steps,
                          [](const LessonStep& step) { return step.challenge.has_value(); }) &&
      draw_file_button("student copy", "Student's copy…")) {
    show_file_dialog(
        session, "Export a copy without the solutions", "homework.lesson", true,
        [&session](const auto& path) {
          session.export_job.start_export({.output_path = path, .lesson = session.draft.lesson});
        });
  }
  if (draw_file_button("save lesson", "Save…")) {
    show_file_dialog(session, "Save your lesson", "my-lesson.lesson", true,
                     [&session](const auto& path) {
                       save_lesson(session.draft.lesson, path);
                       session.experiment.notice = std::format("Saved {}.", path.string());
                     });
  }
  if (draw_file_button("try lesson", "Try it")) session.player.start_lesson(draft, 0, false);
}

}  // namespace

void draw_form_message(Ui& ui, Rect& list, std::string_view text, Color color) {
  const TextStyle style{color, 13};
  ui.canvas.draw_paragraph(list.cut_top(ui.canvas.measure_wrapped_height(list.w, text, style), 3),
                           text, style);
}

void draw_draft_editor(Ui& ui, Rect area) {
  Session& session = ui.session;
  Lesson& draft = session.draft.lesson;
  ui.draw_heading(area.cut_top(26), "YOUR OWN LESSON");
  if (const auto input = ui.draw_text_field("draft title", area.cut_top(27, 8), draft.title,
                                            {.hint = "Title", .is_live = true}))
    draft.title = *input;
  draw_file_buttons(ui, area.cut_bottom(28, 6));
  if (session.draft.has_removed_step()) {
    constexpr const char* kLabel = "Put back the step as it was";
    Rect undo = area.cut_bottom(25, 4);
    if (ui.draw_button("put back", ui.cut_button_rect(undo, kLabel, false), kLabel))
      session.draft.restore_removed_step();
  }
  if (draft.steps.empty()) {
    ui.canvas.draw_paragraph(
        area,
        "Set up a screen under Explore and press A to add it as a step. Here you write each step's "
        "words, add a prediction or a challenge, and save the file for your students.",
        {ui.theme.dim, 14});
    return;
  }
  if (!session.step_previews)
    session.step_previews =
        std::make_shared<StepPreviews>(session.experiment.pipeline, session.experiment.wake);
  ui.draw_scroll_area("draft", area, [&](Rect& list) {
    for (std::size_t index = 0;
         index < draft.steps.size() && draw_step_editor(ui, list, area, index); ++index) {
    }
  });
  session.step_previews->update_previews(draft.steps);
}

}  // namespace wg
