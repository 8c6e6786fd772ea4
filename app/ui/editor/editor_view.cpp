#include "ui/editor/editor_view.hpp"

#include <imgui.h>

#include <cmath>

#include "base/text.hpp"
#include "diagnostics/site_label.hpp"
#include "draw/canvas/fonts.hpp"
#include "ui/editor/find_bar.hpp"
#include "ui/editor/line_annotations.hpp"
#include "ui/editor/text_input.hpp"
#include "ui/program/program_screen.hpp"

namespace wg {
namespace {

constexpr float kScrollbarWidth = 7;
constexpr float kCursorMargin = 40;  // kept visible on both sides of the cursor

using Annotations = std::map<int, LineAnnotation>;

// Publishes the document's edits, or else loads a source that was changed elsewhere.
void synchronize_document(Session& session, EditorState& editor) {
  TextDocument& document = editor.document;
  if (editor.published_version != 0 && editor.published_version != document.get_version()) {
    const LessonStep* step = session.player.get_step();
    session.editor.set_source(document.get_text(), step != nullptr && step->challenge
                                                       ? LaunchPolicy::always
                                                       : LaunchPolicy::same_kernel);
  } else if (document.get_text() != session.experiment.get_source()) {
    document.reset_text(session.experiment.get_source());
    if (session.view.presenting) editor.find_bar.is_open = false;  // another step
    editor.scroll.x = 0;
    editor.follows_results = true;
    editor.revealed_fault_line = editor.revealed_request_line = 0;
  }
  editor.published_version = document.get_version();
}

// The font size depends on the pane alone, so that typing never changes it.
TextGeometry make_geometry(const Ui& ui, const TextDocument& document, Rect area) {
  const float line_height = ui.view.presenting ? std::clamp(std::floor(area.w / 32), 16.F, 20.F)
                                               : std::clamp(std::floor(area.w / 26), 15.F, 18.F);
  return {
      ui.canvas, document, {ui.theme.text, line_height / kMonoLinePerEm, Font::mono}, line_height};
}

class EditorPainter {
 public:
  EditorPainter(Ui& ui, Rect area, Rect text_area, const TextGeometry& geometry)
      : ui_(ui),
        editor_(get_editor_state(ui.session)),
        area_(area),
        text_area_(text_area),
        geometry_(geometry),
        annotations_(collect_line_annotations(ui)),
        request_line_(get_program_view(ui.session) == "memory"
                          ? find_selected_call_line(ui.session)
                          : find_request_line(ui.experiment.analysis.get_current_snapshot())) {}

  // After an edit, the results are those of another text.
  void clear_results() {
    annotations_.clear();
    request_line_ = 0;
  }

  void update_scroll() {
    Point& scroll = editor_.scroll;
    const float height = geometry_.line_height;
    if (std::exchange(editor_.should_reveal_cursor, false)) {
      const Point cursor = geometry_.get_position(editor_.document.get_selection().cursor);
      if (cursor.y < scroll.y - text_area_.h || cursor.y > scroll.y + 2 * text_area_.h)
        scroll.y = cursor.y - text_area_.h / 2;
      scroll.y = std::min(std::max(scroll.y, cursor.y + height - text_area_.h), cursor.y);
      if (cursor.x + kCursorMargin < text_area_.w) scroll.x = 0;
      scroll.x = std::min(std::max(scroll.x, cursor.x + kCursorMargin - text_area_.w),
                          cursor.x - kCursorMargin);
    }
    const auto fault = std::ranges::find(annotations_, ui_.theme.fault,
                                         [](const auto& entry) { return entry.second.color; });
    follow_line(request_line_, editor_.revealed_request_line);
    follow_line(fault == annotations_.end() ? 0 : fault->first, editor_.revealed_fault_line);
    scroll.y = std::clamp(scroll.y, 0.F, std::max(get_content_height() - text_area_.h, 0.F));
    scroll.x = std::clamp(scroll.x, 0.F, std::max(measure_content_width() - text_area_.w, 0.F));
  }

