#include "session/program/program_session.hpp"

#include "base/text.hpp"
#include "program/captured_launch.hpp"
#include "session/program/captured_launches.hpp"

namespace wg {
namespace {

using namespace std::chrono_literals;

constexpr auto kTypingDelay = 500ms;  // so that nvcc does not start on every keystroke
constexpr auto kProgressInterval = 100ms;

// Returns false if `stop` is requested first.
bool wait_for_duration(std::chrono::milliseconds duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

// The call of `after` that corresponds to `call` of `before`: the same iteration of the entry with
// the same label and ordinal. Returns -1 if there is none.
i64 find_corresponding_call(const CallTimeline& before, i64 call, const CallTimeline& after) {
  if (call < 0 || call >= before.get_call_count()) return -1;
  const TimelineEntry& entry = before.get_entry(call);
  i64 ordinal = std::ranges::count(std::span(before.entries).first(before.entry_by_call[call]),
                                   entry.label, &TimelineEntry::label);
  for (const TimelineEntry& candidate : after.entries) {
    if (candidate.label == entry.label && ordinal-- == 0)
      return candidate.get_call(
          std::min((call - entry.first_call) / entry.period, candidate.iteration_count - 1));
  }
  return -1;
}

}  // namespace

ProgramSession::ProgramSession(Pipeline& pipeline, const std::function<void()>& wake)
    : pipeline_(pipeline), run_job_(wake), precompile_job_(wake) {}

void ProgramSession::set_experiment(const Experiment* experiment, const std::filesystem::path& path,
                                    const CompileTarget& target) {
  if (experiment == nullptr) {
    if (request_) forget_run();
    return;
  }
  if (request_ && request_->experiment == *experiment && request_->path == path &&
      request_->target == target)
    return;
  const bool is_edit = is_active() && request_->experiment.source != experiment->source;
  if (!is_program_experiment(*experiment)) {
    forget_run();
    request_ = {*experiment, path, target};
    return;
  }
  request_ = {*experiment, path, target};
  start_run(is_edit ? kTypingDelay : 0ms, true);
}

void ProgramSession::forget_run() {
  run_job_.cancel_work();
  precompile_job_.cancel_work();
  request_.reset();
  state_ = State::inactive;
  has_failed_ = false;
  build_errors_.clear();
  run_.reset();
  chosen_call_ = -1;
  update_selection();
}

void ProgramSession::start_run(std::chrono::milliseconds delay, bool has_time_limit) {
  state_ = State::running;
  progress_ = {};
  build_errors_.clear();
  update_launch_source();
  run_job_.start_work([this, request = *request_, runner = runner_, isolation = isolation_, delay,
                       has_time_limit](const Deadline& deadline, const Job::Deliver& deliver) {
    if (!wait_for_duration(delay, deadline.stop)) return;
    std::atomic<Deadline::Clock::time_point> next_report_time;
    const ProgramOptions options{
        .arguments = split_program_arguments(request.experiment.program_arguments),
        .isolation = isolation,
        .stop = deadline.stop,
        .time_limit = has_time_limit ? std::optional(kTimeLimit) : std::nullopt,
        .on_progress = [&](const ProgramProgress& progress) {
          const auto now = Deadline::Clock::now();
          const bool is_first_of_stage = progress.call_count == 0;
          if (now < next_report_time.load() && !is_first_of_stage) return;
          next_report_time = now + kProgressInterval;
          deliver([this, progress] { progress_ = progress; });
        }};
    const auto run = try_invoke_with_diagnostics([&] {
      Experiment targeted = request.experiment;
      if (targeted.arch.empty()) targeted.arch = request.target.arch;
      const bool is_cuda_file = to_lower(request.path.extension().string()) == ".cu";
      const ProgramSource source = make_program_source(targeted, is_cuda_file ? request.path : "");
      return std::make_shared<const ProgramRun>(source.files[0].path, runner(source, options));
    });
    deliver([this, run] { run ? accept_run(*run) : accept_failure(run.error()); });
  });
}

void ProgramSession::accept_run(std::shared_ptr<const ProgramRun> run) {
  if (run_) {
    // A fault that the edit has introduced matters more than the earlier selection.
    chosen_call_ = run->result.has_fault() && !run_->result.has_fault()
                       ? -1
                       : find_corresponding_call(run_->timeline, chosen_call_, run->timeline);
  }
  run_ = std::move(run);
  state_ = State::finished;
  has_failed_ = false;
  launch_call_ = -1;
  launch_source_.reset();
  update_selection();
}

void ProgramSession::accept_failure(std::vector<Diagnostic> diagnostics) {
  const bool can_consent =
      diagnostics[0].kind == ErrorKind::no_sandbox && isolation_ == Isolation::sandbox;
  state_ = can_consent ? State::needs_consent : State::not_built;
  has_failed_ = true;
  build_errors_ = std::move(diagnostics);
  update_launch_source();
}

void ProgramSession::collect_results() {
  run_job_.collect_results();
  precompile_job_.collect_results();
}

bool ProgramSession::is_busy() const { return run_job_.is_busy() || precompile_job_.is_busy(); }

void ProgramSession::cancel_run() {
  if (state_ != State::running) return;
  run_job_.cancel_work();
  state_ = State::cancelled;
}

void ProgramSession::restart_run(bool has_time_limit) {
  if (is_active()) start_run(0ms, has_time_limit);
}

void ProgramSession::allow_run_without_landlock() {
  isolation_ = Isolation::landlock_if_able;
  restart_run();
}

bool ProgramSession::uses_kernel_alone() const {
  return is_one_of(state_, {State::inactive, State::not_built, State::needs_consent}) ||
         (!run_ && (has_failed_ || state_ == State::cancelled));
}

void ProgramSession::select_call(i64 call) {
  if (std::exchange(chosen_call_, call) != call) update_selection();
}

void ProgramSession::update_selection() {
  selected_call_ = !run_               ? -1
                   : chosen_call_ >= 0 ? std::min(chosen_call_, run_->timeline.get_call_count() - 1)
                                       : run_->select_default_call();
  memory_map_.reset();
  const i64 launch_call = run_ ? run_->timeline.find_nearest_launch_call(selected_call_) : -1;
  if (std::exchange(launch_call_, launch_call) != launch_call) update_launch_source();
}

const MemoryMap& ProgramSession::get_memory_map() {
  if (!memory_map_)
    memory_map_ = run_ ? make_memory_map(*run_->result.record, selected_call_) : MemoryMap{};
  return *memory_map_;
}

void ProgramSession::update_launch_source() {
  launch_source_.reset();
  if (launch_call_ < 0 || uses_kernel_alone()) return;
  const ProgramLaunch& launch = run_->result.launches[run_->timeline.launch_by_call[launch_call_]];
  if (!launch.prepared) return;
  const auto compile_with_nvrtc = [&pipeline = pipeline_, request = *request_,
                                   kernel = launch.prepared->get_kernel().name,
                                   arch = launch.prepared->experiment.arch] {
    Experiment experiment = request.experiment;
    experiment.kernel = kernel;
    experiment.arch = arch;
    return pipeline.compile_kernel(experiment);
  };
  if (state_ != State::finished) {
    launch_source_ =
        std::make_shared<LaunchSource>([run = run_, call = launch_call_, compile_with_nvrtc] {
          return replace_kernel(*prepare_recorded_launch(*run, call), compile_with_nvrtc());
        });
    return;
  }
  launch_source_ = std::make_shared<LaunchSource>(
      [run = run_, call = launch_call_] { return prepare_recorded_launch(*run, call); });
  // This caches the kernel's signature, so that the first edit needs only one compile.
  precompile_job_.start_work([compile_with_nvrtc](const Deadline& deadline, const Job::Deliver&) {
    if (wait_for_duration(50ms, deadline.stop)) std::ignore = try_invoke(compile_with_nvrtc);
  });
}

}  // namespace wg
