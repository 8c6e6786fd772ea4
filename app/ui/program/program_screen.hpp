// The screen of a whole program: its source and output, its memory or one launch, and its calls.
#pragma once

#include "session/program/program_session.hpp"
#include "ui/editor/line_annotations.hpp"

namespace wg {

// The values of ViewState::maximised that need a program.
constexpr std::string_view kProgramOnlyViews[] = {"memory", "calls"};

// What the program's panels keep between frames.
struct ProgramScreenState {
  i64 synchronized_call = -1;  // ViewState::call, when it last agreed with the session
  // The lesson's line that was last selected, and the run in which it was.
  const HostLine* lesson_line = nullptr;
  std::weak_ptr<const ProgramRun> lesson_run;
  i64 lesson_call = -1;
  i64 first_entry = 0;      // of the timeline
  i64 revealed_entry = -1;  // the selection that the timeline last scrolled to
  double first_output_line = 0;
};
ProgramScreenState& get_program_screen_state(ViewState& view);

// Call before each frame: applies ViewState::call and a lesson's line to the program's selection.
void synchronize_program_view(Session& session);

// Selects `call`, and shows the view that suits it.
void open_program_call(Session& session, i64 call);
void step_program_call(Session& session, int delta);  // to the next entry of the timeline

// One of kProgramViews; empty if the source is no program.
std::string_view get_program_view(const Session& session);

// The first fault, or else advice, of the current run that concerns the selected call; or null.
const ProgramFinding* find_selected_finding(const ProgramSession& program);

// The line of the selected call, while the memory view shows it; otherwise 0.
int find_selected_call_line(const Session& session);

// Adds the badges of the run's findings, of build errors and of the selected call.
void add_program_annotations(const Ui& ui, std::map<int, LineAnnotation>& annotations);

void draw_program_screen(Ui& ui, Rect area);
void draw_presented_memory(Ui& ui, Rect area);  // in a lesson, under its line and note

void draw_program_headline(Ui& ui, Rect area);
void draw_source_panel(Ui& ui, Rect area);
void draw_program_output(Ui& ui, Rect area, const ProgramRun& run);
void draw_memory_panel(Ui& ui, Rect area);
void draw_calls_panel(Ui& ui, Rect area);
float get_calls_panel_height(const ProgramSession& program);

std::string describe_program_progress(const ProgramProgress& progress);
// With tabs expanded, and without control characters and sequences.
std::string format_output_line(std::string_view line);

// Dims `area` unless the program's run is that of the current text.
void dim_outdated_run(Ui& ui, Rect area);

}  // namespace wg
