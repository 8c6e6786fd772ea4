// Encodes frames as MP4 or GIF with ffmpeg.
#pragma once

#include <span>

#include "platform/child_process.hpp"
#include "platform/files.hpp"

namespace wg {

class VideoEncoder {
 public:
  VideoEncoder(bool is_gif, int width_px, int height_px);

  // The frame rate is variable, so a long still costs one frame for each second.
  void add_frame(std::span<const u8> rgb, double duration_s);
  std::string finish_encoding();  // returns the file's bytes

  [[nodiscard]] double get_time_s() const {
    return static_cast<double>(tick_count_) / kTicksPerSecond;
  }
  [[nodiscard]] double get_motion_frame_s() const { return is_gif_ ? 1.0 / 15 : 1.0 / 30; }

 private:
  static constexpr int kTicksPerSecond = 30;

  void write_input(std::string_view bytes);
  void wait_for_exit();  // throws ffmpeg's error message, if any

  bool is_gif_;
  i64 tick_count_ = 0;
  TemporaryDirectory temp_directory_;
  ChildProcess ffmpeg_;
};

}  // namespace wg
