// A video's subtitles in WebVTT.
#pragma once

#include <string>
#include <string_view>

namespace wg {

// Every file that Subtitles writes starts with this.
constexpr std::string_view kSubtitleHeader = "WEBVTT - written by warpglass\n";

class Subtitles {
 public:
  // Splits `text` into cues of at most two short lines, which share the interval in proportion to
  // their lengths. Backticks are dropped.
  void add_text(std::string_view text, double start_s, double end_s);
  [[nodiscard]] const std::string& get_document() const { return document_; }

 private:
  std::string document_{kSubtitleHeader};
};

}  // namespace wg
