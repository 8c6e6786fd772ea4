#include "ui/widgets/controls.hpp"

#include <imgui.h>
#include <imgui_internal.h>
#include <imgui_stdlib.h>

#include <cmath>

#include "base/text.hpp"
#include "lesson/glossary.hpp"
#include "ui/backend/renderer.hpp"

namespace wg {
namespace {

Point get_mouse_position() { return {ImGui::GetIO().MousePos.x, ImGui::GetIO().MousePos.y}; }
ImVec4 to_imvec4(Color color) {
  return {to_float(color.r) / 255, to_float(color.g) / 255, to_float(color.b) / 255,
          to_float(color.a) / 255};
}
bool is_key_pressed(ImGuiKey key_code) {
  return !ImGui::GetIO().WantTextInput && ImGui::IsKeyPressed(key_code);
}

void draw_chevron(Canvas& canvas, Point position, Point direction, Color color) {
  const Point side{direction.y * 4, direction.x * 4};
  canvas.draw_polyline(
      std::array<Point, 3>{
          {{position.x - 2 * direction.x - side.x, position.y - 2 * direction.y - side.y},
           {position.x + 2 * direction.x, position.y + 2 * direction.y},
           {position.x - 2 * direction.x + side.x, position.y - 2 * direction.y + side.y}}},
      color, 1.6F);
}

}  // namespace

const ControlState::ControlBounds* ControlState::find_bounds(std::string_view id) const {
  const auto found = std::ranges::find(bounds, id, &ControlBounds::id);
  return found == bounds.end() ? nullptr : &*found;
}

Controls::Controls(Canvas& target_canvas, const Theme& colors, ControlState& persistent_state,
                   HoverState& hover_state)
    : canvas(target_canvas), theme(colors), state(persistent_state), hover(hover_state) {
  if (state.find_bounds(state.edited_id) == nullptr && !state.should_grab_keyboard)
    state.edited_id.clear();
  state.bounds.clear();
  hover = {.lane = hover.next_lane};
  if (ImGui::IsMouseClicked(ImGuiMouseButton_Left)) state.focused_id.clear();
  if (!ImGui::IsMouseDown(ImGuiMouseButton_Left) && !ImGui::IsMouseReleased(ImGuiMouseButton_Left))
    state.dragged_id.clear();
  auto& imgui = ImGui::GetStyle().Colors;
  imgui[ImGuiCol_InputTextCursor] = to_imvec4(theme.text);
  imgui[ImGuiCol_TextSelectedBg] = to_imvec4(theme.accent.scale_alpha(0.3F));
  imgui[ImGuiCol_ScrollbarGrab] = imgui[ImGuiCol_ScrollbarGrabHovered] =
      imgui[ImGuiCol_ScrollbarGrabActive] = to_imvec4(theme.bar);
}

void Controls::set_enabled(bool enabled) {
  enabled_ = enabled;
  hover.position = enabled && state.dragged_id.empty() ? get_mouse_position() : Point{-1e6F, -1e6F};
}

bool Controls::is_hovered(Rect area) const {
  return area.contains(hover.position) && clip_.contains(hover.position);
}

bool Controls::consume_click(Rect area) {
  return is_hovered(area) && ImGui::IsMouseClicked(ImGuiMouseButton_Left) &&
         !std::exchange(is_click_consumed_, true);
}

void Controls::register_control(const std::string& id, Rect area) {
  if (!enabled_ || is_export()) return;
  state.bounds.push_back({id, area});
  if (state.focused_id == id) canvas.draw_outline(area.shrink_by(-1.5F, -1.5F), theme.accent, 6, 2);
}

bool Controls::handle_press(const std::string& id, Rect area) {
  register_control(id, area);
  if (is_hovered(area)) ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  return consume_click(area) || (has_focus(id) && is_key_pressed(ImGuiKey_Enter) &&
                                 !std::exchange(is_click_consumed_, true));
}

bool Controls::handle_drag(const std::string& id, Rect area) {
  if (consume_click(area)) state.dragged_id = id;
  return state.dragged_id == id;
}

void Controls::show_tooltip(Rect area, std::string title, std::string text) {
  if (!is_hovered(area)) return;
  hover.tooltip = {std::move(title), std::move(text)};
  hover.tooltip_color = theme.text;
  hover.is_tooltip_prose = true;
}

bool Controls::draw_button(const std::string& id, Rect area, std::string_view label,
                           ButtonStyle button_style, float size) {
  if (is_export()) return false;
  const bool hovered = is_hovered(area);
  if (button_style == ButtonStyle::primary)
    canvas.fill_rect(area, theme.accent.blend_with(theme.text, hovered ? 0.2F : 0), 5);
  if (button_style == ButtonStyle::selected) canvas.fill_rect(area, theme.selected, 5);
  if (button_style == ButtonStyle::plain || (button_style == ButtonStyle::flat && hovered))
    canvas.fill_rect(
        area, hovered && button_style == ButtonStyle::plain ? theme.control_hovered : theme.control,
        5);
  const Color color = button_style == ButtonStyle::primary            ? theme.on_accent
                      : button_style == ButtonStyle::selected         ? theme.accent
                      : button_style == ButtonStyle::flat && !hovered ? theme.dim
                                                                      : theme.text;
  canvas.draw_label(
      area.shrink_by(4, 0), label,
      {color, size,
       button_style == ButtonStyle::primary || button_style == ButtonStyle::selected ? Font::bold
                                                                                     : Font::plain,
       Align::centre});
  return handle_press(id, area);
}

Rect Controls::cut_button_rect(Rect& strip, std::string_view label, bool from_right,
                               float size) const {
  if (is_export()) return {strip.x, strip.y, 0, strip.h};
  const float width = canvas.measure_text(label, {{}, size, Font::bold}) + 1.4F * size;
  return from_right ? strip.cut_right(width, 6) : strip.cut_left(width, 6);
}

bool Controls::draw_step_button(const std::string& id, Rect area, bool forwards) {
  if (is_export()) return false;
  const bool is_pressed = draw_button(id, area, "");
  draw_chevron(canvas, area.get_centre(), {forwards ? 1.F : -1.F, 0}, theme.text);
  return is_pressed;
}

bool Controls::draw_list_row(const std::string& id, Rect area, const MenuItem& item,
                             bool opens_menu) {
  if (item.is_current || (is_hovered(area) && !item.is_disabled))
    canvas.fill_rect(area, item.is_current ? theme.selected : theme.control, 5);
  const Color color = item.is_disabled ? theme.faint : item.is_current ? theme.accent : theme.text;
  Rect label_area = area.shrink_by(8, 0);
  if (opens_menu) draw_chevron(canvas, label_area.cut_right(6, 3).get_centre(), {1, 0}, color);
  canvas.draw_label(label_area, item.label,
                    {color, 14, item.is_current ? Font::bold : Font::plain});
  if (!item.description.empty()) show_tooltip(area, item.label, item.description);
  return handle_press(id, area) && !item.is_disabled;
}

void Controls::draw_dropdown(const std::string& id, Rect area, std::string_view label,
                             const std::function<std::vector<MenuItem>()>& items, float size) {
  if (draw_button(id, area, "")) open_menu(id, area, items());
  Rect label_area = area.shrink_by(8, 0);
  if (!is_export())
    draw_chevron(canvas, label_area.cut_right(8, 3).get_centre(), {0, 1}, theme.dim);
  canvas.draw_label(label_area, label, {theme.text, size});
}

void Controls::open_menu(const std::string& owner, Rect anchor, std::vector<MenuItem> items) {
  state.menu = std::move(items);
  state.menu_anchor = anchor;
  state.menu_owner = state.focused_id == owner ? owner : "";
  state.scroll_offsets["menu"] = 0;
}

void Controls::draw_tabs(Rect& strip, std::span<const std::string_view> ids,
                         std::span<const std::string_view> labels, std::string& current,
                         float size) {
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const bool is_selected = current == ids[i];
    if (is_export() && !is_selected) continue;
    const Rect area =
        strip.cut_left(canvas.measure_text(labels[i], {{}, size, Font::bold}) + 1, 1.15F * size);
    canvas.draw_label(area, labels[i],
                      {is_selected || is_hovered(area) ? theme.text : theme.dim, size,
                       is_selected ? Font::bold : Font::plain, Align::centre});
    if (is_selected && !is_export())
      canvas.fill_rect({area.x, area.get_bottom() - 2, area.w, 2}, theme.accent);
    if (handle_press(std::format("tab {}", ids[i]), area.shrink_by(-4, 0))) current = ids[i];
  }
}