  void draw_lines() {
    ui_.canvas.push_clip(area_.shrink_by(-6, 0));
    for (const int index : get_visible_lines()) draw_line_background(index);
    ui_.canvas.push_clip(text_area_.shrink_by(-1, 0));
    draw_highlights();
    for (const int index : get_visible_lines()) {
      editor_.get_listing().draw_line(
          ui_.canvas, ui_.theme,
          {text_area_.x - editor_.scroll.x, get_row(index).get_centre().y + 0.5F}, index,
          geometry_.style.size);
    }
    if (editor_.has_focus) draw_cursor();
    ui_.canvas.pop_clip();
    for (const int index : get_visible_lines()) draw_annotation(index);
    ui_.canvas.pop_clip();
  }

  // Call before the text handles input, so that a scrollbar gets its clicks.
  void draw_scrollbars() {
    const Rect track{area_.get_right() + 3, area_.y, kScrollbarWidth, area_.h};
    if (draw_scrollbar("editor scroll y", track, editor_.scroll.y, get_content_height())) {
      for (const auto& [line, annotation] : annotations_) {
        if (annotation.color == ui_.theme.good) continue;
        const float fraction = to_float(line) / to_float(editor_.document.get_line_count() + 1);
        ui_.canvas.fill_rect({track.x, track.y + fraction * track.h - 1, track.w, 3},
                             annotation.color);
      }
    }
    draw_scrollbar("editor scroll x",
                   {text_area_.x, area_.get_bottom() - 2, text_area_.w, kScrollbarWidth},
                   editor_.scroll.x, measure_content_width());
  }

 private:
  [[nodiscard]] float get_content_height() const {
    return to_float(editor_.document.get_line_count()) * geometry_.line_height;
  }

  // That of the visible lines. The margin appears only once the text is too wide.
  [[nodiscard]] float measure_content_width() const {
    float width = 0;
    for (const int index : get_visible_lines())
      width = std::max(width,
                       ui_.canvas.measure_text(editor_.document.get_line(index), geometry_.style));
    return width + 2 > text_area_.w ? width + kCursorMargin : width;
  }

  [[nodiscard]] std::ranges::iota_view<int, int> get_visible_lines() const {
    const auto find_index = [&](float y) {
      return std::clamp(static_cast<int>(y / geometry_.line_height), 0,
                        editor_.document.get_line_count() - 1);
    };
    return std::views::iota(find_index(editor_.scroll.y),
                            find_index(editor_.scroll.y + text_area_.h) + 1);
  }

  [[nodiscard]] Rect get_row(int index) const {
    return {area_.x - 6, text_area_.y + to_float(index) * geometry_.line_height - editor_.scroll.y,
            area_.w + 12, geometry_.line_height};
  }

  // The part of [begin, end) that lies on the line of `begin`.
  [[nodiscard]] Rect get_range_rect(int begin, int end) const {
    const int line_end = editor_.document.get_line_end(editor_.document.find_line_index(begin));
    const Point first = geometry_.get_position(begin);
    const float right =
        geometry_.get_position(std::min(end, line_end)).x + (end > line_end ? 5 : 0);
    return {text_area_.x + first.x - editor_.scroll.x, text_area_.y + first.y - editor_.scroll.y,
            right - first.x, geometry_.line_height};
  }

  void follow_line(int line, int& revealed_line) {
    if (line == 0 || std::exchange(revealed_line, line) == line) return;
    const float y = to_float(line - 1) * geometry_.line_height;
    Point& scroll = editor_.scroll;
    if (!editor_.follows_results && editor_.has_focus) return;
    if (y < scroll.y || y + geometry_.line_height > scroll.y + text_area_.h)
      scroll.y = y - text_area_.h / 2;
    scroll.x = 0;
  }

  void draw_line_background(int index) {
    const Theme& theme = ui_.theme;
    const Rect row = get_row(index);
    const auto annotation = annotations_.find(index + 1);
    if (annotation != annotations_.end() && annotation->second.color == theme.fault) {
      ui_.canvas.fill_rect(row, theme.panel.blend_with(theme.fault, 0.2F), 3);
    } else if (index + 1 == request_line_) {
      ui_.canvas.fill_rect(row, theme.selected, 3);
    }
    const bool has_cursor =
        editor_.has_focus &&
        editor_.document.find_line_index(editor_.document.get_selection().cursor) == index;
    ui_.canvas.draw_text(
        {text_area_.x - 7, row.get_centre().y}, std::to_string(index + 1),
        {has_cursor ? theme.text : theme.faint, geometry_.style.size, Font::mono, Align::right});
  }

