// The embedded fonts, their metrics and their glyph outlines.
#pragma once

#include <memory>

#include "draw/canvas/canvas.hpp"

namespace wg {

// ImGui specifies a font size by line height; TextStyle uses the em size.
constexpr float kPlainLinePerEm = 1.3F;
constexpr float kMonoLinePerEm = 1.257F;

std::string_view get_font_data(Font font);

// Rounded to an integer, since ImGui would otherwise scale the nearest integer size and blur it.
float compute_line_height(const TextStyle& style);

// Lengths are in ems, with y downwards from the baseline.
class GlyphOutlines {
 public:
  static const GlyphOutlines& get_instance(Font font);

  [[nodiscard]] std::string format_svg_path(int code_point) const;  // SVG path data
  [[nodiscard]] float get_line_height_per_em() const { return ascent_ - descent_; }
  [[nodiscard]] float get_baseline_offset() const { return (ascent_ + descent_) / 2; }

 private:
  struct Face;
  explicit GlyphOutlines(Font font);

  std::shared_ptr<Face> face_;
  float ascent_ = 0;
  float descent_ = 0;
};

}  // namespace wg
