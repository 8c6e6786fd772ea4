// The cost, fault and error badges on the editor's lines.
#pragma once

#include "ui/panels/panels.hpp"

namespace wg {

struct LineAnnotation {
  std::string badge;
  Color color;
  std::string title;
  std::string detail;
};

// Keyed by line number.
std::map<int, LineAnnotation> collect_line_annotations(const Ui& ui);

// A badge that would cover code moves to the line above or below, or else is shortened to its
// number. `get_free_width` takes a line offset from `row`: -1, 0 or 1.
void draw_badge(Canvas& canvas, Rect row, const LineAnnotation& annotation, float size,
                const std::function<float(int)>& get_free_width);

}  // namespace wg
