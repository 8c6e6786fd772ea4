// What the UI asks of the GPU (ProfileRequest), and the snapshot that it gets back (GpuView).
#pragma once

#include "analysis/prepared_launch.hpp"
#include "analysis/trace.hpp"
#include "catalogue/catalogue.hpp"
#include "profiling/timing.hpp"
#include "worker/pipeline.hpp"

namespace wg {

struct ComparisonBar {
  std::string title;
  std::optional<CatalogueSelection> selection;  // nullopt for cudaMemcpy
  std::optional<GpuTiming> time;                // nullopt while pending
  bool is_current = false;
};

struct GpuView {
  enum class State : u8 { connecting, absent, ready, lost };
  State state = State::connecting;
  std::string name;     // NVIDIA H100 80GB HBM3
  std::string message;  // why there is no live measurement, or the last error and its recovery
  std::string absence_reason;  // if `absent`: why, without the dynamic loader's error text
  std::string prompt;          // the remote command's pending password or code prompt
  std::vector<std::string> devices;
  CompileTarget target;

  // The remaining members all describe this experiment.
  std::shared_ptr<const PreparedLaunch> prepared;
  std::optional<GpuTiming> time;  // measured or, with no GPU, recorded
  struct Sample {
    double time_s = 0;  // on a steady clock
    double duration_us = 0;
  };
  std::vector<Sample> samples;  // the last ten seconds
  std::vector<ComparisonBar> bars;
  bool shows_time_per_byte = false;  // the bars' launches do unequal work
  std::string check_message;         // whether the output matched the emulator's
  bool check_passed = false;
  bool check_failed = false;
  // Too short to time, fits in L2, why time does not follow sectors.
  std::vector<std::string> notes;
  // A shape that shows the effect or fits in memory, or the nearest recording.
  std::optional<CatalogueSelection> suggestion;
  std::string suggestion_label;
  std::shared_ptr<const Placement> placement;
  // Of the requested block, with the GPU's lane masks and addresses.
  std::shared_ptr<const BlockTrace> trace;
  std::optional<HardwareCounters> counters;
};

struct ProfileRequest {
  std::shared_ptr<const PreparedLaunch> prepared;  // null: nothing to run
  std::optional<CatalogueSelection>
      selection;                         // set if the kernel was generated from the catalogue
  std::shared_ptr<const Totals> totals;  // null until the emulator has counted it
  bool is_allowed = false;  // the emulator found no fault, or the user overrode it; recordings are
                            // shown regardless
  bool paused = false;
  CacheMode cache = CacheMode::cold;
  i64 block = 0;
  bool operator==(const ProfileRequest&) const = default;

  // Whether one ProfileSession serves both requests.
  [[nodiscard]] bool has_same_profile(const ProfileRequest& other) const {
    return prepared == other.prepared && selection == other.selection && cache == other.cache &&
           is_allowed == other.is_allowed && (is_allowed || totals == other.totals);
  }
};

// Where ssh prompts for a password: in GpuView::prompt, or on the terminal.
enum class PromptMode : u8 { in_view, on_terminal };

}  // namespace wg
