#include "draw/canvas/fonts.hpp"

#include <cmath>
#include <format>

#define STBTT_STATIC
#define STB_TRUETYPE_IMPLEMENTATION
#include <imstb_truetype.h>

#include "platform/files.hpp"

namespace wg {

std::string_view get_font_data(Font font) {
  constexpr const char* kFiles[] = {"fonts/IBMPlexSans-Regular.ttf",
                                    "fonts/IBMPlexSans-SemiBold.ttf",
                                    "fonts/SourceCodePro-Medium.ttf"};
  return get_embedded_file(kFiles[static_cast<int>(font)]);
}

float compute_line_height(const TextStyle& style) {
  return std::max(
      std::round(style.size * (style.font == Font::mono ? kMonoLinePerEm : kPlainLinePerEm)), 1.F);
}

struct GlyphOutlines::Face {
  stbtt_fontinfo info{};
  float em_per_unit = 0;
};

GlyphOutlines::GlyphOutlines(Font font) : face_(std::make_shared<Face>()) {
  stbtt_InitFont(&face_->info, reinterpret_cast<const u8*>(get_font_data(font).data()), 0);
  face_->em_per_unit = stbtt_ScaleForMappingEmToPixels(&face_->info, 1);
  int ascent = 0;
  int descent = 0;
  stbtt_GetFontVMetrics(&face_->info, &ascent, &descent, nullptr);
  ascent_ = to_float(ascent) * face_->em_per_unit;
  descent_ = to_float(descent) * face_->em_per_unit;
}

const GlyphOutlines& GlyphOutlines::get_instance(Font font) {
  static const GlyphOutlines kInstances[] = {GlyphOutlines(Font::plain), GlyphOutlines(Font::bold),
                                             GlyphOutlines(Font::mono)};
  return kInstances[static_cast<int>(font)];
}

// TrueType outlines have lines and quadratic curves only.
std::string GlyphOutlines::format_svg_path(int code_point) const {
  stbtt_vertex* vertices = nullptr;
  const int count = stbtt_GetCodepointShape(&face_->info, code_point, &vertices);
  const auto format_point = [&](int x, int y) {
    return std::format("{:.3f} {:.3f} ", to_float(x) * face_->em_per_unit,
                       to_float(-y) * face_->em_per_unit);
  };
  std::string text;
  for (const stbtt_vertex& vertex : std::span(vertices, count)) {
    text += vertex.type == STBTT_vmove   ? "M"
            : vertex.type == STBTT_vline ? "L"
                                         : "Q" + format_point(vertex.cx, vertex.cy);
    text += format_point(vertex.x, vertex.y);
  }
  stbtt_FreeShape(&face_->info, vertices);
  return text;
}

}  // namespace wg
