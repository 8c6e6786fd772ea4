#include "draw/lane_animator.hpp"

#include <cmath>
#include <utility>

namespace wg {
namespace {

// Lanes start one after another over this fraction of the transition, so that each can be followed.
constexpr double kStaggerFraction = 0.35;

}  // namespace

void LaneAnimator::begin_frame(u64 picture_key) {
  if (std::exchange(picture_key_, picture_key) != picture_key) {
    origins_ = drawn_;
    start_s_ = time_s_.value_or(0);
  }
  drawn_.clear();
  is_moving_ = false;
}

Rect LaneAnimator::interpolate_lane(int track, int lane, Rect target) {
  std::optional<Rect>& drawn = drawn_[track][lane] = target;
  if (!time_s_ || origins_.empty()) return target;
  const std::optional<Rect>& origin =
      (origins_.contains(track) ? origins_.at(track) : origins_.begin()->second)[lane];
  const double progress =
      ((*time_s_ - start_s_) / kDurationS - kStaggerFraction * lane / (kWarpSize - 1)) /
      (1 - kStaggerFraction);
  if (!origin || progress >= 1 ||
      std::abs(origin->x - target.x) + std::abs(origin->y - target.y) < 0.5F)
    return target;
  is_moving_ = true;
  const float linear = to_float(std::max(progress, 0.0));
  const float eased = linear * linear * (3 - 2 * linear);
  drawn = Rect{std::lerp(origin->x, target.x, eased), std::lerp(origin->y, target.y, eased),
               std::lerp(origin->w, target.w, eased), std::lerp(origin->h, target.h, eased)};
  return *drawn;
}

}  // namespace wg
