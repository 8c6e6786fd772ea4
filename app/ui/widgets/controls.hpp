// Buttons, sliders, fields and menus, drawn on the canvas and operated by mouse or keyboard.
#pragma once

#include <functional>

#include "draw/scene.hpp"

namespace wg {

struct MenuItem {
  std::string label;
  std::function<void()> on_select;  // null for a heading
  bool is_current = false;
  std::string description;
  bool is_disabled = false;  // `description` gives the reason
};

// Control state that persists across frames.
struct ControlState {
  struct ControlBounds {
    std::string id;
    Rect area;
  };
  std::vector<ControlBounds> bounds;  // this frame's controls, in tab order
  std::string focused_id;
  std::string dragged_id;
  std::string edited_id;
  std::string edited_text;
  bool should_grab_keyboard = false;  // set until the edited field has keyboard focus
  bool should_focus_editor = false;
  bool is_export = false;  // see Controls::is_export
  std::map<std::string, float> scroll_offsets;
  std::vector<MenuItem> menu;
  Rect menu_anchor;
  std::string menu_owner;

  void start_editing(const std::string& id, const std::string& text);
  [[nodiscard]] const ControlBounds* find_bounds(std::string_view id) const;
};

enum class ButtonStyle : u8 { plain, primary, selected, flat };

struct FieldOptions {
  std::string hint;
  bool is_live = false;  // report each keystroke, not only the end of the edit
  bool is_multiline = false;
  bool is_password = false;
  bool dim = false;
};

class Controls {
 public:
  Controls(Canvas& target_canvas, const Theme& colors, ControlState& persistent_state,
           HoverState& hover_state);

  // Controls drawn afterwards accept input only if `enabled`; a menu or dialog disables the
  // controls beneath it.
  void set_enabled(bool enabled);
  [[nodiscard]] bool is_enabled() const { return enabled_; }
  // In an exported figure or video, buttons and hints are not drawn, and tabs, dropdowns, sliders
  // and fields show only their value. A panel leaves out its own status messages.
  [[nodiscard]] bool is_export() const { return state.is_export; }
  [[nodiscard]] bool is_hovered(Rect area) const;
  [[nodiscard]] bool has_focus(const std::string& id) const {
    return enabled_ && state.focused_id == id;
  }
  void register_control(const std::string& id, Rect area);  // adds a tab stop
  bool consume_click(Rect area);
  bool handle_press(const std::string& id, Rect area);
  bool handle_drag(const std::string& id, Rect area);  // true from press until release
  void show_tooltip(Rect area, std::string title, std::string text = "");

  bool draw_button(const std::string& id, Rect area, std::string_view label,
                   ButtonStyle button_style = ButtonStyle::plain, float size = 14);
  Rect cut_button_rect(Rect& strip, std::string_view label, bool from_right = true,
                       float size = 14) const;
  bool draw_step_button(const std::string& id, Rect area, bool forwards);
  bool draw_list_row(const std::string& id, Rect area, const MenuItem& item,
                     bool opens_menu = false);
  void draw_dropdown(const std::string& id, Rect area, std::string_view label,
                     const std::function<std::vector<MenuItem>()>& items, float size = 14);
  void open_menu(const std::string& owner, Rect anchor, std::vector<MenuItem> items);
  void draw_tabs(Rect& strip, std::span<const std::string_view> ids,
                 std::span<const std::string_view> labels, std::string& current, float size = 13);

  // Drag, or click and type. Wide ranges are logarithmic. Typed values are not clamped.
  std::optional<std::string> draw_slider(const std::string& id, Rect area, i64 value, i64 low,
                                         i64 high);
  std::optional<std::string> draw_text_field(const std::string& id, Rect area,
                                             const std::string& text,
                                             const FieldOptions& options = {});

  // `draw_content` lays out its content from the top of the given rectangle, and removes the area
  // that it used.
  void draw_scroll_area(const std::string& id, Rect area,
                        const std::function<void(Rect&)>& draw_content);
  void draw_splitter(const std::string& id, Rect gap, float& size, float direction);

  Rect draw_panel(Rect area);  // returns the content area
  void draw_heading(Rect area, std::string_view text) {
    canvas.draw_label(area, text, {theme.dim, 12, Font::bold});
  }
  void draw_hint(Rect area, std::string_view text) {  // on how to operate the window
    if (!is_export()) canvas.draw_label(area, text, {theme.dim, 12, Font::plain, Align::right});
  }
  void draw_prose(Rect area, std::string_view text,
                  const TextStyle& style);  // with glossary tooltips

  // Call these last.
  void draw_menu(Rect screen);
  void draw_tooltip(Rect screen);
  void move_focus();

  Canvas& canvas;
  const Theme& theme;
  ControlState& state;
  HoverState& hover;

 private:
  bool enabled_ = true;
  bool is_click_consumed_ = false;
  Rect clip_{0, 0, 1e6F, 1e6F};
};

}  // namespace wg
