// The lessons page: the built-in course, and the editor for a custom lesson.
#include "ui/authoring/draft_editor.hpp"

namespace wg {
namespace {

void draw_lesson_tile(Ui& ui, Rect area, const Lesson& lesson, const std::string& number) {
  LessonPlayer& player = ui.session.player;
  const LessonProgress progress =
      player.progress.contains(lesson.id) ? player.progress.at(lesson.id) : LessonProgress{};
  const bool is_in_progress = !progress.passed && progress.step > 0;
  if (ui.draw_button("lesson " + lesson.id, area, ""))
    player.start_lesson(lesson, is_in_progress ? progress.step : 0, true);
  area = area.shrink_by(10, 6);
  ui.canvas.draw_label(area.cut_left(28, 4), number,
                       {ui.theme.accent, 18, Font::bold, Align::centre});
  Rect title = area.cut_top(22);
  const std::string state =
      progress.passed  ? "passed"
      : is_in_progress ? std::format("step {} of {}", progress.step + 1, lesson.steps.size())
                       : "";
  title.cut_right(ui.canvas.draw_label(title, state,
                                       {progress.passed ? ui.theme.good : ui.theme.dim, 12,
                                        Font::plain, Align::right}),
                  6);
  ui.canvas.draw_label(title, lesson.title, {ui.theme.text, 15, Font::bold});
  ui.canvas.draw_paragraph(area, lesson.description, {ui.theme.dim, 13});
}

}  // namespace

void draw_lessons_page(Ui& ui, Rect area) {
  const float draft_width = ui.session.draft.lesson.steps.empty() ? 400 : 600;
  draw_draft_editor(ui, ui.draw_panel(area.cut_right(std::min(draft_width, area.w / 2), 6)));
  area = ui.draw_panel(area);
  ui.draw_heading(area.cut_top(26), "THE COURSE");
  const std::vector<Lesson>& lessons = get_course_lessons();
  const i64 row_count = ceil_div(std::ssize(lessons) + 1, 2);
  ui.draw_scroll_area("course", area, [&](Rect& list) {
    const float height = std::max(area.h / to_float(row_count) - 6, 66.F);
    const Rect grid_area = list.cut_top(to_float(row_count) * (height + 6) - 6);
    for (i64 index = 0; index <= std::ssize(lessons); ++index) {
      const Rect tile{grid_area.x + (index >= row_count ? grid_area.w / 2 + 3 : 0),
                      grid_area.y + to_float(index % row_count) * (height + 6), grid_area.w / 2 - 3,
                      height};
      const bool is_class = index == std::ssize(lessons);
      draw_lesson_tile(ui, tile, is_class ? get_class_lesson() : lessons[index],
                       is_class ? "+" : std::to_string(index + 1));
    }
  });
}

}  // namespace wg