void ControlState::start_editing(const std::string& id, const std::string& text) {
  edited_id = id;
  edited_text = text;
  should_grab_keyboard = true;
}

std::optional<std::string> Controls::draw_slider(const std::string& id, Rect area, i64 value,
                                                 i64 low, i64 high) {
  if (state.edited_id == id || is_export()) return draw_text_field(id, area, std::to_string(value));
  const bool is_logarithmic = high - low > 130;
  const auto span = static_cast<double>(high - low);
  const auto offset = static_cast<double>(std::clamp(value, low, high) - low);
  canvas.fill_rect(area, is_hovered(area) ? theme.control_hovered : theme.control, 5);
  canvas.fill_rect(
      {area.x, area.y,
       area.w * to_float(is_logarithmic ? std::log1p(offset) / std::log1p(span) : offset / span),
       area.h},
      theme.accent.scale_alpha(0.25F), 5);
  canvas.draw_label(area, std::to_string(value), {theme.text, 14, Font::plain, Align::centre});
  register_control(id, area);
  if (is_hovered(area)) ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeEW);

  i64 new_value = value;
  if (handle_drag(id, area)) {
    const double fraction = std::clamp((get_mouse_position().x - area.x) / area.w, 0.F, 1.F);
    if (ImGui::GetIO().MouseDragMaxDistanceSqr[0] > 9) {
      new_value = low + std::llround(is_logarithmic ? std::expm1(fraction * std::log1p(span))
                                                    : fraction * span);
    } else if (ImGui::IsMouseReleased(ImGuiMouseButton_Left)) {
      state.start_editing(id, std::to_string(value));
    }
  }
  if (has_focus(id)) {
    if (is_key_pressed(ImGuiKey_Enter)) state.start_editing(id, std::to_string(value));
    if (is_key_pressed(ImGuiKey_LeftArrow) || is_key_pressed(ImGuiKey_RightArrow))
      new_value = std::clamp(value + (is_key_pressed(ImGuiKey_RightArrow) ? 1 : -1), low, high);
  }
  return new_value == value ? std::nullopt : std::optional(std::to_string(new_value));
}