  // The selection, and the matches of the find bar.
  void draw_highlights() {
    constexpr int kMaxVisibleMatches = 500;
    const TextDocument& document = editor_.document;
    const TextSelection selection = document.get_selection();
    for (const int index : get_visible_lines()) {
      const int begin = std::max(selection.get_begin(), document.get_line_begin(index));
      if (begin < selection.get_end() && begin <= document.get_line_end(index))
        ui_.canvas.fill_rect(get_range_rect(begin, selection.get_end()),
                             ui_.theme.accent.scale_alpha(editor_.has_focus ? 0.35F : 0.22F));
    }
    const std::vector<int>& matches = editor_.get_matches();
    const std::ranges::subrange visible_matches(
        std::ranges::lower_bound(matches, document.get_line_begin(get_visible_lines().front())),
        std::ranges::lower_bound(matches, document.get_line_end(get_visible_lines().back())));
    for (const int offset : visible_matches | std::views::take(kMaxVisibleMatches)) {
      ui_.canvas.draw_outline(
          get_range_rect(offset, offset + static_cast<int>(editor_.find_bar.query.size())),
          offset == selection.get_begin() ? ui_.theme.text : ui_.theme.warn, 2, 1);
    }
  }

  // Also outlines an adjacent bracket and its partner; one without a partner in the fault colour.
  void draw_cursor() {
    const int cursor = editor_.document.get_selection().cursor;
    ui_.canvas.fill_rect(get_range_rect(cursor, cursor).shrink_by(-0.75F, 0), ui_.theme.text);
    for (const int offset : {cursor, cursor - 1}) {
      if (offset < 0 || !std::string_view("()[]{}").contains(editor_.document.get_text()[offset]))
        continue;
      const auto bracket = editor_.get_bracket_partners().find(offset);
      if (bracket == editor_.get_bracket_partners().end()) continue;
      const Color color = bracket->second < 0 ? ui_.theme.fault : ui_.theme.dim;
      for (const int outlined : {offset, bracket->second}) {
        if (outlined >= 0)
          ui_.canvas.draw_outline(get_range_rect(outlined, outlined + 1), color, 2, 1);
      }
      return;
    }
  }

  void draw_annotation(int index) {
    const auto found = annotations_.find(index + 1);
    if (found == annotations_.end()) return;
    const LineAnnotation& annotation = found->second;
    Rect row = get_row(index);
    draw_badge(ui_.canvas, row, annotation, std::floor(geometry_.style.size), [&](int line_offset) {
      const int line_index = index + line_offset;
      if (line_index < 0 || (line_offset != 0 && annotations_.contains(line_index + 1))) return 0.F;
      const std::string_view text = line_index < editor_.document.get_line_count()
                                        ? editor_.document.get_line(line_index)
                                        : "";
      return row.get_right() - text_area_.x + editor_.scroll.x - 10 -
             ui_.canvas.measure_text(text, geometry_.style);
    });
    // Over the code itself, a tooltip would cover what the user is typing.
    const bool covers_row = annotation.color == ui_.theme.fault && !editor_.has_focus;
    ui_.show_tooltip(covers_row ? row : row.cut_right(80), annotation.title, annotation.detail);
  }

  // Returns false, and draws nothing, if the content fits.
  bool draw_scrollbar(const std::string& id, Rect track, float& offset, float content_length) {
    const bool is_vertical = track.h > track.w;
    const float length = is_vertical ? track.h : track.w;
    const float max_offset = content_length - length;
    if (max_offset <= 0 || length < 40 || ui_.is_export()) return false;
    const float thumb_length = std::max(length * length / content_length, 24.F);
    const float travel = std::max(length - thumb_length, 1.F);
    const float thumb_start = std::clamp(offset / max_offset, 0.F, 1.F) * travel;
    const Rect thumb = is_vertical ? Rect{track.x, track.y + thumb_start, track.w, thumb_length}
                                   : Rect{track.x + thumb_start, track.y, thumb_length, track.h};
    const ImGuiIO& io = ImGui::GetIO();
    const bool is_dragged = ui_.handle_drag(id, track);
    if (is_dragged && !ImGui::IsMouseClicked(ImGuiMouseButton_Left)) {
      offset += (is_vertical ? io.MouseDelta.y : io.MouseDelta.x) / travel * max_offset;
    } else if (is_dragged && !thumb.contains({io.MousePos.x, io.MousePos.y})) {
      const float pointer = is_vertical ? io.MousePos.y - track.y : io.MousePos.x - track.x;
      offset = (pointer - thumb_length / 2) / travel * max_offset;
    }
    ui_.canvas.fill_rect(thumb.shrink_by(1, 1),
                         is_dragged || ui_.is_hovered(track) ? ui_.theme.dim : ui_.theme.bar, 2.5F);
    return true;
  }

