#include "ui/panels/notice.hpp"

namespace wg {
namespace {

constexpr float kTextSize = 13;
constexpr float kButtonWidth = 62;
constexpr float kPadding = 8;

// The top bar is free between its tabs and the GPU status. Presenter mode has no top bar.
Rect compute_notice_rect(const Ui& ui, Rect screen) {
  constexpr float kWidth = 420;
  const float text_height = ui.canvas.measure_wrapped_height(kWidth - kButtonWidth - 2 * kPadding,
                                                             ui.experiment.notice, {{}, kTextSize});
  const float height = std::clamp(text_height + 2, 28.F, 160.F);
  return {std::max(screen.get_right() - kWidth - (ui.view.presenting ? 8 : 350), 0.F),
          ui.view.presenting ? screen.get_bottom() - height - 8 : std::max(20 - height / 2, 2.F),
          kWidth, height};
}

}  // namespace

void handle_notice_input(Ui& ui, Rect screen) {
  if (ui.experiment.notice.empty()) return;
  Rect area = compute_notice_rect(ui, screen);
  if (ui.handle_press("dismiss", area.cut_right(kButtonWidth))) {
    ui.session.export_job.cancel_export();
    ui.experiment.notice.clear();
  }
  ui.consume_click(area);
}

void draw_notice(Ui& ui, Rect screen) {
  const std::string& text = ui.experiment.notice;
  if (text.empty() || ui.is_export()) return;
  Rect area = compute_notice_rect(ui, screen);
  ui.canvas.fill_rect(area, ui.theme.selected, 7);
  ui.canvas.draw_outline(area, ui.theme.accent.scale_alpha(0.5F), 7, 1);
  const Rect button = area.cut_right(kButtonWidth);
  const bool is_highlighted = ui.is_hovered(button) || ui.has_focus("dismiss");
  ui.canvas.draw_label(
      button, ui.session.export_job.is_busy() ? "Cancel" : "Dismiss",
      {is_highlighted ? ui.theme.text : ui.theme.accent, kTextSize, Font::bold, Align::centre});
  area = area.shrink_by(kPadding, 0);
  const TextStyle style{ui.theme.text, kTextSize};
  const float text_height = ui.canvas.measure_wrapped_height(area.w, text, style);
  ui.canvas.draw_paragraph(area.shrink_by(0, std::max((area.h - text_height) / 2, 0.F)), text,
                           style);
}

}  // namespace wg
