// The headline of a program: its progress, why it did not run, or the finding that matters most.
#include "base/text.hpp"
#include "ui/panels/finding_widgets.hpp"
#include "ui/program/program_screen.hpp"

namespace wg {
namespace {

using RunState = ProgramSession::State;

struct HeadlineAction {
  std::string id;
  std::string label;
  std::function<void()> on_press;
};

void draw_program_finding(Ui& ui, Rect area, const Finding& finding,
                          const std::optional<HeadlineAction>& action = {}) {
  area = draw_headline_frame(ui, area, finding);
  const std::string label = action ? action->label : get_lesson_button_label(ui, finding);
  Rect button = label.empty() ? Rect{} : ui.cut_button_rect(area, label);
  button = button.shrink_by(0, (button.h - 28) / 2);
  draw_headline_text(ui, area, finding);
  if (!action) {
    draw_lesson_button(ui, "headline lesson", button, finding, ButtonStyle::primary);
  } else if (ui.draw_button(action->id, button, label, ButtonStyle::primary)) {
    action->on_press();
  }
}

Finding make_status_finding(std::string headline, std::string cause) {
  return {.severity = Severity::note, .headline = std::move(headline), .cause = std::move(cause)};
}

// The lesson's note on the selected line; nullopt if the selection is another.
std::optional<Finding> make_lesson_note(Ui& ui) {
  const ProgramSession& program = ui.experiment.get_program();
  const ProgramScreenState& state = get_program_screen_state(ui.view);
  const LessonStep* step = ui.session.player.get_step();
  if (step == nullptr || step->host.empty() || state.lesson_line == nullptr ||
      state.lesson_call != program.get_selected_call())
    return std::nullopt;
  const HostLine& line = step->host[ui.session.player.host_line];
  Finding note = make_status_finding(line.code, line.note);
  if (const Finding* finding = find_selected_finding(program);
      finding != nullptr && finding->severity == Severity::fault)
    note.severity = Severity::fault;
  return note;
}

// The selected call's fault, the program's first, the selected call's advice, or else the verdict.
Finding select_run_finding(const ProgramSession& program) {
  const ProgramRun& run = *program.get_run();
  const std::vector<ProgramFinding>& findings = run.result.findings;
  if (findings.empty()) return make_status_finding("The program " + run.describe_end(), "");
  const Finding* selected = find_selected_finding(program);
  if (selected != nullptr && selected->severity <= findings[0].severity) return *selected;
  return findings[0].severity <= Severity::advice ? findings.front() : findings.back();
}

void draw_finished_headline(Ui& ui, Rect area, bool shows_launch) {
  ProgramSession& program = ui.experiment.get_program();
  const Finding* selected = find_selected_finding(program);
  const Finding finding = select_run_finding(program);
  if (const auto note = make_lesson_note(ui); note && !shows_launch) {
    draw_program_finding(ui, area, *note);
  } else if (program.get_run()->result.end == ProgramEnd::time_limit &&
             finding.kind == FindingKind::program_limit) {
    draw_program_finding(ui, area, finding,
                         HeadlineAction{"run without limit", "Run with no time limit",
                                        [&program] { program.restart_run(false); }});
  } else if (shows_launch &&
             (selected == nullptr || selected->severity != Severity::fault ||
              selected->kind == ui.experiment.analysis.get_snapshot()->headline.kind) &&
             (finding.severity != Severity::fault || ui.view.call >= 0 || selected != nullptr)) {
    draw_headline_panel(ui, area);
  } else {
    // "This warp" needs a place, since no warp is on screen.
    Finding located = finding;
    if (finding.request_id && finding.line > 0 && finding.severity != Severity::fault)
      located.headline = std::format("Line {}: {}", finding.line, finding.headline);
    draw_program_finding(ui, area, located);
  }
}

// NVRTC's errors in a kernel come with more hints than nvcc's.
void draw_not_built_headline(Ui& ui, Rect area, bool shows_launch) {
  const ProgramSession& program = ui.experiment.get_program();
  const Diagnostic& error = program.get_build_errors()[0];
  const std::vector<Diagnostic> kernel_errors = ui.experiment.get_diagnostics();
  const bool is_kernel_error =
      !kernel_errors.empty() && error.line > 0 && kernel_errors[0].line == error.line;
  const std::vector<std::string> lines = split_string(ui.experiment.get_source(), '\n');
  // The user can correct a statement, but not a missing header or library.
  const bool is_correctable = error.kind == ErrorKind::compile_error && error.line > 0 &&
                              error.line <= std::ssize(lines) &&
                              !trim_whitespace(lines[error.line - 1]).starts_with('#');
  if (is_kernel_error || (shows_launch && !is_correctable)) {
    draw_headline_panel(ui, area);
  } else {
    draw_program_finding(ui, area, to_finding(error));
  }
}

}  // namespace

std::string describe_program_progress(const ProgramProgress& progress) {
  if (progress.stage == ProgramProgress::Stage::building) return "Building the program with nvcc…";
  if (progress.stage == ProgramProgress::Stage::diagnosing) return "Checking the launches…";
  std::string text = "Running the program";
  if (progress.call_count > 0) text += ": " + format_count(progress.call_count, "call");
  if (!progress.kernel.empty())
    text += std::format(", {:.40} {:.0f}%", progress.kernel, 100 * progress.launch_fraction);
  return text + "…";
}

void draw_program_headline(Ui& ui, Rect area) {
  ProgramSession& program = ui.experiment.get_program();
  const bool is_memory_shown = ui.view.maximised.empty()
                                   ? get_program_view(ui.session) == "memory"
                                   : std::ranges::contains(kProgramOnlyViews, ui.view.maximised);
  const bool shows_launch =
      !is_memory_shown && ui.experiment.analysis.get_current_snapshot() != nullptr;
  switch (program.get_state()) {
    case RunState::finished: draw_finished_headline(ui, area, shows_launch); break;
    case RunState::not_built: draw_not_built_headline(ui, area, shows_launch); break;
    case RunState::needs_consent:
      draw_program_finding(
          ui, area,
          {.headline = "Run this program's host code on your machine?",
           .cause = "This Linux kernel has no Landlock, so the program could read and change your "
                    "files. Agree only if you trust every program that you open in this window."},
          HeadlineAction{"allow host code", "Run host code",
                         [&program] { program.allow_run_without_landlock(); }});
      break;
    default:
      if (shows_launch) {
        draw_headline_panel(ui, area);
      } else if (program.get_state() == RunState::cancelled) {
        draw_program_finding(
            ui, area,
            make_status_finding("The run was cancelled", "An edit, or Run again, starts another."));
      } else {
        draw_program_finding(
            ui, area,
            make_status_finding(
                describe_program_progress(program.get_progress()),
                "Its host code runs in a sandbox, and its kernels in the emulator."));
      }
  }
}

}  // namespace wg
