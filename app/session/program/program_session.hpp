// Runs the displayed source as a whole program in the background, and tracks which of its calls is
// selected. A run stays available after an edit, as an outdated one, until the next has finished.
#pragma once

#include "program/view/program_run.hpp"
#include "runtime/view/memory_map.hpp"
#include "session/analysis_session.hpp"

namespace wg {

class ProgramSession {
 public:
  enum class State : u8 {
    inactive,  // the source is no program
    running,
    finished,
    cancelled,
    not_built,      // see get_build_errors
    needs_consent,  // the kernel offers no Landlock
  };
  using Runner = std::function<ProgramResult(const ProgramSource&, const ProgramOptions&)>;

  static constexpr std::chrono::seconds kTimeLimit{60};

  ProgramSession(Pipeline& pipeline, const std::function<void()>& wake);

  // `experiment` is null for a built-in kernel. `path` is the opened file, or empty.
  void set_experiment(const Experiment* experiment, const std::filesystem::path& path,
                      const CompileTarget& target);
  void forget_run();  // before an unrelated source is set
  void collect_results();
  [[nodiscard]] bool is_busy() const;

  void cancel_run();
  void restart_run(bool has_time_limit = true);
  void allow_run_without_landlock();  // for the rest of this window's life
  void set_runner(Runner runner) { runner_ = std::move(runner); }

  [[nodiscard]] State get_state() const { return state_; }
  [[nodiscard]] bool is_active() const { return state_ != State::inactive; }
  [[nodiscard]] const ProgramProgress& get_progress() const { return progress_; }
  [[nodiscard]] const std::vector<Diagnostic>& get_build_errors() const { return build_errors_; }
  // The latest run, which may be of an earlier text; null if there is none.
  [[nodiscard]] const std::shared_ptr<const ProgramRun>& get_run() const { return run_; }
  [[nodiscard]] const ProgramRun* get_current_run() const {
    return state_ == State::finished ? run_.get() : nullptr;
  }

  // -1 selects the run's default. A call that is selected before the first run applies to that run.
  void select_call(i64 call);
  // The argument of select_call, renumbered whenever another run replaces the one that it was for.
  [[nodiscard]] i64 get_chosen_call() const { return chosen_call_; }
  [[nodiscard]] i64 get_selected_call() const { return selected_call_; }  // -1 with no calls
  [[nodiscard]] i64 get_launch_call() const { return launch_call_; }      // of the open launch
  [[nodiscard]] const MemoryMap& get_memory_map();                        // at the selected call

  // Whether the kernel is analysed alone, with a launch read from the text, since nothing ran.
  [[nodiscard]] bool uses_kernel_alone() const;
  // Otherwise, the open launch; null if there is none. For an outdated run, it is the edited
  // kernel on that run's arguments and memory.
  [[nodiscard]] const std::shared_ptr<const LaunchSource>& get_launch_source() const {
    return launch_source_;
  }
  [[nodiscard]] bool is_launch_provisional() const {
    return launch_source_ != nullptr && state_ != State::finished;
  }

 private:
  struct Request {
    Experiment experiment;
    std::filesystem::path path;
    CompileTarget target;
    bool operator==(const Request&) const = default;
  };
  void start_run(std::chrono::milliseconds delay, bool has_time_limit);
  void accept_run(std::shared_ptr<const ProgramRun> run);
  void accept_failure(std::vector<Diagnostic> diagnostics);
  void update_selection();
  void update_launch_source();

  Pipeline& pipeline_;
  Runner runner_ = run_program;
  std::optional<Request> request_;
  State state_ = State::inactive;
  Isolation isolation_ = Isolation::sandbox;
  bool has_failed_ = false;  // the latest attempt that ended did not run
  ProgramProgress progress_;
  std::vector<Diagnostic> build_errors_;
  std::shared_ptr<const ProgramRun> run_;
  i64 chosen_call_ = -1;
  i64 selected_call_ = -1;
  i64 launch_call_ = -1;
  std::optional<MemoryMap> memory_map_;
  std::shared_ptr<const LaunchSource> launch_source_;
  Job run_job_;
  Job precompile_job_;
};

}  // namespace wg
