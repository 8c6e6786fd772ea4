// The colour of MP4 files, as ffprobe and a decoder see it.
#include "ui/backend/video_encoder.hpp"

#include "support/support.hpp"

namespace wg::test {
namespace {

TEST(Video, Mp4IsEncodedAndTaggedAsBt709) {
  constexpr int kSide = 32;
  constexpr int kPixelCount = kSide * kSide;
  std::vector<u8> frame;
  for (int index = 0; index < kPixelCount; ++index) frame.insert(frame.end(), {255, 0, 0});
  VideoEncoder video(false, kSide, kSide);
  video.add_frame(frame, 1);
  const TemporaryDirectory scratch;
  const auto path = scratch.get_path() / "red.mp4";
  write_file_atomically(path, video.finish_encoding());

  EXPECT_EQ(run_process({"ffprobe", "-v", "error", "-show_entries",
                         "stream=color_range,color_space,color_transfer,color_primaries", "-of",
                         "csv=p=0", path})
                .output,
            "tv,bt709,bt709,bt709\n");
  const auto decode_frame = [&](const char* pixel_format) {
    return run_process({"ffmpeg", "-v", "error", "-i", path, "-frames:v", "1", "-f", "rawvideo",
                        "-pix_fmt", pixel_format, "-"})
        .output;
  };
  // Red is (63, 102, 240) in BT.709, and (81, 90, 240) in BT.601.
  const std::string planes = decode_frame("yuv420p");
  EXPECT_NEAR(static_cast<u8>(planes.at(0)), 63, 1);
  EXPECT_NEAR(static_cast<u8>(planes.at(kPixelCount)), 102, 1);
  const std::string rgb = decode_frame("rgb24");
  for (int channel = 0; channel < 3; ++channel)
    EXPECT_NEAR(static_cast<u8>(rgb.at(channel)), frame[channel], 3);
}

}  // namespace
}  // namespace wg::test