// ImGui handles editing. Otherwise a field is drawn as a label, which the SVG backend supports too.
std::optional<std::string> Controls::draw_text_field(const std::string& id, Rect area,
                                                     const std::string& text,
                                                     const FieldOptions& options) {
  if (is_export()) {
    canvas.draw_label(area.shrink_by(8, 0), text, {theme.text, 14});
    return std::nullopt;
  }
  canvas.fill_rect(area, is_hovered(area) ? theme.control_hovered : theme.control, 5);
  const TextStyle style{options.dim || text.empty() ? theme.dim : theme.text, 14};
  const Rect text_area =
      area.shrink_by(7, options.is_multiline ? 5 : std::max((area.h - 18) / 2, 0.F));
  if (state.edited_id != id || !enabled_) {
    const std::string displayed_text = text.empty()          ? options.hint
                                       : options.is_password ? std::string(text.size(), '*')
                                                             : text;
    if (options.is_multiline) {
      canvas.draw_paragraph(text_area, displayed_text, style);
    } else {
      canvas.draw_label(text_area, displayed_text, style);
    }
    if (handle_press(id, area)) state.start_editing(id, text);
    return std::nullopt;
  }
  register_control(id, area);
  canvas.draw_outline(area, theme.accent, 5, 1.5F);
  ImGui::SetCursorScreenPos({text_area.x, text_area.y});
  ImGui::SetNextItemWidth(text_area.w);
  const bool is_starting = state.should_grab_keyboard;
  if (is_starting) ImGui::SetKeyboardFocusHere();
  Renderer::push_font(style);
  ImGui::PushStyleColor(ImGuiCol_Text, to_imvec4(theme.text));
  ImGui::PushID(id.c_str());
  const bool changed =
      options.is_multiline
          ? ImGui::InputTextMultiline("##", &state.edited_text, {text_area.w, text_area.h},
                                      ImGuiInputTextFlags_WordWrap)
          : ImGui::InputText("##", &state.edited_text,
                             ImGuiInputTextFlags_AutoSelectAll |
                                 (options.is_password ? ImGuiInputTextFlags_Password : 0));
  ImGui::PopID();
  ImGui::PopStyleColor();
  ImGui::PopFont();
  if (ImGui::IsItemActive()) state.should_grab_keyboard = false;
  const bool has_ended =
      !is_starting && (!ImGui::IsItemActive() || (ImGui::IsMouseClicked(ImGuiMouseButton_Left) &&
                                                  !area.contains(get_mouse_position())));
  if (has_ended) {
    state.edited_id.clear();
    if (ImGui::IsItemActive()) ImGui::ClearActiveID();
  }
  return (has_ended && state.edited_text != text) || (changed && options.is_live)
             ? std::optional(state.edited_text)
             : std::nullopt;
}