  Ui& ui_;
  EditorState& editor_;
  Rect area_;
  Rect text_area_;
  const TextGeometry& geometry_;
  Annotations annotations_;
  int request_line_;
};

// The strip is reserved for any of the user's sources, so that the notes move no line.
void draw_repair_notes(Ui& ui, Rect strip) {
  const AnalysisSnapshot* snapshot = ui.experiment.analysis.get_current_snapshot();
  if (snapshot == nullptr || snapshot->prepared->get_kernel().code.notes.empty()) return;
  // The notes on an edited program's kernel would say that its host code is ignored.
  if (snapshot->get_launch().captured) return;
  const std::string notes = join_strings(snapshot->prepared->get_kernel().code.notes, " ");
  ui.canvas.draw_label(strip, notes, {ui.theme.dim, 12});
  ui.show_tooltip(strip, "To compile this text, we:", notes);
}

}  // namespace

int find_request_line(const AnalysisSnapshot* snapshot) {
  if (snapshot == nullptr || snapshot->get_request() == nullptr) return 0;
  const PreparedLaunch& prepared = *snapshot->prepared;
  return get_source_line(prepared,
                         prepared.get_program().sites[snapshot->get_request()->site].line);
}

void go_to_editor_line(Session& session, int line) {
  EditorState& editor = get_editor_state(session);
  synchronize_document(session, editor);
  const TextDocument& document = editor.document;
  const int offset = move_offset(
      document, document.get_line_begin(std::clamp(line, 1, document.get_line_count()) - 1),
      TextUnit::line_edge, -1);
  editor.document.set_selection({offset, offset});
  editor.has_focus = editor.should_reveal_cursor = true;
  editor.follows_results = false;
  editor.last_frame = ImGui::GetFrameCount();
  session.view.side_view = "kernel";
}

void update_editor_width(Session& session) {
  EditorState& editor = get_editor_state(session);
  const bool has_user_kernel = session.experiment.has_user_kernel();
  if (std::exchange(editor.had_user_kernel, has_user_kernel) == has_user_kernel) return;
  if (!has_user_kernel) {
    session.view.is_editor_wide = false;
  } else if (editor.document.get_text() != session.experiment.get_source() &&
             session.player.get_step() == nullptr) {
    session.view.is_editor_wide = true;
  }
}

void draw_editor(Ui& ui, Rect area) {
  EditorState& editor = get_editor_state(ui.session);
  if (std::exchange(editor.last_frame, ImGui::GetFrameCount()) + 1 < ImGui::GetFrameCount())
    editor.has_focus = false;
  synchronize_document(ui.session, editor);
  if (ui.experiment.has_user_kernel() && !ui.is_export())
    draw_repair_notes(ui, area.cut_bottom(15, 6));
  draw_find_bar(ui, area);

  const TextGeometry geometry = make_geometry(ui, editor.document, area);
  Rect text_area = area;
  const auto digit_count =
      std::max<std::size_t>(std::to_string(editor.document.get_line_count()).size(), 2);
  text_area.cut_left(ui.canvas.measure_text(std::string(digit_count, '0'), geometry.style), 7);
  EditorPainter painter(ui, area, text_area, geometry);
  painter.draw_scrollbars();
  if (ui.is_enabled()) handle_text_input(ui, text_area, geometry);
  const i64 version = editor.published_version;
  synchronize_document(ui.session, editor);
  if (version != editor.published_version) painter.clear_results();
  painter.update_scroll();
  painter.draw_lines();
}

}  // namespace wg
