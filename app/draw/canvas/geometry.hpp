// Points, rectangles and colours, in the units of a 1280 × 720 screen.
#pragma once

#include <algorithm>

#include "base/numbers.hpp"

namespace wg {

template <class T>
constexpr float to_float(T number) {
  return static_cast<float>(number);
}

struct Point {
  float x = 0;
  float y = 0;
};

struct Rect {
  float x = 0;
  float y = 0;
  float w = 0;
  float h = 0;

  [[nodiscard]] float get_right() const { return x + w; }
  [[nodiscard]] float get_bottom() const { return y + h; }
  [[nodiscard]] Point get_centre() const { return {x + w / 2, y + h / 2}; }
  [[nodiscard]] bool contains(Point p) const {
    return p.x >= x && p.x < get_right() && p.y >= y && p.y < get_bottom();
  }
  [[nodiscard]] Rect shrink_by(float dx, float dy) const {
    return {x + dx, y + dy, std::max(w - 2 * dx, 0.F), std::max(h - 2 * dy, 0.F)};
  }
  [[nodiscard]] Rect grow_to(float width, float height) const {
    return shrink_by(std::min((w - width) / 2, 0.F), std::min((h - height) / 2, 0.F));
  }

  // Each removes a strip of `size`, plus `gap`, from one edge of this rectangle and returns the
  // strip.
  Rect cut_top(float size, float gap = 0) {
    const Rect strip{x, y, w, std::clamp(size, 0.F, h)};
    *this = {x, y + std::min(strip.h + gap, h), w, std::max(h - strip.h - gap, 0.F)};
    return strip;
  }
  Rect cut_left(float size, float gap = 0) {
    const Rect strip{x, y, std::clamp(size, 0.F, w), h};
    *this = {x + std::min(strip.w + gap, w), y, std::max(w - strip.w - gap, 0.F), h};
    return strip;
  }
  Rect cut_bottom(float size, float gap = 0) {
    size = std::clamp(size, 0.F, h);
    const Rect strip{x, get_bottom() - size, w, size};
    h = std::max(h - size - gap, 0.F);
    return strip;
  }
  Rect cut_right(float size, float gap = 0) {
    size = std::clamp(size, 0.F, w);
    const Rect strip{get_right() - size, y, size, h};
    w = std::max(w - size - gap, 0.F);
    return strip;
  }
};

struct Color {
  u8 r = 0;
  u8 g = 0;
  u8 b = 0;
  u8 a = 255;

  bool operator==(const Color&) const = default;
  [[nodiscard]] Color scale_alpha(float opacity) const {
    return {r, g, b, static_cast<u8>(to_float(a) * opacity)};
  }
  [[nodiscard]] Color blend_with(Color other, float weight) const {
    const auto blend_channel = [&](u8 from, u8 to) {
      return static_cast<u8>(to_float(from) + to_float(to - from) * std::clamp(weight, 0.F, 1.F));
    };
    return {blend_channel(r, other.r), blend_channel(g, other.g), blend_channel(b, other.b), a};
  }
};

}  // namespace wg
