#include "ui/backend/renderer.hpp"

#include <glad/glad.h>
#include <imgui.h>
#include <imgui_impl_opengl3.h>

#include <cmath>
#include <set>

#include "base/error.hpp"
#include "draw/canvas/fonts.hpp"
#include "platform/files.hpp"

namespace wg {
namespace {

ImFont* get_font(const TextStyle& style) {
  return ImGui::GetIO().Fonts->Fonts[static_cast<int>(style.font)];
}
ImVec2 to_imvec2(Point point) { return {point.x, point.y}; }
ImU32 pack_color(Color color) { return IM_COL32(color.r, color.g, color.b, color.a); }

void set_clear_color(Color color) {
  glClearColor(to_float(color.r) / 255, to_float(color.g) / 255, to_float(color.b) / 255, 1);
}

GLuint build_program() {
  const GLuint program = glCreateProgram();
  for (const auto& [kind, path] : {std::pair{GL_VERTEX_SHADER, "shaders/array_map.vert"},
                                   std::pair{GL_FRAGMENT_SHADER, "shaders/array_map.frag"}}) {
    const std::string text(get_embedded_file(path));
    const char* source = text.c_str();
    const GLuint shader = glCreateShader(kind);
    glShaderSource(shader, 1, &source, nullptr);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
  }
  glLinkProgram(program);
  GLint linked = 0;
  glGetProgramiv(program, GL_LINK_STATUS, &linked);
  if (linked != 0) return program;
  std::array<char, 1024> log{};
  glGetProgramInfoLog(program, log.size(), nullptr, log.data());
  throw_error(ErrorKind::no_opengl, "this OpenGL driver cannot build our shader: {}", log.data());
}

}  // namespace

unsigned make_framebuffer(int width_px, int height_px) {
  GLuint framebuffer = 0;
  GLuint colors = 0;
  glGenFramebuffers(1, &framebuffer);
  glGenRenderbuffers(1, &colors);
  glBindRenderbuffer(GL_RENDERBUFFER, colors);
  glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, width_px, height_px);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, colors);
  return glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE ? framebuffer : 0;
}

Renderer::Renderer(Loader loader, std::function<void()> wake) : fallback_fonts_(std::move(wake)) {
  if (gladLoadGLLoader(loader) == 0 || GLAD_GL_VERSION_3_3 == 0) {
    throw_error(
        ErrorKind::no_opengl,
        "OpenGL 3.3 is needed; update the graphics driver, or set LIBGL_ALWAYS_SOFTWARE=1 to use "
        "Mesa's");
  }
  program_ = build_program();
  glGenVertexArrays(1, &vertex_array_);
  probe_framebuffer_ = make_framebuffer(1, 1);
  glBindFramebuffer(GL_FRAMEBUFFER, 0);

  ImGui::CreateContext();
  ImGuiIO& io = ImGui::GetIO();
  io.IniFilename = nullptr;
  io.ConfigInputTextCursorBlink = false;  // so that an idle window draws nothing
  for (const Font font : {Font::plain, Font::bold, Font::mono}) {
    const std::string_view bytes = get_font_data(font);
    ImFontConfig config;
    config.FontDataOwnedByAtlas = false;
    io.Fonts->AddFontFromMemoryTTF(const_cast<char*>(bytes.data()), static_cast<int>(bytes.size()),
                                   18, &config);
  }
  ImGuiStyle& style = ImGui::GetStyle();
  style.WindowPadding = style.FramePadding = {0, 0};
  style.WindowBorderSize = 0;
  style.ScrollbarSize = 8;
  style.AntiAliasedLinesUseTex = false;
  for (ImVec4& color : style.Colors) color.w = 0;
  ImGui_ImplOpenGL3_Init("#version 330 core");
}

Renderer::~Renderer() {
  ImGui_ImplOpenGL3_Shutdown();
  ImGui::DestroyContext();
  glDeleteTextures(static_cast<GLsizei>(textures_.size()), textures_.data());
  glDeleteVertexArrays(1, &vertex_array_);
  glDeleteProgram(program_);
}

Point Renderer::begin_frame(int width_px, int height_px, float scale) {
  scale_ = scale;
  size_ = {to_float(width_px) / scale, to_float(height_px) / scale};
  ImGuiIO& io = ImGui::GetIO();
  // Add a quarter pixel, since the backend truncates size * scale.
  io.DisplaySize = {size_.x + 0.25F / scale, size_.y + 0.25F / scale};
  io.DisplayFramebufferScale = {scale, scale};
  ImGui_ImplOpenGL3_NewFrame();
  ImGui::NewFrame();
  fallback_fonts_.add_found_font();
  ImGui::SetNextWindowPos({0, 0});
  ImGui::SetNextWindowSize({io.DisplaySize.x + 1, io.DisplaySize.y + 1});
  ImGui::Begin("screen", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove |
                   ImGuiWindowFlags_NoBackground | ImGuiWindowFlags_NoScrollWithMouse |
                   ImGuiWindowFlags_NoNav | ImGuiWindowFlags_NoBringToFrontOnFocus);
  draw_list_ = ImGui::GetWindowDrawList();
  draw_list_->_FringeScale = 1 / scale;
  draw_callbacks_.clear();
  panels_.clear();
  return size_;
}

