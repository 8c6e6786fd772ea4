#include "runtime/kernels/launcher.hpp"

#include "analysis/execution/run_launch.hpp"
#include "analysis/prepared_launch.hpp"
#include "runtime/device_model.hpp"
#include "runtime/hazard_tracker.hpp"
#include "runtime/kernels/kernel_faults.hpp"
#include "runtime/ordering/streams.hpp"

namespace wg {
namespace {

// One run of a kernel in the emulator, which may stand for later launches too.
struct Execution {
  KernelCall call;
  std::shared_ptr<const Launch> launch;
  LaunchRun run;
  std::shared_ptr<const Totals> totals;
  std::shared_ptr<OperationFootprint> footprint;
  HazardCheck hazards;
  bool is_recorded = false;
};

struct LaunchState {
  // Most recent first.
  std::map<const KernelFunction*, std::deque<std::shared_ptr<Execution>>> executions;
  std::map<std::pair<const KernelFunction*, int>, std::vector<int>> records_by_location;
  std::set<int> predicted_records;
};

std::optional<LaunchRefusal> find_refusal(const KernelFunction& function, const KernelCall& call) {
  using enum LaunchProblem;
  constexpr Dim3 kMaxBlock{limits::kMaxBlockThreads, limits::kMaxBlockThreads,
                           limits::kMaxBlockDepth};
  constexpr Dim3 kMaxGrid{limits::kMaxGridWidth, limits::kMaxGridHeight, limits::kMaxGridHeight};
  const i64 thread_count = multiply_sizes(multiply_sizes(call.block.x, call.block.y), call.block.z);
  if (thread_count > limits::kMaxBlockThreads)
    return LaunchRefusal{0, block_size, thread_count, limits::kMaxBlockThreads};
  for (int axis = 0; axis < 3; ++axis) {
    if (call.grid[axis] == 0 || call.block[axis] == 0) return LaunchRefusal{0, empty, 0, 1, axis};
    if (call.block[axis] > kMaxBlock[axis])
      return LaunchRefusal{0, block_axis, call.block[axis], kMaxBlock[axis], axis};
    if (call.grid[axis] > kMaxGrid[axis])
      return LaunchRefusal{0, grid_axis, call.grid[axis], kMaxGrid[axis], axis};
  }
  if (thread_count > function.max_block_threads)
    return LaunchRefusal{0, launch_bounds, thread_count, function.max_block_threads};
  if (call.shared_bytes > function.max_dynamic_shared_bytes)
    return LaunchRefusal{0, shared_memory, call.shared_bytes, function.max_dynamic_shared_bytes};
  const i64 resident_count = device_model::kMultiprocessorCount *
                             device_model::get_max_active_blocks(
                                 thread_count, function.static_shared_bytes + call.shared_bytes);
  if (call.is_cooperative && call.grid.get_count() > resident_count)
    return LaunchRefusal{0, cooperative_grid, call.grid.get_count(), resident_count};
  return std::nullopt;
}

cudaError_t get_refusal_error(LaunchProblem problem) {
  switch (problem) {
    case LaunchProblem::launch_bounds:
    case LaunchProblem::shared_memory: return cudaErrorInvalidValue;
    case LaunchProblem::cooperative_grid: return cudaErrorCooperativeLaunchTooLarge;
    default: return cudaErrorInvalidConfiguration;
  }
}

bool has_same_shape(const KernelCall& first, const KernelCall& second) {
  return first.grid == second.grid && first.block == second.block &&
         first.shared_bytes == second.shared_bytes;
}

std::vector<int>& get_site_records(Runtime& runtime, const KernelFunction& function) {
  return runtime.get_state<LaunchState>()
      .records_by_location[{&function, runtime.get_call().location}];
}

// The record that a launch is counted in, or -1 if it gets a new one.
int find_record(Runtime& runtime, const KernelFunction& function, const KernelCall& call,
                bool is_refused) {
  const std::vector<LaunchRecord>& launches = runtime.recorder.record.launches;
  const std::vector<int>& indices = get_site_records(runtime, function);
  int last = -1;
  int last_of_shape = -1;
  i64 variant_count = 0;
  for (const int index : indices) {
    const LaunchRecord& launch = launches[index];
    if ((launch.launch == nullptr) != is_refused) continue;
    if (launch.configuration == call) return index;
    last = index;
    if (!has_same_shape(launch.configuration, call)) continue;
    last_of_shape = index;
    ++variant_count;
  }
  if (variant_count >= limits::kMaxArgumentVariants) return last_of_shape;
  if (std::ssize(indices) < limits::kMaxLaunchRecordsPerStack &&
      std::ssize(launches) < limits::kMaxLaunchRecords)
    return -1;
  return last_of_shape >= 0 ? last_of_shape : last;
}

int add_record(Runtime& runtime, const KernelFunction& function, const KernelCall& call) {
  std::vector<LaunchRecord>& launches = runtime.recorder.record.launches;
  get_site_records(runtime, function).push_back(static_cast<int>(launches.size()));
  launches.push_back({.kernel = function.compiled->kernel.name,
                      .location = runtime.get_call().location,
                      .call = runtime.recorder.get_call_index(),
                      .configuration = call,
                      .count = 0,
                      .compiled = function.compiled});
  return static_cast<int>(launches.size()) - 1;
}

// Whether this call stack has a record for each kind of fault in `totals`.
bool are_faults_recorded(Runtime& runtime, const KernelFunction& function, const Totals& totals) {
  return std::ranges::all_of(totals.faults, [&](const Fault& fault) {
    return std::ranges::any_of(get_site_records(runtime, function), [&](int index) {
      const auto& recorded = runtime.recorder.record.launches[index].totals;
      return recorded && std::ranges::contains(recorded->faults, fault.kind, &Fault::kind);
    });
  });
}

// A record of this call stack that has every hazard of `report`, or -1; `index` if there are none.
int find_hazard_record(Runtime& runtime, const KernelFunction& function, const HazardReport& report,
                       int index) {
  if (!report.has_hazard()) return index;
  for (const int candidate : get_site_records(runtime, function)) {
    const auto& recorded = runtime.recorder.record.launches[candidate].hazards;
    const auto has_race = [&](const Race& race) {
      return std::ranges::any_of(recorded->races, [&](const Race& other) {
        return other.first.line == race.first.line && other.second.line == race.second.line;
      });
    };
    const auto has_read = [&](const UninitialisedRead& read) {
      return std::ranges::any_of(
          recorded->uninitialised_reads, [&](const UninitialisedRead& other) {
            return other.access.line == read.access.line && other.space == read.space;
          });
    };
    if (recorded && std::ranges::all_of(report.races, has_race) &&
        std::ranges::all_of(report.uninitialised_reads, has_read))
      return candidate;
  }
  return -1;
}

std::shared_ptr<OperationFootprint> make_footprint(Runtime& runtime, const KernelFunction& function,
                                                   const Execution& execution) {
  std::vector<AccessHull> hulls;
  for (const AllocationUse& use : execution.run.uses) {
    const AllocationRecord& allocation = runtime.recorder.get_allocation(use.id);
    if (allocation.is_internal) continue;
    for (const auto& [range, is_write] :
         {std::pair(use.read, false), std::pair(use.written, true)}) {
      if (!range.is_empty())
        hulls.push_back(
            {allocation.address + range.begin, allocation.address + range.end, is_write});
    }
  }
  return std::make_shared<OperationFootprint>(
      std::move(hulls), [compiled = function.compiled, launch = execution.launch,
                         deadline = runtime.options.deadline] {
        return compute_touched_bytes(*compiled, *launch, deadline);
      });
}

// A snapshot makes the launch copy each allocation that it changes, so one that is not recorded
// gets it only if that is cheap. A fault or a race may still need it.
bool is_snapshot_cheap(const Launch& launch) {
  constexpr i64 kCheapBytes = 256 << 10;
  i64 bytes = 0;
  for (const Array& array : launch.arrays) bytes += array.get_storage_bytes();
  return bytes <= kCheapBytes;
}

std::shared_ptr<Execution> run_kernel(Runtime& runtime, const KernelFunction& function,
                                      const KernelCall& call, bool will_be_recorded,
                                      const Execution* previous) {
  const CompiledKernel& compiled = *function.compiled;
  const ServerOptions& options = runtime.options;
  CaptureOptions capture{.follows_pointers = function.may_follow_pointers};
  if (options.describe_array) {
    capture.describe_array = [&](Launch& launch, int array) {
      options.describe_array(compiled, launch, array);
    };
  }
  const auto launch = std::make_shared<Launch>(
      capture_launch(call, compiled.kernel.signature, runtime.memory, capture));
  if (will_be_recorded || is_snapshot_cheap(*launch)) runtime.memory.take_snapshot(*launch);
  HazardCheck hazards = check_launch_hazards(runtime, compiled, *launch,
                                             previous != nullptr ? &previous->hazards : nullptr);

  const auto& device_limits = runtime.get_state<DeviceLimits>().values;
  RunOptions run_options{.deadline = options.deadline,
                         .max_printed_bytes = device_limits.at(cudaLimitPrintfFifoSize)};
  if (options.on_progress) {
    run_options.progress = [&](double fraction) {
      ServerProgress progress = runtime.progress;
      progress.kernel = compiled.kernel.name;
      progress.launch_fraction = fraction;
      options.on_progress(progress);
    };
    run_options.progress(0);
  }
  auto execution = std::make_shared<Execution>(
      call, launch, run_launch(compiled.program, *launch, runtime.memory, run_options));
  Totals totals = execution->run.totals;
  std::erase_if(totals.faults, [&](const Fault& fault) {
    return (fault.limit_cause == LimitCause::stack_estimate ||
            fault.limit_cause == LimitCause::stack_lower_bound) &&
           fault.stack_bytes <= device_limits.at(cudaLimitStackSize);
  });
  execution->totals = std::make_shared<Totals>(std::move(totals));
  execution->hazards = std::move(hazards);
  execution->footprint = make_footprint(runtime, function, *execution);
  return execution;
}

double estimate_duration_us(const LaunchRecord& launch) {
  return device_model::kOperationLatencyUs + launch.totals->sum_traffic().requested_sectors *
                                                 kSectorBytes / device_model::kDramBytesPerUs;
}

void buffer_output(Runtime& runtime, const std::string& text, int launch) {
  KernelOutput& output = runtime.kernel_output;
  if (text.empty()) return;
  if (output.launch < 0) output.launch = launch;
  // A launch also flushes the output of those that have completed, so a long queue loses none.
  constexpr std::size_t kFlushBytes = 1 << 20;
  if (output.standard_output.size() > kFlushBytes)
    runtime.program.print_text(1, std::exchange(output.standard_output, {}));
  output.standard_output += text;
}

void execute_launch(Runtime& runtime, Stream& stream, const KernelFunction& function,
                    KernelCall call) {
  ++runtime.progress.launch_count;
  call.variable_addresses = runtime.modules.get_variable_addresses(function);
  int index = find_record(runtime, function, call, false);

  auto& executions = runtime.get_state<LaunchState>().executions[&function];
  std::shared_ptr<Execution> execution;
  std::shared_ptr<Execution> previous;
  if (const auto found = std::ranges::find(executions, call, &Execution::call);
      found != executions.end()) {
    if ((index >= 0 || (*found)->is_recorded) &&
        is_repeated_launch((*found)->run, runtime.memory) &&
        is_hazard_check_current(runtime, (*found)->hazards))
      execution = *found;
    previous = *found;
    executions.erase(found);
  }
  const bool is_repeated = execution != nullptr;
  if (!is_repeated) execution = run_kernel(runtime, function, call, index < 0, previous.get());
  executions.push_front(execution);
  if (std::ssize(executions) > limits::kMaxCachedExecutions) executions.pop_back();

  const int hazard_index = find_hazard_record(runtime, function, *execution->hazards.report, index);
  const bool is_new = index < 0 || hazard_index < 0 || !execution->run.is_finished ||
                      !are_faults_recorded(runtime, function, *execution->totals);
  if (is_new) index = add_record(runtime, function, call);
  LaunchRecord& record = runtime.recorder.record.launches[index];
  if (is_new) {
    execution->is_recorded = true;
    record.launch = execution->launch;
    record.totals = execution->totals;
    record.hazards = execution->hazards.report;
    record.is_finished = execution->run.is_finished;
    record.duration_us = estimate_duration_us(record);
  }
  ++record.count;
  if (!execution->hazards.report->is_complete()) ++record.unchecked_count;
  track_launch_output(runtime, is_new ? index : hazard_index, execution->hazards, execution->run);
  if (record.launch != execution->launch && record.totals->sites != execution->totals->sites)
    ++record.varied_count;
  runtime.get_call().launch = index;
  if (!execution->run.is_finished) throw ProgramEnded(RunEnd::deadline);
  if (runtime.is_timing && runtime.options.predict_duration_us &&
      runtime.get_state<LaunchState>().predicted_records.insert(index).second)
    record.duration_us = runtime.options.predict_duration_us(record);

  for (const AllocationUse& use : execution->run.uses) {
    if (!use.written.is_empty()) runtime.recorder.note_write(use.id);
  }
  buffer_output(runtime, execution->totals->printf_output, index);
  // A kernel that leaves multiprocessors idle runs beside others.
  const bool fills_device = call.grid.get_count() >= device_model::kMultiprocessorCount;
  runtime.append_operation(stream, {.name = record.kernel,
                                    .engine = fills_device ? Engine::compute : Engine::none,
                                    .duration_us = record.duration_us,
                                    .footprint = execution->footprint,
                                    .is_kernel = true,
                                    .is_tracked = true,
                                    .changes_memory = !is_repeated});
  handle_kernel_faults(runtime, {index, is_new, call, *execution->launch, *execution->totals});
}

}  // namespace

void submit_launch(Runtime& runtime, const KernelFunction& function, KernelCall call,
                   u64 stream_handle) {
  get_stream(runtime, stream_handle);
  if (std::optional<LaunchRefusal> refusal = find_refusal(function, call)) {
    int index = find_record(runtime, function, call, true);
    if (index < 0) index = add_record(runtime, function, call);
    ++runtime.recorder.record.launches[index].count;
    runtime.get_call().launch = refusal->launch = index;
    runtime.recorder.add_incident(*refusal);
    throw CudaError(get_refusal_error(refusal->problem));
  }
  submit_work(runtime, stream_handle,
              [&function, call = std::move(call)](Runtime& owner, Stream& stream) {
                execute_launch(owner, stream, function, call);
              });
}

}  // namespace wg
