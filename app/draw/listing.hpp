// CUDA source with syntax highlighting.
#pragma once

#include "draw/canvas/canvas.hpp"
#include "draw/theme.hpp"

namespace wg {

// Tokenized once and drawn line by line in the monospace font.
class Listing {
 public:
  explicit Listing(std::string text);
  [[nodiscard]] const std::string& get_text() const { return text_; }
  [[nodiscard]] int get_line_count() const { return static_cast<int>(lines_.size()); }
  [[nodiscard]] std::string_view get_line(int index) const;
  [[nodiscard]] float get_column_count() const { return to_float(column_count_); }
  void draw_line(Canvas& canvas, const Theme& theme, Point left_middle, int index,
                 float size) const;

 private:
  struct Span {
    std::size_t first = 0;
    std::size_t length = 0;
    Color Theme::* role = nullptr;
  };
  struct Line {
    std::size_t first = 0;
    std::size_t length = 0;
    std::vector<Span> spans;
  };
  std::string text_;
  std::vector<Line> lines_;
  std::size_t column_count_ = 0;
};

}  // namespace wg