void Controls::draw_scroll_area(const std::string& id, Rect area,
                                const std::function<void(Rect&)>& draw_content) {
  float& offset = state.scroll_offsets[id];
  const Rect previous_clip = std::exchange(clip_, area.shrink_by(-4, 0));
  const std::size_t first = state.bounds.size();
  Rect content{area.x, area.y - offset, area.w, 1e6F};
  canvas.push_clip(clip_);
  draw_content(content);
  canvas.pop_clip();
  const float height = content.y + offset - area.y;
  if (height > area.h + 1 && !is_export())
    canvas.fill_rect(
        {area.get_right() + 2, area.y + offset / height * area.h, 3, area.h * area.h / height},
        theme.bar, 1.5F);
  if (is_hovered(area)) offset -= 40 * ImGui::GetIO().MouseWheel;
  for (const auto& control : std::span(state.bounds).subspan(first)) {
    if (control.id == state.focused_id)
      offset += std::min(control.area.y - area.y, 0.F) +
                std::max(control.area.get_bottom() - area.get_bottom(), 0.F);
  }
  offset = std::clamp(offset, 0.F, std::max(height - area.h, 0.F));
  clip_ = previous_clip;
}

void Controls::draw_splitter(const std::string& id, Rect gap, float& size, float direction) {
  const bool is_vertical = gap.h > gap.w;
  const bool is_dragged = handle_drag(id, gap);
  if (!is_dragged && !is_hovered(gap)) return;
  ImGui::SetMouseCursor(is_vertical ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_ResizeNS);
  canvas.fill_rect(gap.shrink_by(2, 2), theme.accent, 1);
  if (is_dragged)
    size += direction * (is_vertical ? get_mouse_position().x - gap.get_centre().x
                                     : get_mouse_position().y - gap.get_centre().y);
}

Rect Controls::draw_panel(Rect area) {
  canvas.draw_panel(area, theme.panel, 7);
  return area.shrink_by(12, 6);
}

void Controls::draw_prose(Rect area, std::string_view text, const TextStyle& style) {
  for (const Canvas::Word& word : canvas.draw_paragraph(area, text, style)) {
    const GlossaryTerm* term = is_hovered(area) ? find_term(word.text) : nullptr;
    if (term == nullptr) continue;
    canvas.draw_line({word.area.x, word.area.get_bottom() - 1},
                     {word.area.get_right(), word.area.get_bottom() - 1},
                     theme.accent.scale_alpha(0.6F));
    show_tooltip(word.area, term->name, term->definition);
  }
}

