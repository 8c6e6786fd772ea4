// What a program printed. Only the visible lines are laid out, however long the output is.
#include <imgui.h>

#include "base/text.hpp"
#include "compiler/errors.hpp"
#include "ui/program/program_screen.hpp"

namespace wg {
namespace {

constexpr float kOutputLineHeight = 17;

bool is_continuation_byte(char byte) { return (static_cast<u8>(byte) & 0xc0) == 0x80; }

// Splits into rows of `column_count` characters; an empty line is one row.
std::vector<std::string> wrap_output_line(std::string_view line, i64 column_count) {
  std::vector<std::string> rows(1);
  i64 column = 0;
  for (const char byte : format_output_line(line)) {
    if (!is_continuation_byte(byte) && column++ == column_count) {
      rows.emplace_back();
      column = 1;
    }
    rows.back() += byte;
  }
  return rows;
}

// The first line of the view that is scrolled to the end.
i64 find_last_first_line(const ProgramRun& run, i64 column_count, i64 row_count) {
  i64 line = std::ssize(run.output_lines);
  while (line > 0 &&
         (row_count -= std::ssize(wrap_output_line(run.output_lines[line - 1], column_count))) >= 0)
    --line;
  return std::min(line, std::max<i64>(std::ssize(run.output_lines) - 1, 0));
}

void handle_output_scroll(Ui& ui, Rect area, double& first_line, i64 max_first_line) {
  const auto max_value = static_cast<double>(max_first_line);
  if (ui.is_hovered(area)) first_line -= 3 * ImGui::GetIO().MouseWheel;
  const Rect track{area.get_right() + 3, area.y, 7, area.h};
  const float thumb_height =
      std::max(track.h * track.h / (track.h + kOutputLineHeight * to_float(max_first_line)), 24.F);
  const float travel = std::max(track.h - thumb_height, 1.F);
  if (max_first_line > 0 && ui.handle_drag("output scroll", track))
    first_line = (ImGui::GetIO().MousePos.y - track.y - thumb_height / 2) / travel * max_value;
  first_line = std::clamp(first_line, 0.0, max_value);
  if (max_first_line == 0 || ui.is_export()) return;
  ui.canvas.fill_rect(
      {track.x + 1, track.y + to_float(first_line / max_value) * travel, track.w - 2, thumb_height},
      ui.theme.bar, 2.5F);
}

}  // namespace

std::string format_output_line(std::string_view line) {
  std::string text;
  for (std::size_t index = 0; index < line.size(); ++index) {
    if (line.substr(index).starts_with("\x1b[")) {
      // A terminal's control sequence ends with a letter.
      for (index += 2; index < line.size() && line[index] < '@';) ++index;
    } else if (line[index] == '\t') {
      text.append(8 - text.size() % 8, ' ');
    } else {
      text += static_cast<u8>(line[index]) < ' ' ? ' ' : line[index];
    }
  }
  return text;
}

void draw_program_output(Ui& ui, Rect area, const ProgramRun& run) {
  const ProgramResult& result = run.result;
  std::string summary =
      std::format("The program {}{}.", run.output_lines.empty() ? "printed nothing, and " : "",
                  run.describe_end());
  if (!result.written_files.empty())
    summary += std::format(" It wrote {}, which `warpglass exec` would keep.",
                           join_truncated(result.written_files, ", "));
  const TextStyle summary_style{result.exit_code == 0 ? ui.theme.dim : ui.theme.warn, 13};
  const float summary_height =
      std::min(ui.canvas.measure_wrapped_height(area.w, summary, summary_style), 54.F);
  ui.canvas.draw_paragraph(
      run.output_lines.empty() ? area.cut_top(summary_height) : area.cut_bottom(summary_height, 4),
      summary, summary_style);

  const TextStyle style{ui.theme.text, 13, Font::mono};
  const i64 column_count =
      std::max(static_cast<i64>(area.w / ui.canvas.measure_text("0", style)), i64{8});
  double& first_line = get_program_screen_state(ui.view).first_output_line;
  handle_output_scroll(
      ui, area, first_line,
      find_last_first_line(run, column_count, static_cast<i64>(area.h / kOutputLineHeight)));
  for (const std::string_view line :
       run.output_lines | std::views::drop(static_cast<i64>(first_line))) {
    for (const std::string& row : wrap_output_line(line, column_count)) {
      if (area.h < kOutputLineHeight) return;
      const Rect row_area = area.cut_top(kOutputLineHeight);
      ui.canvas.draw_text({row_area.x, row_area.get_centre().y}, row, style);
    }
  }
}

}  // namespace wg
