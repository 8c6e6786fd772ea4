// Adds the system's fonts for scripts that the embedded fonts lack, when text first needs them.
#pragma once

#include <deque>
#include <set>
#include <string>

#include "base/job.hpp"

namespace wg {

// Belongs to the current ImGui context, and must outlive it.
class FallbackFonts {
 public:
  explicit FallbackFonts(std::function<void()> wake) : job_(std::move(wake)) {}

  // Notes the first character of `text` that ImGui's font `font_index` cannot draw.
  void check_text(std::string_view text, int font_index);

  void start_search();  // in the background, for the character that was noted; call after a frame
  void add_found_font() { job_.collect_results(); }  // call before a frame draws any text

 private:
  struct FontFile {
    std::string path;
    int face_index = 0;
    std::string bytes;
  };
  void add_font(FontFile file);

  std::set<int> searched_code_points_;
  int missing_code_point_ = 0;
  std::deque<FontFile> files_;
  Job job_;
};

}  // namespace wg
