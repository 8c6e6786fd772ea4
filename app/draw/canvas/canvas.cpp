#include "draw/canvas/canvas.hpp"

#include <cmath>

namespace wg {
namespace {

constexpr float kLineHeight = 1.32F;
constexpr float kMinFontScale = 0.8F;  // fraction of the requested size

TextStyle raise_size(TextStyle style, float min_size) {
  style.size = std::max(style.size, min_size);
  return style;
}

}  // namespace

void Canvas::draw_arrow(Point from, Point to, Color color, float width) {
  const float length = std::max(std::hypot(to.x - from.x, to.y - from.y), 0.01F);
  const float head_length = std::min(4 + 2 * width, length);
  const Point head_vector{(to.x - from.x) / length * head_length,
                          (to.y - from.y) / length * head_length};
  const Point base{to.x - head_vector.x, to.y - head_vector.y};
  draw_line(from, base, color, width);
  draw_triangle(to, {base.x - head_vector.y / 2, base.y + head_vector.x / 2},
                {base.x + head_vector.y / 2, base.y - head_vector.x / 2}, color);
}

void Canvas::draw_hatch(Rect area, Color color) {
  if (area.w <= 0 || area.h <= 0) return;
  // x + y is constant along each stripe, as in a hatched cell.
  const float first = std::ceil((area.x + area.y) / kHatchStep - 0.5F) + 0.5F;
  for (int stripe = 0;
       (first + to_float(stripe)) * kHatchStep < area.get_right() + area.get_bottom(); ++stripe) {
    const float sum = (first + to_float(stripe)) * kHatchStep;
    const float left = std::max(area.x, sum - area.get_bottom());
    const float right = std::min(area.get_right(), sum - area.y);
    draw_line({left, sum - left}, {right, sum - right}, color);
  }
}

void Canvas::draw_ellipsis(Point centre, Color color, bool is_vertical, float step) {
  for (const float offset : {-step, 0.F, step}) {
    fill_rect({centre.x + (is_vertical ? 0 : offset) - 0.9F,
               centre.y + (is_vertical ? offset : 0) - 0.9F, 1.8F, 1.8F},
              color, 0.9F);
  }
}

float Canvas::draw_text(Point position, std::string_view text, const TextStyle& requested) {
  const TextStyle style = raise_size(requested, min_text_size_);
  const float width = measure_text(text, style);
  draw_glyphs({position.x - width * to_float(static_cast<int>(style.align)) / 2, position.y}, text,
              style);
  return width;
}

float Canvas::draw_label(Rect area, std::string_view text, TextStyle style) {
  std::string visible_text(text.substr(0, std::min<std::size_t>(text.find('\n'), 400)));
  style = raise_size(style, min_text_size_);
  const float min_size = std::max(style.size * kMinFontScale, min_text_size_);
  // Sizes step by 0.5, which limits the number of rasterized sizes per font.
  while (measure_text(visible_text, style) > area.w && style.size - 0.5F >= min_size)
    style.size -= 0.5F;
  if (measure_text(visible_text, style) > area.w) {
    while (!visible_text.empty() && measure_text(visible_text + "…", style) > area.w) {
      while (visible_text.size() > 1 && (static_cast<u8>(visible_text.back()) & 0xc0) == 0x80)
        visible_text.pop_back();
      visible_text.pop_back();
    }
    if (visible_text.empty()) return 0;
    visible_text += "…";
  }
  return draw_text(
      {area.x + area.w * to_float(static_cast<int>(style.align)) / 2, area.get_centre().y},
      visible_text, style);
}

std::vector<Canvas::Word> Canvas::wrap_text(Rect area, std::string_view text,
                                            const TextStyle& style) const {
  const float height = style.size * kLineHeight;
  const float space_width = measure_text(" ", style);
  std::vector<Word> words;
  Point position{area.x, area.y};
  TextStyle current = style;
  std::size_t word_start = 0;  // index of the current word's first fragment
  while (!text.empty()) {
    const std::size_t length = std::min(text.find_first_of(" \n`"), text.size());
    if (length > 0) {
      const float width = measure_text(text.substr(0, length), current);
      words.push_back(
          {{position.x, position.y, width, height}, text.substr(0, length), current.font});
      position.x += width;
      if (const float start = words[word_start].area.x;
          position.x > area.get_right() && start > area.x) {
        position = {position.x - (start - area.x), position.y + height};
        for (Word& fragment : std::span(words).subspan(word_start))
          fragment.area = {fragment.area.x - (start - area.x), position.y, fragment.area.w, height};
      }
    }
    const char delimiter = length < text.size() ? text[length] : ' ';
    if (delimiter == '`') current.font = current.font == Font::mono ? style.font : Font::mono;
    if (delimiter != '`') word_start = words.size();
    if (delimiter == ' ') position.x += space_width;
    if (delimiter == '\n') position = {area.x, position.y + height};
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return words;
}

float Canvas::measure_wrapped_height(float width, std::string_view text,
                                     const TextStyle& style) const {
  const std::vector<Word> words =
      wrap_text({0, 0, width, 0}, text, raise_size(style, min_text_size_));
  return words.empty() ? 0 : words.back().area.get_bottom();
}

std::vector<Canvas::Word> Canvas::draw_paragraph(Rect area, std::string_view text,
                                                 TextStyle style) {
  style = raise_size(style, min_text_size_);
  const float min_size = std::max(style.size * kMinFontScale, min_text_size_);
  while (measure_wrapped_height(area.w, text, style) > area.h + 1 && style.size - 0.5F >= min_size)
    style.size -= 0.5F;
  std::vector<Word> words = wrap_text(area, text, style);
  std::erase_if(words,
                [&](const Word& word) { return word.area.get_bottom() > area.get_bottom() + 2; });
  for (const Word& word : words) {
    const TextStyle word_style{style.color, style.size, word.font};
    if (word.area.get_right() > area.get_right() + 1) {
      draw_label({word.area.x, word.area.y, area.get_right() - word.area.x, word.area.h}, word.text,
                 word_style);
    } else {
      draw_glyphs({word.area.x, word.area.get_centre().y}, word.text, word_style);
    }
  }
  return words;
}

}  // namespace wg
