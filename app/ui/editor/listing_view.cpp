#include "ui/editor/listing_view.hpp"

#include <cmath>

#include "draw/canvas/fonts.hpp"

namespace wg {

float fit_line_height(Rect area, float columns, int lines) {
  constexpr float kGlyphAdvance = 0.6F;  // of the monospace font, in ems
  const float by_width =
      area.w / (std::clamp(columns, 44.F, 66.F) * kGlyphAdvance) * kMonoLinePerEm;
  return std::floor(
      std::clamp(std::min(by_width, std::max(area.h / to_float(lines), 14.F)), 12.F, 26.F));
}

void draw_listing(Ui& ui, const std::string& id, Rect area, const Listing& listing,
                  const std::vector<bool>& marked, Color mark) {
  const float height = fit_line_height(area, listing.get_column_count(), listing.get_line_count());
  const auto first = std::ranges::find(marked, true);
  if (first != marked.end())
    ui.state.scroll_offsets.try_emplace(id, to_float(first - marked.begin() - 2) * height);
  ui.draw_scroll_area(id, area, [&](Rect& list) {
    for (int index = 0; index < listing.get_line_count(); ++index) {
      const Rect row = list.cut_top(height);
      if (row.get_bottom() < area.y || row.y > area.get_bottom()) continue;
      if (index < std::ssize(marked) && marked[index])
        ui.canvas.fill_rect(row.shrink_by(-4, 0), mark.scale_alpha(0.22F));
      listing.draw_line(ui.canvas, ui.theme, {row.x, row.get_centre().y}, index,
                        height / kMonoLinePerEm);
    }
  });
}

}  // namespace wg
