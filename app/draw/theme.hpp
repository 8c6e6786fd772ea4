// Colours by role, from assets/themes.
#pragma once

#include <string>

#include "diagnostics/findings.hpp"
#include "draw/canvas/geometry.hpp"

namespace wg {

struct Theme {
  Color window, panel, recessed, control, control_hovered, selected;
  Color text, dim, faint, accent, on_accent;
  Color good, warn, fault, pointer;
  Color cell, cell_in_block, waste, bar;
  Color keyword, builtin, number;
  Color lane_first, lane_middle, lane_last, on_lane;

  [[nodiscard]] Color sample_gradient(float fraction) const;
  [[nodiscard]] Color get_lane_color(int index) const {
    return sample_gradient(to_float(index) / (kWarpSize - 1));
  }
  [[nodiscard]] Color get_category_color(i64 index) const;  // adjacent indices differ in lightness
  [[nodiscard]] Color get_finding_color(const Finding& finding) const;
};

const Theme& find_theme(const std::string& name);  // dark or light

}  // namespace wg
