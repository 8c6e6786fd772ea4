#include "ui/backend/video_encoder.hpp"

#include <cmath>
#include <fstream>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wg {
namespace {

// Frames are piped in IVF, the simplest container that gives each one a timestamp.
struct IvfHeader {
  std::array<char, 4> signature{'D', 'K', 'I', 'F'};
  u16 version = 0;
  u16 header_bytes = 32;
  std::array<char, 4> pixel_format{'R', 'G', 'B', 24};
  u16 width_px = 0;
  u16 height_px = 0;
  u32 ticks_per_second = 0;
  std::array<u32, 3> time_scale_and_frame_count{1, 0, 0};
};

struct [[gnu::packed]] IvfFrameHeader {
  u32 frame_bytes = 0;
  i64 tick = 0;
};

template <class Header>
std::string_view view_bytes(const Header& header) {
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

}  // namespace

VideoEncoder::VideoEncoder(bool is_gif, int width_px, int height_px) : is_gif_(is_gif) {
  if (!is_gif && (width_px % 2 != 0 || height_px % 2 != 0))
    throw_invalid_input("an MP4 needs an even width and height");
  // ffmpeg's default is BT.601 with no tags, which players decode as BT.709 at HD sizes.
  std::vector<std::string> command = split_string(
      std::format(
          "ffmpeg -v error -xerror -f ivf -c:v rawvideo -i - -fps_mode passthrough -enc_time_base "
          "demux {}",
          is_gif
              ? "-vf "
                "mpdecimate=hi=0:lo=0:frac=0,split[a][b];[a]palettegen[p];[b][p]"
                "paletteuse=dither=none -final_delay 300 -f gif"
              : "-vf scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd,format=yuv420p,"
                "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv "
                "-c:v libx264 -preset veryfast -tune animation -bf 0 -g 60 -crf 18 -movflags "
                "+faststart+write_colr -f mp4"),
      ' ');
  command.push_back(temp_directory_.get_path() / "video");
  if (ffmpeg_.start_command(command, {}))
    throw_invalid_input(
        "video needs ffmpeg on the PATH; install it (./run does), or export PNG or SVG");
  write_input(view_bytes(IvfHeader{.width_px = static_cast<u16>(width_px),
                                   .height_px = static_cast<u16>(height_px),
                                   .ticks_per_second = kTicksPerSecond}));
}

void VideoEncoder::wait_for_exit() {
  ffmpeg_.close_stdin();
  const std::string error_output = ffmpeg_.drain_stderr();
  if (ffmpeg_.wait_for_exit() == 0 && error_output.empty()) return;
  throw_invalid_input("ffmpeg failed in {}: {:.500}", temp_directory_.get_path().string(),
                      trim_whitespace(error_output.substr(0, error_output.find('\n'))));
}

void VideoEncoder::write_input(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written_bytes = ffmpeg_.write_stdin(bytes);
    if (!written_bytes) {
      wait_for_exit();
      throw_invalid_input("ffmpeg stopped before the last frame");
    }
    bytes.remove_prefix(*written_bytes);
  }
}

void VideoEncoder::add_frame(std::span<const u8> rgb, double duration_s) {
  const i64 end_tick = tick_count_ + std::max<i64>(std::llround(duration_s * kTicksPerSecond), 1);
  while (tick_count_ < end_tick) {
    write_input(view_bytes(IvfFrameHeader{static_cast<u32>(rgb.size()), tick_count_}));
    write_input({reinterpret_cast<const char*>(rgb.data()), rgb.size()});
    // A still is repeated on its last tick, since the video ends one tick after its last frame.
    tick_count_ = end_tick - tick_count_ <= 2
                      ? end_tick
                      : std::min(tick_count_ + kTicksPerSecond, end_tick - 1);
  }
}

std::string VideoEncoder::finish_encoding() {
  wait_for_exit();
  std::ifstream file(temp_directory_.get_path() / "video", std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace wg
