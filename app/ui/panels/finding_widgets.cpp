#include "ui/panels/finding_widgets.hpp"

namespace wg {
namespace {

const Lesson* find_linked_lesson(const Finding& finding) {
  const std::string id = find_lesson_link(finding).lesson_id;
  if (id.empty()) return nullptr;
  const auto lesson = std::ranges::find(get_course_lessons(), id, &Lesson::id);
  return lesson != get_course_lessons().end() ? &*lesson : nullptr;
}

}  // namespace

Finding to_finding(const Diagnostic& diagnostic) {
  const std::string subject =
      diagnostic.line > 0 ? std::format("Line {} ", diagnostic.line) : "This ";
  return {.kind = FindingKind::error,
          .severity = Severity::fault,
          .headline = diagnostic.kind == ErrorKind::compile_error ? subject + "does not compile"
                      : diagnostic.kind == ErrorKind::unsupported ? subject + "cannot be emulated"
                                                                  : "This cannot be run",
          .cause = diagnostic.message,
          .lesson = find_lesson_link(diagnostic).lesson_id};
}

Rect draw_headline_frame(Ui& ui, Rect area, const Finding& finding) {
  ui.canvas.fill_rect(area.cut_left(4, 1), ui.theme.get_finding_color(finding), 2);
  return ui.draw_panel(area).shrink_by(2, -2);
}

void draw_headline_text(Ui& ui, Rect area, const Finding& finding) {
  const float size = area.h > 60 ? 20 : 18;
  TextStyle style{ui.theme.text, size, Font::bold};
  while (style.size > 16 && ui.canvas.measure_text(finding.headline, style) > area.w)
    style.size -= 1;
  ui.canvas.draw_label(area.cut_top(size * 1.4F), finding.headline, style);
  ui.draw_prose(area, finding.cause, {ui.theme.dim, 14});
}

std::string get_lesson_button_label(const Ui& ui, const Finding& finding) {
  const Lesson* lesson =
      ui.session.player.get_lesson() == nullptr ? find_linked_lesson(finding) : nullptr;
  return lesson != nullptr ? "Lesson: " + lesson->title : "";
}

void draw_lesson_button(Ui& ui, const std::string& id, Rect area, const Finding& finding,
                        ButtonStyle style, float size) {
  const std::string full_label = get_lesson_button_label(ui, finding);
  if (full_label.empty()) return;
  const Lesson& lesson = *find_linked_lesson(finding);
  const bool has_room = ui.canvas.measure_text(full_label, {{}, size}) + 8 < area.w;
  ui.show_tooltip(area, full_label, lesson.description + " Leaving it brings you back here.");
  if (ui.draw_button(id, area, has_room ? full_label : "Lesson", style, size))
    ui.session.player.visit_lesson(lesson, find_lesson_link(finding).step - 1);
}

bool draw_finding_card(Ui& ui, Rect& list, const Finding& finding, i64 index, bool is_pressable) {
  constexpr float kLinkHeight = 22;
  const std::string title = finding.line > 0
                                ? std::format("Line {}: {}", finding.line, finding.headline)
                                : finding.headline;
  const std::string link_label = get_lesson_button_label(ui, finding);
  const TextStyle bold{ui.theme.text, 14, Font::bold};
  const TextStyle plain{ui.theme.dim, 13};
  const float title_height = ui.canvas.measure_wrapped_height(list.w - 12, title, bold);
  const float text_height =
      title_height + ui.canvas.measure_wrapped_height(list.w - 12, finding.cause, plain);
  Rect card = list.cut_top(text_height + (link_label.empty() ? 0 : kLinkHeight + 3), 10);
  ui.canvas.fill_rect(card.cut_left(3, 9), ui.theme.get_finding_color(finding), 1.5F);
  Rect text_area = card.cut_top(text_height, 3);
  const bool is_pressed =
      is_pressable && ui.handle_press(std::format("finding {}", index), text_area);
  ui.canvas.draw_paragraph(text_area.cut_top(title_height), title, bold);
  ui.draw_prose(text_area, finding.cause, plain);
  draw_lesson_button(ui, std::format("finding lesson {}", index),
                     ui.cut_button_rect(card, link_label, false, 12), finding, ButtonStyle::plain,
                     12);
  return is_pressed;
}

}  // namespace wg
