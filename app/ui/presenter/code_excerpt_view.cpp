#include "lesson/code_excerpt.hpp"
#include "ui/editor/editor_view.hpp"
#include "ui/editor/line_annotations.hpp"
#include "ui/presenter/presenter.hpp"

namespace wg {
namespace {

constexpr int kMaxExcerptLines = 4;
constexpr float kLineHeightPerEm = 1.3F;

}  // namespace

// The excerpt belongs to the displayed snapshot, so that it stays while the next one is computed.
CodeExcerpt::CodeExcerpt(Ui& ui, float text_size) : ui_(ui), text_size_(text_size) {
  const AnalysisSnapshot* snapshot = ui.experiment.analysis.get_snapshot();
  request_line_ = find_request_line(snapshot);
  if (request_line_ < 1) return;
  listing_ = &ui.get_listing("excerpt", snapshot->prepared->experiment.source);
  lines_ = select_excerpt_lines(listing_->get_text(), request_line_, kMaxExcerptLines);
  std::erase_if(lines_, [&](int line) { return line > listing_->get_line_count(); });
}

float CodeExcerpt::get_height() const {
  return to_float(lines_.size()) * text_size_ * kLineHeightPerEm;
}

void CodeExcerpt::draw_lines(Rect area) const {
  Canvas& canvas = ui_.canvas;
  const TextStyle style{ui_.theme.faint, text_size_, Font::mono, Align::right};
  std::size_t indentation = std::string_view::npos;
  for (const int line : lines_)
    indentation = std::min(indentation, listing_->get_line(line - 1).find_first_not_of(" \t"));
  const std::map<int, LineAnnotation> annotations = collect_line_annotations(ui_);
  area = area.shrink_by(0, std::max((area.h - get_height()) / 2, 0.F));
  canvas.push_clip(area.shrink_by(-6, -2));
  for (const int line : lines_) {
    Rect row = area.cut_top(text_size_ * kLineHeightPerEm);
    if (line == request_line_) canvas.fill_rect(row.shrink_by(-6, 0), ui_.theme.selected, 3);
    const Rect gutter =
        row.cut_left(canvas.measure_text(std::to_string(lines_.back()), style), text_size_ * 0.8F);
    canvas.draw_text({gutter.get_right(), row.get_centre().y}, std::to_string(line), style);
    const std::string_view text = listing_->get_line(line - 1);
    const float x = row.x - canvas.measure_text(text.substr(0, indentation), style);
    listing_->draw_line(canvas, ui_.theme, {x, row.get_centre().y}, line - 1, text_size_);
    if (line != request_line_ || !annotations.contains(line)) continue;
    draw_badge(canvas, row, annotations.at(line), text_size_, [&](int line_offset) {
      return line_offset != 0 ? 0 : row.get_right() - x - canvas.measure_text(text, style) - 12;
    });
  }
  canvas.pop_clip();
}

}  // namespace wg
