// Presenter mode: one view at a time, large enough for the back row, with the step's text, the
// lines of code that matter and the step's own controls. Exported lessons and videos use it too.
#pragma once

#include "ui/panels/panels.hpp"

namespace wg {

// No text is smaller than kMinPresenterTextSize units, which at this zoom is 20 pixels at 720p.
constexpr float kPresenterZoom = 1.7F;
constexpr float kMinPresenterTextSize = 12;

// Whether the screen is drawn by draw_presenter_page.
inline bool uses_presenter_layout(const ViewState& view) {
  return view.presenting && view.page == "explore";
}

void draw_presenter_page(Ui& ui, Rect area);

// A pending question with its picture. It fills the screen outside presenter mode too.
void draw_question_page(Ui& ui, Rect area);

// The step's choices side by side: buttons while the question is pending, and afterwards with the
// right one marked.
void draw_choices(Ui& ui, Rect area, float text_size);

// Cuts the step's number and the buttons that change step from the right of `strip`. Returns the
// number of steps to advance by, which the caller applies once it has drawn the step.
int draw_step_navigation(Ui& ui, Rect& strip);

struct PresenterView {
  std::string_view name;  // as a step's `part` names it
  void (*draw)(Ui&, Rect);
  bool has_code_excerpt = true;
};

// The maximised view if there is one; otherwise the one that the step is about.
const PresenterView& select_presenter_view(const Session& session);

// The source lines that explain the selected request.
class CodeExcerpt {
 public:
  CodeExcerpt(Ui& ui, float text_size);
  [[nodiscard]] float get_height() const;
  void draw_lines(Rect area) const;

 private:
  Ui& ui_;
  float text_size_;
  const Listing* listing_ = nullptr;
  int request_line_ = 0;
  std::vector<int> lines_;
};

}  // namespace wg
