// The screen with no display, driven by real input events.
#pragma once

#include <imgui.h>

#include "support/support.hpp"
#include "ui/backend/offscreen.hpp"

namespace wg::test {

class Screen {
 public:
  Screen() { wait_until_idle(); }

  void wait_until_idle() {
    ASSERT_TRUE(display.render_until_idle(session, std::chrono::seconds(120)));
  }

  void draw_frames() {
    for (int frame = 0; frame < 5; ++frame) display.render_frame(session, false);
  }

  void move_mouse(Point position) {
    ImGui::GetIO().AddMousePosEvent(position.x, position.y);
    draw_frames();
  }

  void click_control(Point position) {
    ImGui::GetIO().AddMousePosEvent(position.x, position.y);
    ImGui::GetIO().AddMouseButtonEvent(0, true);
    ImGui::GetIO().AddMouseButtonEvent(0, false);
    draw_frames();
  }

  [[nodiscard]] Point get_control_center(const std::string& control) const {
    const auto* found = session.controls.find_bounds(control);
    EXPECT_NE(found, nullptr) << "no control '" << control << "' is on screen";
    return found != nullptr ? found->area.get_centre() : Point{};
  }

  void click_control(const std::string& control) {
    click_control(get_control_center(control));
    wait_until_idle();
  }

  void press_key(ImGuiKey key, ImGuiKey modifier = ImGuiKey_None) {
    for (const bool down : {true, false}) {
      if (modifier != ImGuiKey_None) ImGui::GetIO().AddKeyEvent(modifier, down);
      ImGui::GetIO().AddKeyEvent(key, down);
    }
    draw_frames();
  }

  void type_text(const std::string& text) {
    ImGui::GetIO().AddInputCharactersUTF8(text.c_str());
    draw_frames();
  }

  void fill_field(const std::string& control, const std::string& text) {
    click_control(control);
    type_text(text);
    press_key(ImGuiKey_Enter);
    wait_until_idle();
  }

  [[nodiscard]] const AnalysisSnapshot& get_snapshot() const {
    return *session.experiment.analysis.get_snapshot();
  }

  Offscreen display{1280, 720};
  Session session{{.device = kNoDevice}, [] {}};
};

}  // namespace wg::test
