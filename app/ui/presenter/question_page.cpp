// A prediction: the question, the picture without its answer, and the choices.
#include "base/text.hpp"
#include "ui/presenter/presenter.hpp"

namespace wg {
namespace {

constexpr float kQuestionGap = 6;

void draw_answer_mark(Canvas& canvas, Rect area, bool is_right, Color color) {
  const Point centre = area.get_centre();
  const float radius = area.w * 0.36F;
  const auto get_point = [&](float x, float y) {
    return Point{centre.x + x * radius, centre.y + y * radius};
  };
  if (is_right) {
    canvas.draw_polyline(std::array{get_point(-1, 0), get_point(-0.3F, 0.8F), get_point(1, -0.8F)},
                         color, 2.4F);
    return;
  }
  for (const float slope : {-0.8F, 0.8F})
    canvas.draw_line(get_point(-0.8F, -slope), get_point(0.8F, slope), color, 2.4F);
}

// A step with its own source that points at no picture of memory asks about that source.
bool is_about_source(const LessonStep& step) {
  return step.setup.custom && step.host.empty() &&
         !is_one_of(step.highlight, {"array", "warp", "banks", "requests"});
}

void draw_numbered_source(Ui& ui, Rect area, float max_text_size) {
  constexpr float kRowHeightPerEm = 1.26F;
  const Listing& listing = ui.get_listing("question", ui.experiment.get_source());
  const int line_count = listing.get_line_count() - (listing.get_text().ends_with('\n') ? 1 : 0);
  const float size = std::clamp(std::floor(area.h / to_float(line_count) / kRowHeightPerEm),
                                kMinPresenterTextSize, max_text_size);
  const std::string id = std::format("question {}", ui.session.player.get_step()->title);
  ui.draw_scroll_area(id, area, [&](Rect& list) {
    for (int index = 0; index < line_count; ++index) {
      const Rect row = list.cut_top(size * kRowHeightPerEm);
      if (row.get_bottom() < area.y || row.y > area.get_bottom()) continue;
      ui.canvas.draw_text({row.x + 1.4F * size, row.get_centre().y}, std::to_string(index + 1),
                          {ui.theme.faint, size, Font::mono, Align::right});
      listing.draw_line(ui.canvas, ui.theme, {row.x + 2.2F * size, row.get_centre().y}, index,
                        size);
    }
  });
}

// The lanes wait above the array, and move to their addresses when the answer is revealed.
void draw_concealed_picture(Ui& ui, Rect area) {
  const LessonStep& step = *ui.session.player.get_step();
  if (!step.host.empty()) {
    draw_host_memory(ui.canvas, ui.theme, area, std::span(step.host).first(1), 0, {-1, -1});
    return;
  }
  const AnalysisSnapshot* snapshot = ui.experiment.analysis.get_snapshot();
  if (snapshot == nullptr) return;
  HoverState no_hover;  // a tooltip would give the address away
  const Scene scene{ui.canvas, ui.theme, *snapshot, no_hover, &ui.session.animator, true};
  Rect lane_row = area.cut_top(std::clamp(area.h * 0.08F, 20.F, 30.F), 2);
  ui.canvas.draw_label(lane_row.cut_left(54, 8), "lanes",
                       {ui.theme.dim, 13, Font::plain, Align::right});
  const Request all_lanes{.mask = ~u32{0}};
  const auto lanes = scene.draw_lanes(lane_row, &all_lanes);
  for (int lane = 0; lane < kWarpSize; ++lane)
    ui.session.animator.set_lane_origin(lane, lanes[lane]);
  const int named_array = snapshot->get_launch().find_array(ui.view.array);
  if (const int array = named_array >= 0 ? named_array : find_main_array(*snapshot); array >= 0)
    draw_array(scene, area, array, {}, Colouring::none);
}

}  // namespace

void draw_choices(Ui& ui, Rect area, float text_size) {
  LessonPlayer& player = ui.session.player;
  const Question& question = *player.get_step()->prediction;
  const bool is_pending = player.is_question_pending();
  TextStyle style{ui.theme.text, text_size};
  // Each choice gets the width of its text and an equal share of the rest.
  std::vector<std::string> texts;
  float total_width = 0;
  const auto measure_choice = [&](const std::string& text) {
    return ui.canvas.measure_text(text, style) + 3.5F * text_size;
  };
  for (const std::string& choice : question.choices)
    total_width += measure_choice(texts.emplace_back(player.expand_text(choice)));
  const float available_width = area.w - kQuestionGap * to_float(texts.size() - 1);
  const float shrink = std::min(available_width / total_width, 1.F);
  const float share = (available_width - total_width * shrink) / to_float(texts.size());
  for (int index = 0; index < std::ssize(texts); ++index) {
    Rect box = area.cut_left(measure_choice(texts[index]) * shrink + share, kQuestionGap);
    const bool is_right = !is_pending && index == question.answer;
    const bool is_wrong = !is_pending && !is_right && player.answer == index;
    const Color color = is_right     ? ui.theme.good
                        : is_wrong   ? ui.theme.warn
                        : is_pending ? ui.theme.accent
                                     : ui.theme.dim;
    const Color background =
        is_pending && ui.is_hovered(box) ? ui.theme.control_hovered : ui.theme.control;
    ui.canvas.fill_rect(box, background.blend_with(color, is_right ? 0.25F : 0), 6);
    if (is_right || is_wrong) ui.canvas.draw_outline(box.shrink_by(1, 1), color, 6, 2);
    if (is_pending && ui.handle_press(std::format("choice {}", index), box)) player.answer = index;
    box = box.shrink_by(text_size * 0.5F, 1);
    ui.canvas.draw_label(box.cut_left(text_size * 1.2F),
                         std::string(1, static_cast<char>('A' + index % 26)),
                         {color, text_size, Font::bold});
    if (is_right || is_wrong)
      draw_answer_mark(ui.canvas, box.cut_right(text_size), is_right, color);
    style.color = is_pending || is_right ? ui.theme.text : ui.theme.dim;
    const float text_height = ui.canvas.measure_wrapped_height(box.w, texts[index], style);
    if (text_height <= box.h) {
      ui.canvas.draw_paragraph(box.shrink_by(0, (box.h - text_height) / 2), texts[index], style);
    } else {
      ui.canvas.draw_label(box, replace_all(texts[index], "`", ""), style);
    }
  }
}

void draw_question_page(Ui& ui, Rect area) {
  LessonPlayer& player = ui.session.player;
  const float scale = ui.view.presenting ? 1 : 1.4F;
  const std::string question = player.expand_text(player.get_step()->prediction->question);
  const TextStyle style{ui.theme.text, 18 * scale, Font::bold};
  const float corner_width = ui.is_export() ? 50 : ui.view.presenting ? 104 : 170;
  const float line_height = 1.32F * style.size;
  Rect header = area.cut_top(
      std::clamp(ui.canvas.measure_wrapped_height(area.w - corner_width - 38, question, style),
                 2 * line_height, 4 * line_height) +
          16,
      kQuestionGap);
  ui.canvas.fill_rect(header.cut_left(4, 1), ui.theme.accent, 2);
  header = ui.draw_panel(header);
  Rect corner = header.cut_right(corner_width, 8);
  Rect navigation = corner.cut_top(22);
  const int step_delta = draw_step_navigation(ui, navigation);
  const bool should_leave =
      !ui.view.presenting && ui.draw_button("leave lesson", navigation, "Leave", ButtonStyle::flat);
  const float text_height = ui.canvas.measure_wrapped_height(header.w, question, style);
  ui.draw_prose(header.shrink_by(0, std::max((header.h - text_height) / 2, 0.F)), question, style);

  const Rect choices = area.cut_bottom(46 * scale, kQuestionGap);
  if (is_about_source(*player.get_step())) {
    draw_numbered_source(ui, ui.draw_panel(area), 16 * scale);
  } else {
    if (const CodeExcerpt excerpt(ui, 13 * scale);
        excerpt.get_height() > 0 && player.get_step()->host.empty())
      excerpt.draw_lines(ui.draw_panel(area.cut_bottom(excerpt.get_height() + 12, kQuestionGap)));
    ui.canvas.push_clip(area);
    draw_concealed_picture(ui, ui.draw_panel(area));
    ui.canvas.pop_clip();
  }
  draw_choices(ui, choices, 15 * scale);
  if (step_delta != 0) player.advance_step(step_delta);
  if (should_leave) player.close_lesson();
}

}  // namespace wg
