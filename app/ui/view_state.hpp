// View settings and user preferences.
#pragma once

#include "draw/views.hpp"
#include "formats/gpu_timing.hpp"
#include "profiling/live/gpu_view.hpp"
#include "session/analysis_session.hpp"

namespace wg {

constexpr std::string_view kPages[] = {"explore", "lessons", "compare", "sweep"};
constexpr std::string_view kLowerViews[] = {"warp",   "threads",   "traffic",
                                            "caches", "occupancy", "timeline"};
constexpr std::string_view kSideViews[] = {"kernel", "launch", "host", "findings"};
// The tabs of a program's two panes. The first are values of ViewState::side_view.
constexpr std::string_view kProgramSideViews[] = {"kernel", "output", "findings", "launch"};
constexpr std::string_view kProgramViews[] = {"memory", "array", "warp", "time"};
constexpr std::string_view kAllArrays = "*";

struct ProgramScreenState;

struct ViewState {
  // Saved with an experiment or a lesson step.
  std::string page = "explore";
  std::string array;  // empty: the selected request's
  Camera camera;
  Colouring colouring = Colouring::none;
  std::string lower_view = "warp";
  std::string side_view = "kernel";
  std::string maximised;     // array, warp, kernel or time
  std::string program_view;  // one of kProgramViews; empty: the one that suits the selected call
  i64 call = -1;             // the call that the user selected in a program; -1 if none

  // User preferences, persisted between runs.
  std::string theme = "dark";
  float scale = 1;
  float pickers_width = 196;
  float side_width = 420;
  float warp_height = 206;
  float time_height_fraction = 0.56F;
  float program_editor_fraction = 0.45F;
  bool has_motion = true;  // lanes move to their new addresses

  // Transient state.
  bool presenting = false;
  bool is_editor_wide = false;  // the editor replaces the pickers and most of the views
  bool spotlight = false;
  bool times_hidden = false;
  std::shared_ptr<const GpuView> frozen_gpu_view;
  std::shared_ptr<ProgramScreenState> program_screen;  // created when a program is first shown
  bool playing = false;
  int speed = 1;  // requests per second
};

// `request_id` is written as block, warp and request.
Settings serialize_view(const ViewState& view, const std::optional<RequestId>& request_id,
                        CacheMode cache);
Settings serialize_preferences(const ViewState& view);

// Missing or invalid settings revert to their defaults.
void apply_view(const Settings& settings, ViewState& view, AnalysisSession& analysis,
                CacheMode& cache);
void apply_preferences(const Settings& settings, ViewState& view);

// Maximises the view called `name`. Throws if `name` is unknown.
void maximise_view(ViewState& view, const std::string& name);

}  // namespace wg
