#include "session/program/captured_launches.hpp"

#include "program/captured_launch.hpp"
#include "runtime/record.hpp"

namespace wg {
namespace {

// The record of `call` if it can be replayed, and otherwise the one that its group describes.
const LaunchRecord& find_replayable_record(const ProgramRun& run, i64 call) {
  const ProgramRecord& record = *run.result.record;
  const LaunchRecord& own = record.launches[record.calls[call].launch];
  if (own.launch && own.launch->snapshot) return own;
  const ProgramLaunch& group = run.result.launches[run.timeline.launch_by_call[call]];
  const auto described = std::ranges::find_if(group.record_launches, [&](int index) {
    return group.prepared && record.launches[index].launch &&
           record.launches[index].launch->captured == group.prepared->launch.captured;
  });
  return described != group.record_launches.end() ? record.launches[*described] : own;
}

}  // namespace

i64 find_captured_call(const ProgramRun& run, i64 call) {
  const ProgramRecord& record = *run.result.record;
  const LaunchRecord& launch = find_replayable_record(run, call);
  const bool is_exact_repeat =
      &launch == &record.launches[record.calls[call].launch] && launch.varied_count == 0;
  return is_exact_repeat ? call : launch.call;
}

std::shared_ptr<const PreparedLaunch> prepare_recorded_launch(const ProgramRun& run, i64 call) {
  const auto& described = run.result.launches[run.timeline.launch_by_call[call]].prepared;
  const LaunchRecord& launch = find_replayable_record(run, call);
  if (!launch.launch || launch.launch->captured == described->launch.captured) return described;
  return prepare_captured_launch(launch.compiled, described->experiment, *launch.launch,
                                 launch.configuration.parameters);
}

}  // namespace wg
