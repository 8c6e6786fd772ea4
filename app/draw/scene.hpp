// The inputs shared by all visualizations, and the hover state.
#pragma once

#include "diagnostics/snapshot_queries.hpp"
#include "draw/canvas/canvas.hpp"
#include "draw/lane_animator.hpp"
#include "draw/theme.hpp"

namespace wg {

// Views highlight `lane`, and store the hovered lane in `next_lane` for the next frame.
struct HoverState {
  Point position{-1, -1};
  int lane = -1;
  int next_lane = -1;
  std::vector<std::string> tooltip;  // its first line is a title
  Color tooltip_color;
  bool is_tooltip_prose = false;
};

struct Scene {
  Canvas& canvas;
  const Theme& theme;
  const AnalysisSnapshot& snapshot;
  HoverState& hover;
  LaneAnimator* animator = nullptr;
  bool conceals_request = false;  // a pending question asks where the lanes go

  // Returns where `lane` is on its way to `target`; see LaneAnimator::interpolate_lane.
  [[nodiscard]] Rect animate_lane(int track, int lane, Rect target) const {
    return animator != nullptr ? animator->interpolate_lane(track, lane, target) : target;
  }

  [[nodiscard]] const Launch& get_launch() const { return snapshot.get_launch(); }
  [[nodiscard]] const Program& get_program() const { return snapshot.prepared->get_program(); }
  [[nodiscard]] const Site& get_site(const Request& request) const {
    return get_program().sites[request.site];
  }
  [[nodiscard]] ArrayLocation get_location(const Request& request, int lane) const {
    return locate_address(get_launch(), request.addresses[lane]);
  }
  [[nodiscard]] Color get_lane_color(const Request& request, int lane) const;

  // If the pointer is in `area`, highlights `lane` and shows its address calculation in a tooltip.
  void handle_lane_hover(Rect area, const Request* request, int lane) const;

  // Draws the 32 lanes across `area` and returns each one's box.
  [[nodiscard]] std::array<Rect, kWarpSize> draw_lanes(Rect area, const Request* request) const;
  void draw_connector(Rect lane_box, Point to, int lane, Color color, float opacity) const;

  enum class LegendKey : u8 { lanes, waste, padding, pointer, fault, block };
  void draw_legend(Rect area, const std::vector<LegendKey>& keys) const;
};

}  // namespace wg