void Controls::draw_menu(Rect screen) {
  if (state.menu.empty()) return;
  constexpr float kRowHeight = 25;
  set_enabled(true);
  Rect area{state.menu_anchor.x, state.menu_anchor.get_bottom() + 2, state.menu_anchor.w,
            std::min(kRowHeight * to_float(state.menu.size()) + 12, screen.h - 16)};
  for (const MenuItem& item : state.menu)
    area.w = std::clamp(canvas.measure_text(item.label, {{}, 14, Font::bold}) + 32,
                        std::min(area.w, 420.F), 420.F);
  area.x = std::min(area.x, screen.get_right() - area.w - 8);
  area.y = std::min(area.y, screen.get_bottom() - area.h - 8);
  canvas.fill_rect(area, theme.panel, 7);
  canvas.draw_outline(area, theme.bar, 7, 1);
  std::function<void()> selected_action;
  draw_scroll_area("menu", area.shrink_by(6, 6), [&](Rect& list) {
    for (const MenuItem& item : state.menu) {
      if (!item.on_select) {
        draw_heading(list.cut_top(kRowHeight).shrink_by(8, 0), item.label);
        continue;
      }
      const std::string id = "menu " + item.label;
      if (!state.menu_owner.empty() && state.focused_id == state.menu_owner) state.focused_id = id;
      if (draw_list_row(id, list.cut_top(kRowHeight), item)) selected_action = item.on_select;
    }
  });
  if (!selected_action && !is_key_pressed(ImGuiKey_Escape) &&
      (area.contains(get_mouse_position()) || !consume_click(screen)))
    return;
  state.menu.clear();
  state.focused_id = state.menu_owner;
  if (selected_action) selected_action();
}

void Controls::draw_tooltip(Rect screen) {
  const std::vector<std::string>& lines = hover.tooltip;
  if (lines.empty()) return;
  const TextStyle style{theme.text, 13, hover.is_tooltip_prose ? Font::plain : Font::mono};
  Rect area{get_mouse_position().x + 16, get_mouse_position().y + 18, 0, 0};
  for (const std::string& line : lines)
    area.w = std::max(area.w, canvas.measure_text(line, style) + 8);
  area.w = std::min(area.w, hover.is_tooltip_prose ? 320.F : 520.F);
  for (const std::string& line : lines)
    area.h += canvas.measure_wrapped_height(area.w, line, style) + (line.empty() ? 0.F : 2.F);
  area = {area.x, area.y, area.w + 20, area.h + 14};
  if (area.get_right() > screen.get_right() - 4)
    area.x = std::max(get_mouse_position().x - area.w - 10, 4.F);
  if (area.get_bottom() > screen.get_bottom() - 4)
    area.y = std::max(get_mouse_position().y - area.h - 10, 4.F);
  canvas.fill_rect(area, theme.recessed, 6);
  canvas.draw_outline(area, theme.bar, 6, 1);
  area = area.shrink_by(10, 7);
  for (const std::string& line : lines) {
    const Color color = &line == lines.data()    ? hover.tooltip_color
                        : hover.is_tooltip_prose ? theme.dim
                                                 : theme.text;
    canvas.draw_paragraph(area.cut_top(canvas.measure_wrapped_height(area.w, line, style), 2), line,
                          {color, style.size, style.font});
  }
}

void Controls::move_focus() {
  const bool in_menu = !state.menu.empty() &&
                       (is_key_pressed(ImGuiKey_DownArrow) || is_key_pressed(ImGuiKey_UpArrow));
  if ((!is_key_pressed(ImGuiKey_Tab) && !in_menu) || state.bounds.empty()) return;
  const bool is_backward = in_menu ? is_key_pressed(ImGuiKey_UpArrow) : ImGui::GetIO().KeyShift;
  const i64 count = std::ssize(state.bounds);
  const auto* focused = state.find_bounds(state.focused_id);
  state.focused_id =
      state
          .bounds[focused == nullptr
                      ? (is_backward ? count - 1 : 0)
                      : (focused - state.bounds.data() + (is_backward ? count - 1 : 1)) % count]
          .id;
}

}  // namespace wg