void Renderer::end_frame(bool should_paint) {
  ImGui::End();
  ImGui::Render();
  fallback_fonts_.start_search();
  if (!should_paint) return;
  clear_background();
  ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
}

bool Renderer::is_context_lost() const {
  GLint previous_framebuffer = 0;
  glGetIntegerv(GL_FRAMEBUFFER_BINDING, &previous_framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, probe_framebuffer_);
  // The value changes every frame, so that a stale pixel is not mistaken for success.
  const auto expected = static_cast<u8>(1 + ImGui::GetFrameCount() % 255);
  set_clear_color({expected, 0, 0});
  glClear(GL_COLOR_BUFFER_BIT);
  std::array<u8, 4> pixel{};
  glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel.data());
  glBindFramebuffer(GL_FRAMEBUFFER, previous_framebuffer);
  return pixel[0] != expected;
}

void Renderer::push_font(const TextStyle& style) {
  ImGui::PushFont(get_font(style), compute_line_height(style));
}

Point Renderer::snap_to_pixel(Point point) const {
  return {std::round(point.x * scale_) / scale_, std::round(point.y * scale_) / scale_};
}

void Renderer::fill_rect(Rect area, Color color, float radius) {
  if (area.w <= 0 || area.h <= 0) return;
  // The background is cleared rather than drawn; with software rendering, drawing it dominates the
  // frame time.
  if (area.w >= size_.x && area.h >= size_.y && color.a == 255) {
    background_ = color;
    return;
  }
  // A radius under 2 is not worth three times the triangles, so draw a square path with
  // anti-aliased edges.
  if (radius > 0 && radius < 2) {
    draw_list_->PathRect({area.x, area.y}, {area.get_right(), area.get_bottom()});
    draw_list_->PathFillConvex(pack_color(color));
    return;
  }
  draw_list_->AddRectFilled({area.x, area.y}, {area.get_right(), area.get_bottom()},
                            pack_color(color), radius);
}

void Renderer::draw_panel(Rect area, Color color, float radius) {
  const float cap_height = radius + 3;
  if (area.h < 4 * cap_height || area.w <= 0) {
    fill_rect(area, color, radius);
    return;
  }
  const Point low = snap_to_pixel({area.x, area.y});
  const Point high = snap_to_pixel({area.get_right(), area.get_bottom()});
  draw_list_->AddRectFilled(to_imvec2(low), {high.x, low.y + cap_height}, pack_color(color), radius,
                            ImDrawFlags_RoundCornersTop);
  draw_list_->AddRectFilled({low.x, high.y - cap_height}, to_imvec2(high), pack_color(color),
                            radius, ImDrawFlags_RoundCornersBottom);
  panels_.push_back(
      {low.x, low.y + cap_height - 2, high.x - low.x, high.y - low.y - 2 * cap_height + 4});
  panel_color_ = color;
}

// Panels cover most of the screen, so clear it to the panel colour, which is cheap, and paint only
// the gaps between panels.
void Renderer::clear_background() const {
  set_clear_color(panels_.empty() ? background_ : panel_color_);
  glClear(GL_COLOR_BUFFER_BIT);
  if (panels_.empty()) return;
  std::vector<Rect> panels = panels_;
  panels.push_back({size_.x, 0, 0, size_.y});
  std::ranges::sort(panels, {}, &Rect::x);
  std::set<float> edges;
  for (const Rect& panel : panels) edges.insert({panel.y, panel.get_bottom()});
  set_clear_color(background_);
  glEnable(GL_SCISSOR_TEST);
  for (auto top = edges.begin(), bottom = std::next(top); bottom != edges.end(); top = bottom++) {
    float left = 0;
    for (const Rect& panel : panels) {
      if (panel.y > *top || panel.get_bottom() < *bottom) continue;
      if (panel.x > left) {
        set_scissor({left, *top, panel.x - left, *bottom - *top});
        glClear(GL_COLOR_BUFFER_BIT);
      }
      left = std::max(left, panel.get_right());
    }
  }
  glDisable(GL_SCISSOR_TEST);
}

void Renderer::set_scissor(Rect area) const {
  const auto to_pixels = [&](float units) {
    return static_cast<GLint>(std::lround(units * scale_));
  };
  const GLint left = to_pixels(area.x);
  const GLint bottom = to_pixels(size_.y - area.get_bottom());
  glScissor(left, bottom, std::max(to_pixels(area.get_right()) - left, 0),
            std::max(to_pixels(size_.y - area.y) - bottom, 0));
}

void Renderer::draw_outline(Rect area, Color color, float radius, float width) {
  draw_list_->PathRect({area.x, area.y}, {area.get_right(), area.get_bottom()}, radius);
  draw_list_->PathStroke(pack_color(color), ImDrawFlags_Closed, width);
}

void Renderer::draw_polyline(std::span<const Point> points, Color color, float width) {
  for (const Point point : points) draw_list_->PathLineTo(to_imvec2(point));
  draw_list_->PathStroke(pack_color(color), 0, width);
}

