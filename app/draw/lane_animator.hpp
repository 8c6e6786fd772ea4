// Moves each lane from its previous position on screen to its new one after the picture changes.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "draw/canvas/geometry.hpp"
#include "launch/experiment.hpp"

namespace wg {

class LaneAnimator {
 public:
  static constexpr double kDurationS = 0.8;
  static constexpr int kArrayTrack = 0;
  static constexpr int kWarpTrack = 1;

  // Sets the clock of the next frame. With nullopt, the default, lanes are drawn at their targets.
  void set_time(std::optional<double> time_s) { time_s_ = time_s; }

  // A `picture_key` that differs from the previous frame's starts a transition.
  void begin_frame(u64 picture_key);

  // Returns the rectangle of `lane` in this frame. `track` identifies the view; the lanes of a
  // track that has just appeared start from those of the track that it replaces.
  Rect interpolate_lane(int track, int lane, Rect target);

  // Makes `origin` the start of the next transition of a lane that no view draws in this frame.
  void set_lane_origin(int lane, Rect origin) { drawn_[kArrayTrack][lane] = origin; }

  // Whether a lane of the last frame was not yet at its target.
  [[nodiscard]] bool is_moving() const { return is_moving_; }

 private:
  using Tracks = std::map<int, std::array<std::optional<Rect>, kWarpSize>>;

  std::optional<double> time_s_;
  double start_s_ = 0;
  u64 picture_key_ = 0;
  bool is_moving_ = false;
  Tracks origins_;
  Tracks drawn_;
};

}  // namespace wg
