#include "ui/backend/fallback_fonts.hpp"

#include <imgui.h>
#include <imgui_internal.h>

#include <fstream>

#include "base/text.hpp"
#include "platform/child_process.hpp"

namespace wg {
namespace {

constexpr std::size_t kMaxSearchCount = 64;

// Asks fontconfig for a scalable font that has `code_point`. Returns "INDEX:PATH", or nothing.
std::string find_system_font(int code_point) {
  ChildProcess child;
  std::string output;
  if (child.start_command({"fc-match", "--format=%{index}:%{file}",
                           std::format("monospace:outline=true:charset={:x}", code_point)},
                          {}))
    return output;
  while (child.read_stdout(output)) {
  }
  return output;
}

}  // namespace

void FallbackFonts::check_text(std::string_view text, int font_index) {
  constexpr u8 kFirstNonLatinLeadByte = 0xc6;
  for (std::size_t offset = 0; offset < text.size() && missing_code_point_ == 0; ++offset) {
    if (static_cast<u8>(text[offset]) < kFirstNonLatinLeadByte) continue;
    unsigned code_point = 0;
    ImTextCharFromUtf8(&code_point, &text[offset], text.data() + text.size());
    if (!ImGui::GetIO().Fonts->Fonts[font_index]->IsGlyphInFont(static_cast<ImWchar>(code_point)) &&
        !searched_code_points_.contains(static_cast<int>(code_point)))
      missing_code_point_ = static_cast<int>(code_point);
  }
}

void FallbackFonts::start_search() {
  const int code_point = std::exchange(missing_code_point_, 0);
  if (code_point == 0 || job_.is_busy() || searched_code_points_.size() >= kMaxSearchCount) return;
  searched_code_points_.insert(code_point);
  job_.start_work([this, code_point](const Deadline&, const Job::Deliver& deliver) {
    const std::string match = find_system_font(code_point);
    const std::size_t colon = match.find(':');
    if (colon == std::string::npos) return;
    // The upper 16 bits of fontconfig's index name an instance of a variable font.
    const auto file = std::make_shared<FontFile>(
        match.substr(colon + 1),
        static_cast<int>(parse_integer(match.substr(0, colon)).value_or(0) & 0xffff));
    std::ifstream stream(file->path, std::ios::binary);
    file->bytes.assign(std::istreambuf_iterator<char>(stream), {});
    deliver([this, file] { add_font(std::move(*file)); });
  });
}

void FallbackFonts::add_font(FontFile file) {
  if (file.bytes.empty() || std::ranges::contains(files_, file.path, &FontFile::path)) return;
  FontFile& stored = files_.emplace_back(std::move(file));
  ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
  for (ImFont* font : atlas.Fonts) {
    ImFontConfig config;
    config.FontDataOwnedByAtlas = false;
    config.MergeMode = true;
    config.DstFont = font;
    config.FontNo = stored.face_index;
    atlas.AddFontFromMemoryTTF(stored.bytes.data(), static_cast<int>(stored.bytes.size()), 18,
                               &config);
    ImFontAtlasFontDiscardBakes(&atlas, font, 0);  // they hold the replacement glyph
  }
}

}  // namespace wg
