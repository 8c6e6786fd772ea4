// Which call and which view of a program are shown.
#include "base/text.hpp"
#include "ui/program/program_screen.hpp"

namespace wg {
namespace {

// The first line of `source` that contains `code`; 0 if there is none.
int find_code_line(const std::string& source, const std::string& code) {
  const std::size_t offset = source.find(code);
  if (offset == std::string::npos) return 0;
  return 1 + static_cast<int>(std::ranges::count(std::string_view(source).substr(0, offset), '\n'));
}

// A step that walks through a program selects the call of each of its lines in turn.
void follow_lesson_line(Session& session, ProgramScreenState& state) {
  ProgramSession& program = session.experiment.get_program();
  const LessonStep* step = session.player.get_step();
  if (step == nullptr || step->host.empty() || program.get_current_run() == nullptr ||
      session.experiment.get_setup() != step->setup) {
    state.lesson_line = nullptr;
    return;
  }
  const HostLine& line = step->host[session.player.host_line];
  if (state.lesson_line == &line && state.lesson_run.lock() == program.get_run() &&
      program.get_chosen_call() >= 0)
    return;
  state.lesson_line = &line;
  state.lesson_run = program.get_run();
  state.lesson_call = program.get_run()->timeline.find_line_call(
      find_code_line(session.experiment.get_source(), line.code));
  program.select_call(state.lesson_call);
  session.view.program_view = "memory";
}

bool is_about_pointers(const Finding& finding) {
  return is_one_of(finding.kind, {FindingKind::host_pointer, FindingKind::use_after_free,
                                  FindingKind::bad_launch});
}

void select_program_call(Session& session, i64 call) {
  const i64 launch_call = session.experiment.get_program().get_launch_call();
  session.view.call = call;
  synchronize_program_view(session);
  if (session.experiment.get_program().get_launch_call() != launch_call)
    session.experiment.analysis.clear_selection();
}

}  // namespace

ProgramScreenState& get_program_screen_state(ViewState& view) {
  if (!view.program_screen) view.program_screen = std::make_shared<ProgramScreenState>();
  return *view.program_screen;
}

void synchronize_program_view(Session& session) {
  ViewState& view = session.view;
  ProgramSession& program = session.experiment.get_program();
  if (!program.is_active()) {
    if (view.side_view == "output") view.side_view = "kernel";
    if (std::ranges::contains(kProgramOnlyViews, view.maximised)) view.maximised.clear();
    view.call = -1;
    view.program_view.clear();
    view.program_screen.reset();
    return;
  }
  if (view.side_view == "host" || (view.side_view == "launch" && !program.uses_kernel_alone()))
    view.side_view = "kernel";
  ProgramScreenState& state = get_program_screen_state(view);
  // Before the first run, the session may have forgotten a call that a saved view names again.
  if (view.call != state.synchronized_call || !program.get_run()) program.select_call(view.call);
  follow_lesson_line(session, state);
  view.call = state.synchronized_call = program.get_chosen_call();
  session.experiment.start_analysis();
}

void open_program_call(Session& session, i64 call) {
  select_program_call(session, call);
  const ProgramSession& program = session.experiment.get_program();
  std::string& program_view = session.view.program_view;
  if (program.get_launch_call() != call || !is_one_of(program_view, {"warp", "time"}))
    program_view.clear();
}

void step_program_call(Session& session, int delta) {
  const ProgramSession& program = session.experiment.get_program();
  if (program.get_selected_call() < 0) return;
  const CallTimeline& timeline = program.get_run()->timeline;
  const bool shows_memory = get_program_view(session) == "memory";
  const TimelineEntry& selected = timeline.get_entry(program.get_selected_call());
  const TimelineEntry& entry =
      timeline.entries[std::clamp<i64>(timeline.entry_by_call[program.get_selected_call()] + delta,
                                       0, std::ssize(timeline.entries) - 1)];
  // Within a loop's body, the iteration stays.
  const bool is_same_loop = entry.period > 1 && entry.period == selected.period &&
                            entry.first_call == selected.first_call + delta;
  open_program_call(session, is_same_loop ? program.get_selected_call() + delta
                                          : entry.get_representative_call());
  if (shows_memory) session.view.program_view = "memory";
}

std::string_view get_program_view(const Session& session) {
  const ProgramSession& program = session.experiment.get_program();
  if (!program.is_active()) return "";
  if (!session.view.program_view.empty()) return session.view.program_view;
  // A program that has never been built is likely a paste, whose kernel is what can be shown.
  if (program.uses_kernel_alone() && !program.get_run())
    return session.experiment.analysis.get_current_snapshot() != nullptr ? "array" : "memory";
  if (program.get_selected_call() < 0 || program.get_launch_call() != program.get_selected_call())
    return "memory";
  const ProgramRun& run = *program.get_run();
  const ProgramLaunch& launch =
      run.result.launches[run.timeline.launch_by_call[program.get_launch_call()]];
  return !launch.prepared || std::ranges::any_of(launch.findings, is_about_pointers) ? "memory"
                                                                                     : "array";
}

const ProgramFinding* find_selected_finding(const ProgramSession& program) {
  const ProgramRun* run = program.get_current_run();
  if (run == nullptr || program.get_selected_call() < 0) return nullptr;
  const auto finding = std::ranges::find_if(run->result.findings, [&](const ProgramFinding& entry) {
    const i64 call = run->find_finding_call(entry);
    return entry.severity <= Severity::advice && call >= 0 &&
           run->timeline.entry_by_call[call] ==
               run->timeline.entry_by_call[program.get_selected_call()];
  });
  return finding != run->result.findings.end() ? &*finding : nullptr;
}

int find_selected_call_line(const Session& session) {
  const ProgramSession& program = session.experiment.get_program();
  if (program.get_current_run() == nullptr || program.get_selected_call() < 0 ||
      get_program_view(session) != "memory")
    return 0;
  return program.get_run()->timeline.get_entry(program.get_selected_call()).line;
}

void add_program_annotations(const Ui& ui, std::map<int, LineAnnotation>& annotations) {
  const ProgramSession& program = ui.experiment.get_program();
  for (const Diagnostic& error : program.get_build_errors()) {
    if (error.line > 0)
      annotations.try_emplace(error.line, "error", ui.theme.fault,
                              std::format("Line {}", error.line), error.message);
  }
  const ProgramRun* run = program.get_current_run();
  if (run == nullptr) return;
  for (const ProgramFinding& finding : run->result.findings | std::views::reverse) {
    if (finding.line == 0 || finding.file != run->file || finding.severity > Severity::advice)
      continue;
    const bool is_fault = finding.severity == Severity::fault;
    const LineAnnotation annotation{is_fault ? "fault" : "advice",
                                    ui.theme.get_finding_color(finding), finding.headline,
                                    finding.cause};
    if (is_fault || !annotations.contains(finding.line)) annotations[finding.line] = annotation;
  }
  if (program.get_selected_call() < 0) return;
  const TimelineEntry& entry = run->timeline.get_entry(program.get_selected_call());
  if (entry.line > 0)
    annotations.try_emplace(entry.line, "selected", ui.theme.accent, entry.label, entry.detail);
}

}  // namespace wg
