#include "ui/backend/subtitles.hpp"

#include <chrono>
#include <cmath>
#include <format>

#include "base/text.hpp"

namespace wg {
namespace {

constexpr std::size_t kMaxCueBytes = 84;  // players wrap at about 42 characters

// A cue ends with its sentence. A longer sentence is divided into parts of similar length.
std::vector<std::string> split_cues(std::string text) {
  std::erase(text, '`');
  std::ranges::replace_if(text, [](char byte) { return static_cast<u8>(byte) < ' '; }, ' ');
  std::vector<std::string> cues;
  for (std::string_view rest = trim_whitespace(text); !rest.empty();) {
    std::size_t length = std::min({rest.find(". "), rest.find("? "), rest.size() - 1}) + 1;
    const std::size_t part_count = (length + kMaxCueBytes - 1) / kMaxCueBytes;
    if (part_count > 1) length = std::min(rest.find(' ', length / part_count - 4), length);
    cues.emplace_back(rest.substr(0, length));
    rest = trim_whitespace(rest.substr(length));
  }
  return cues;
}

std::string format_timestamp(double time_s) {
  return std::format("{:%T}", std::chrono::milliseconds(std::llround(1000 * time_s)));
}

}  // namespace

void Subtitles::add_text(std::string_view text, double start_s, double end_s) {
  const std::vector<std::string> cues = split_cues(std::string(text));
  const double seconds_per_byte = (end_s - start_s) / static_cast<double>(std::max<std::size_t>(
                                                          join_strings(cues, "").size(), 1));
  for (const std::string& cue : cues) {
    const double cue_end_s = start_s + seconds_per_byte * static_cast<double>(cue.size());
    document_ += std::format(
        "\n{} --> {}\n{}\n", format_timestamp(start_s), format_timestamp(cue_end_s),
        replace_all(replace_all(replace_all(cue, "&", "&amp;"), "<", "&lt;"), ">", "&gt;"));
    start_s = cue_end_s;
  }
}

}  // namespace wg