void Renderer::draw_curve(Point from, Point control_from, Point control_to, Point to, Color color,
                          float width) {
  draw_list_->AddBezierCubic(to_imvec2(from), to_imvec2(control_from), to_imvec2(control_to),
                             to_imvec2(to), pack_color(color), width, 14);
}

void Renderer::draw_triangle(Point a, Point b, Point c, Color color) {
  draw_list_->AddTriangleFilled(to_imvec2(a), to_imvec2(b), to_imvec2(c), pack_color(color));
}

void Renderer::draw_cell_grid(CellGrid grid) {
  if (textures_.size() == draw_callbacks_.size()) glGenTextures(1, &textures_.emplace_back());
  const ImVec2 low = draw_list_->GetClipRectMin();
  const ImVec2 high = draw_list_->GetClipRectMax();
  draw_callbacks_.emplace_back(
      [this, low, high, grid = std::move(grid), texture = textures_[draw_callbacks_.size()]] {
        set_scissor({low.x, low.y, high.x - low.x, high.y - low.y});
        draw_cells(grid, texture);
      });
  draw_list_->AddCallback(
      [](const ImDrawList*, const ImDrawCmd* command) {
        (*static_cast<std::function<void()>*>(command->UserCallbackData))();
      },
      &draw_callbacks_.back());
  // NOLINTNEXTLINE(performance-no-int-to-ptr): ImGui's own marker
  draw_list_->AddCallback(ImDrawCallback_ResetRenderState, nullptr);
}

void Renderer::draw_cells(const CellGrid& grid, unsigned texture) const {
  const auto get_uniform_location = [&](const char* name) {
    return glGetUniformLocation(program_, name);
  };
  glUseProgram(program_);
  glBindVertexArray(vertex_array_);
  glBindTexture(GL_TEXTURE_2D, texture);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, grid.columns,
               static_cast<GLsizei>(grid.cells.size()) / grid.columns, 0, GL_RGBA, GL_UNSIGNED_BYTE,
               grid.cells.data());
  glUniform4f(get_uniform_location("area"), grid.area.x, grid.area.y, grid.area.w, grid.area.h);
  glUniform2f(get_uniform_location("canvas_size"), size_.x, size_.y);
  glUniform2f(get_uniform_location("cell_size"), grid.cell_size.x, grid.cell_size.y);
  glUniform2f(get_uniform_location("clipped_offset"), grid.clipped_offset.x, grid.clipped_offset.y);
  glUniform2f(get_uniform_location("gap"), grid.gap.x, grid.gap.y);
  glUniform1f(get_uniform_location("scale"), scale_);
  glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
}

void Renderer::draw_glyphs(Point left_middle, std::string_view text, const TextStyle& style) {
  if (text.empty()) return;
  fallback_fonts_.check_text(text, static_cast<int>(style.font));
  // ImGui aligns text to integer units; realign it to integer pixels.
  const Point snapped_position =
      snap_to_pixel({left_middle.x, left_middle.y - compute_line_height(style) / 2 - 0.5F});
  const ImVec2 truncated_position{std::trunc(snapped_position.x), std::trunc(snapped_position.y)};
  const int first = draw_list_->VtxBuffer.Size;
  draw_list_->AddText(get_font(style), compute_line_height(style), truncated_position,
                      pack_color(style.color), text.data(), text.data() + text.size());
  for (ImDrawVert& vertex :
       std::span(draw_list_->VtxBuffer.Data + first, draw_list_->VtxBuffer.Size - first)) {
    vertex.pos = {vertex.pos.x + snapped_position.x - truncated_position.x,
                  vertex.pos.y + snapped_position.y - truncated_position.y};
  }
}

void Renderer::draw_rotated_glyphs(Point left_middle, std::string_view text, const TextStyle& style,
                                   float angle_radians) {
  // ImGui drops the glyphs outside the clip rectangle, so the text is laid out at its left edge.
  const Point origin = snap_to_pixel({draw_list_->GetClipRectMin().x, left_middle.y});
  const int first = draw_list_->VtxBuffer.Size;
  draw_glyphs(origin, text, style);
  const float cosine = std::cos(angle_radians);
  const float sine = std::sin(angle_radians);
  for (ImDrawVert& vertex :
       std::span(draw_list_->VtxBuffer.Data + first, draw_list_->VtxBuffer.Size - first)) {
    const Point offset{vertex.pos.x - origin.x, vertex.pos.y - origin.y};
    vertex.pos = {left_middle.x + offset.x * cosine + offset.y * sine,
                  left_middle.y - offset.x * sine + offset.y * cosine};
  }
}

float Renderer::measure_text(std::string_view text, const TextStyle& style) const {
  return text.empty() ? 0
                      : get_font(style)
                            ->CalcTextSizeA(compute_line_height(style), FLT_MAX, 0, text.data(),
                                            text.data() + text.size())
                            .x;
}

void Renderer::push_clip(Rect area) {
  draw_list_->PushClipRect({area.x, area.y}, {area.get_right(), area.get_bottom()}, true);
}
void Renderer::pop_clip() { draw_list_->PopClipRect(); }

}  // namespace wg
